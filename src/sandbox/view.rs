//! The file system as a program in the namespaces sees it. It holds what the program may read, its
//! scratch folder, `/proc` and an empty `/dev/shm`, each under its usual name, and nothing else.
//!
//! What may only be read is mounted read-only, so reading it leaves no access time behind.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::mount::{MountFlags, UnmountFlags, mount, mount_bind, mount_bind_recursive, unmount};
use rustix::process::{chdir, chroot, fchdir, pivot_root};

use super::access::{Grant, if_present};
use crate::sys::confine::make_read_only;

/// Where the view is begun. This folder is in the supervisor's own `/proc`, so covering it hides
/// nothing that a program could be granted.
const START: &str = "/proc/fs";
/// POSIX semaphores and shared memory live here, and Python's `multiprocessing` needs them.
pub(super) const SHARED_MEMORY: &str = "/dev/shm";
pub(super) const STREAMS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV).union(MountFlags::NOATIME);

/// One supervisor's view. Only what differs from the last run is mounted anew. It is the supervisor's
/// working directory at all times, and its root only while a program runs.
pub(super) struct View {
    root: OwnedFd,
    real_root: OwnedFd,
    nodes: BTreeMap<PathBuf, Node>,
}

#[derive(PartialEq)]
enum Node {
    Folder,
    Link(PathBuf),
    SharedMemory,
    /// A mount holds on to a file that has been replaced, so the file's identity is kept too.
    Mount {
        identity: (u64, u64),
        is_folder: bool,
        is_writable: bool,
    },
}

impl View {
    /// The caller must have its own mount namespace and its own `/proc`.
    pub(super) fn new() -> io::Result<Self> {
        let real_root = File::open("/")?.into();
        mount("tmpfs", START, "tmpfs", PLAIN, c"mode=755")?;
        chdir(START)?;
        ["dev", "proc", "proc/real"].into_iter().try_for_each(fs::create_dir)?;
        for (name, target) in STREAMS {
            symlink(target, inside(name.as_ref()))?;
        }
        // As the root of the whole namespace, it has the usual names for `lsof` and its kin too.
        // The real root stays mounted, where the view's `/proc` then covers it.
        pivot_root(".", "proc/real")?;
        mount_bind("proc/real/proc", "proc")?;
        let view = Self { root: File::open(".")?.into(), real_root, nodes: BTreeMap::new() };
        view.leave().map(|()| view)
    }

    /// Makes it hold `grant` and `scratch`. The caller must be outside.
    pub(super) fn arrange(&mut self, grant: &Grant, scratch: Option<&Path>) -> io::Result<()> {
        let wanted = nodes_for(grant, scratch)?;
        let is_stale = |(path, node): &(&PathBuf, &Node)| wanted.get(*path) != Some(node);
        let stale: Vec<_> =
            self.nodes.iter().filter(is_stale).map(|(path, _)| path.clone()).collect();
        stale.iter().try_for_each(|path| self.remove(path))?;
        for (path, node) in wanted {
            if let Entry::Vacant(missing) = self.nodes.entry(path) {
                node.make(missing.key())?;
                missing.insert(node);
            }
        }
        Ok(())
    }

    /// Takes `/dev/shm` away if a program has used it, and tells whether it did so. The next
    /// [`Self::arrange`] makes a new one. The caller must be outside.
    pub(super) fn discard_used_shared_memory(&mut self) -> io::Result<bool> {
        let path = Path::new(SHARED_MEMORY);
        let is_used = self.nodes.contains_key(path)
            && inside(path).metadata()?.modified()? != SystemTime::UNIX_EPOCH;
        if is_used {
            self.remove(path)?;
        }
        Ok(is_used)
    }

    /// Makes it the root of the caller, and so of the programs that the caller starts.
    pub(super) fn enter(&self) -> io::Result<()> {
        Ok(chroot(".")?)
    }

    pub(super) fn leave(&self) -> io::Result<()> {
        fchdir(&self.real_root)?;
        chroot(".")?;
        Ok(fchdir(&self.root)?)
    }

    /// Removes a node, with the folders that were made for it alone and all the nodes below it.
    fn remove(&mut self, path: &Path) -> io::Result<()> {
        let below = self.nodes.keys().filter(|other| other.starts_with(path));
        for path in below.rev().cloned().collect::<Vec<_>>() {
            let place = inside(&path);
            if matches!(self.nodes[&path], Node::Mount { .. } | Node::SharedMemory) {
                unmount(&place, UnmountFlags::DETACH)?;
            }
            self.nodes.remove(&path);
            let _ = fs::remove_dir(&place).or_else(|_| fs::remove_file(&place));
            for folder in path.ancestors().skip(1) {
                if self.nodes.contains_key(folder) || fs::remove_dir(inside(folder)).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// The bytes in the `/dev/shm` of the view that the caller is in.
pub(super) fn shared_memory_in_use() -> u64 {
    rustix::fs::statvfs(SHARED_MEMORY)
        .map_or(0, |disk| (disk.f_blocks - disk.f_bfree) * disk.f_frsize)
}

fn nodes_for(grant: &Grant, scratch: Option<&Path>) -> io::Result<BTreeMap<PathBuf, Node>> {
    let mut nodes = BTreeMap::new();
    for (path, target) in grant.ways.iter().filter(|(path, _)| !grant.can_read(path)) {
        nodes.insert(path.clone(), target.clone().map_or(Node::Folder, Node::Link));
    }
    for path in grant.readable.iter().map(PathBuf::as_path).chain(scratch) {
        let Some(file) = if_present(path.metadata())? else { continue };
        let (identity, is_writable) = ((file.dev(), file.ino()), Some(path) == scratch);
        nodes.insert(path.into(), Node::Mount { identity, is_folder: file.is_dir(), is_writable });
    }
    let is_fixed = |path: &Path| {
        path.starts_with("/proc") || STREAMS.iter().any(|(name, _)| path == Path::new(name))
    };
    nodes.retain(|path, _| !is_fixed(path));
    nodes.insert(SHARED_MEMORY.into(), Node::SharedMemory);
    Ok(nodes)
}

impl Node {
    fn make(&self, path: &Path) -> io::Result<()> {
        let place = inside(path);
        let is_folder = !matches!(self, Self::Link(_) | Self::Mount { is_folder: false, .. });
        fs::create_dir_all(place.parent().filter(|_| !is_folder).unwrap_or(&place))?;
        match self {
            Self::Folder => Ok(()),
            Self::Link(target) => symlink(target, place),
            Self::SharedMemory => {
                mount("tmpfs", &place, "tmpfs", PLAIN, c"mode=700,nr_inodes=4096")?;
                // Whatever a program makes in it changes this time.
                File::open(place)?.set_modified(SystemTime::UNIX_EPOCH)
            }
            Self::Mount { is_writable, .. } => {
                if !is_folder {
                    File::create(&place)?;
                }
                mount_bind_recursive(path, &place)?;
                if *is_writable { Ok(()) } else { make_read_only(&place) }
            }
        }
    }
}

/// The name that `path` of the view has from outside.
fn inside(path: &Path) -> PathBuf {
    Path::new(".").join(path.strip_prefix("/").unwrap_or(path))
}
