//! The entries of an archive as a tree of paths, none of which leads out of it.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use super::entry::{ArchiveError, Content, EntryKind, ListedEntry};
use super::format::Format;
use super::limits;
use super::names::NamesEncoding;

/// How many links one path may lead through, as on Linux.
const MOST_LINKS: usize = 40;

pub(crate) struct Tree {
    /// By paths that are relative and have no `..`. A folder that holds something may be absent.
    nodes: BTreeMap<PathBuf, Node>,
    /// The names that would lead out of any folder that the archive was unpacked in.
    pub(crate) outside: Vec<String>,
    /// What the names were taken to be in, if that was a guess.
    pub(crate) guessed: Option<NamesEncoding>,
}

#[derive(Clone)]
pub(crate) enum Node {
    File { content: Content, is_executable: bool },
    Folder,
    Link(PathBuf),
    Unwanted,
    Unreadable(String),
}

/// Why a link is not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadLink {
    Leaves,
    Loops,
    Dangles,
}

impl BadLink {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Leaves => "a symbolic link that leaves the set",
            Self::Loops => "a symbolic link that loops",
            Self::Dangles => "a symbolic link that leads nowhere",
        }
    }
}

impl Tree {
    pub(super) fn new(
        entries: Vec<ListedEntry>,
        format: Format,
        given: Option<NamesEncoding>,
    ) -> Result<Self, ArchiveError> {
        let unmarked = entries.iter().filter(|entry| !entry.is_unicode);
        let guessed = match given {
            Some(_) => None,
            None => NamesEncoding::detect(unmarked.map(|entry| entry.name.as_slice()), format),
        };
        let is_tar = matches!(format, Format::Tar(_));
        let mut tree = Self { nodes: BTreeMap::new(), outside: Vec::new(), guessed };
        for ListedEntry { name, is_unicode, kind } in entries {
            let decode = |name: &[u8]| {
                let fitting = |encoding: &NamesEncoding| {
                    encoding.may_look_like_utf8() || str::from_utf8(name).is_err()
                };
                match given.or(guessed.filter(fitting)).filter(|_| !is_unicode) {
                    Some(encoding) => encoding.decode(name),
                    None => String::from_utf8_lossy(name).into_owned(),
                }
            };
            // Windows tools write backslashes between folders.
            let slashed = |name: &str| if is_tar { name.into() } else { name.replace('\\', "/") };
            let written = decode(&name);
            let name = slashed(&written);
            let Some(path) = enclosed(&name) else {
                tree.outside.push(written);
                continue;
            };
            let node = match kind {
                _ if name.ends_with('/') => Node::Folder,
                EntryKind::Folder => Node::Folder,
                EntryKind::File { content, is_executable } => Node::File { content, is_executable },
                EntryKind::Link(target) => Node::Link(slashed(&decode(&target)).into()),
                EntryKind::HardLink(target) => tree.hard_link(&decode(&target)),
                EntryKind::Unwanted => Node::Unwanted,
                EntryKind::Unreadable(reason) => Node::Unreadable(reason),
            };
            tree.insert(path, node, is_tar);
        }
        limits::check_folders(tree.count_folders()).map(|()| tree)
    }

    /// The number of folders that hold something, whether or not they have an entry.
    fn count_folders(&self) -> usize {
        let (mut count, mut previous) = (0, Path::new(""));
        for folder in self.nodes.keys().filter_map(|path| path.parent()) {
            let shared = folder.iter().zip(previous).take_while(|(own, other)| own == other);
            count += folder.iter().count() - shared.count();
            previous = folder;
        }
        count
    }

    /// A tar is updated by appending to it, so there the later entry `replaces` the earlier.
    fn insert(&mut self, path: PathBuf, node: Node, replaces: bool) {
        let node = match (self.nodes.get(&path), node) {
            _ if path.as_os_str().is_empty() => return,
            (Some(_), Node::Folder) => return,
            (None | Some(Node::Folder), node) => node,
            (Some(_), node) if replaces => node,
            (Some(_), _) => Node::Unreadable("the archive has two entries for this path".into()),
        };
        self.nodes.insert(path, node);
    }

    fn hard_link(&self, target: &str) -> Node {
        let node = enclosed(target).and_then(|path| self.nodes.get(&path).cloned());
        node.unwrap_or_else(|| Node::Unreadable("a hard link to a file outside the archive".into()))
    }

    /// All that lies below `folder`, at any depth, with paths from that folder.
    pub(crate) fn below<'a>(&'a self, folder: &Path) -> impl Iterator<Item = (&'a Path, &'a Node)> {
        let after = self.nodes.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.map_while(move |(path, node)| Some((path.strip_prefix(folder).ok()?, node)))
    }

    /// Follows every link in `path`. Gives the real path, and the node there, which is no link.
    pub(crate) fn resolve(&self, path: &Path) -> Result<(PathBuf, &Node), BadLink> {
        let mut real = PathBuf::new();
        let mut ahead: Vec<_> = path.components().rev().collect();
        let mut links = 0;
        while let Some(step) = ahead.pop() {
            match step {
                Component::CurDir => continue,
                Component::ParentDir if real.pop() => continue,
                Component::Normal(name) => real.push(name),
                _ => return Err(BadLink::Leaves),
            }
            if let Some(Node::Link(target)) = self.nodes.get(&real) {
                links += 1;
                if links > MOST_LINKS {
                    return Err(BadLink::Loops);
                }
                real.pop();
                ahead.extend(target.components().rev());
            }
        }
        let implied = || self.below(&real).next().map(|_| &Node::Folder);
        let node = self.nodes.get(&real).or_else(implied).ok_or(BadLink::Dangles)?;
        Ok((real, node))
    }
}

fn enclosed(name: &str) -> Option<PathBuf> {
    let has_drive = matches!(name.as_bytes(), [_, b':', b'/', ..]);
    if has_drive || name.starts_with('/') || name.contains('\0') {
        return None;
    }
    let parts = name.split('/').filter(|part| !matches!(*part, "" | "."));
    parts.map(|part| (part != "..").then_some(part)).collect()
}
