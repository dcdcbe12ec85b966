//! Works out where the six folders are, and refuses a layout in which they would get in each
//! other's way.

use std::fs;
use std::ops::Index;
use std::path::{self, Component, Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::{Config, ConfigError};
use crate::text::printable_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Folder {
    Inbox,
    Outbox,
    Logs,
    Quarantine,
    Archive,
    State,
}

impl Folder {
    pub(crate) const ALL: [Self; 6] =
        [Self::Inbox, Self::Outbox, Self::Logs, Self::Quarantine, Self::Archive, Self::State];

    /// Its key in the config, which is also its default name.
    pub(crate) fn key(self) -> &'static str {
        ["inbox", "outbox", "logs", "quarantine", "archive", "state"][self as usize]
    }
}

/// The absolute path of each [`Folder`]. None is, or lies inside, another.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Folders([PathBuf; 6]);

impl Index<Folder> for Folders {
    type Output = Path;

    fn index(&self, folder: Folder) -> &Path {
        &self.0[folder as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct Root(PathBuf);

/// The `[folders]` table. A default has an empty span.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Names {
    inbox: Spanned<PathBuf>,
    outbox: Spanned<PathBuf>,
    logs: Spanned<PathBuf>,
    quarantine: Spanned<PathBuf>,
    archive: Spanned<PathBuf>,
    state: Spanned<PathBuf>,
}

impl Config {
    /// The folders under `root_flag`, or else under this config's root.
    pub(crate) fn folders(&self, root_flag: Option<&Path>) -> Result<Folders, ConfigError> {
        let root = root_flag.map_or_else(|| self.base().join(&self.root.0), Path::to_path_buf);
        let root = path::absolute(&root).map_err(|error| {
            self.error(None, &format!("cannot use the root {}: {error}", printable_path(&root)))
        })?;
        let name = |folder| self.folders.get(folder);
        let folders = Folders(Folder::ALL.map(|folder| resolve(&root.join(name(folder).as_ref()))));
        for outer in Folder::ALL {
            for inner in Folder::ALL {
                if inner == outer || !folders[inner].starts_with(&folders[outer]) {
                    continue;
                }
                let relation = if folders[inner] == folders[outer] { "is" } else { "lies inside" };
                let message = format!(
                    "`folders.{}` {relation} `folders.{}`, {}; give each a folder of its own",
                    inner.key(),
                    outer.key(),
                    printable_path(&folders[outer]),
                );
                let span = [inner, outer].map(|folder| name(folder).span());
                return Err(self.error(span.into_iter().find(|span| !span.is_empty()), &message));
            }
        }
        Ok(folders)
    }

    /// Guesses the folders of a running daemon whose config at `path` has since become invalid:
    /// those that can still be read from it, or the default ones below its root.
    pub(crate) fn guess_folders(path: &Path, root_flag: Option<&Path>) -> Vec<Folders> {
        let bytes = fs::read(path).unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let guess = |keys: &[&str]| {
            let (mut table, _) = DeTable::parse_recoverable(&text);
            let all = std::mem::take(table.get_mut()).into_iter();
            *table.get_mut() = all.filter(|(key, _)| keys.contains(&&**key.get_ref())).collect();
            let mut config = Self::deserialize(Deserializer::from(table)).ok()?;
            config.root.0 = path.parent()?.join(&config.root.0);
            config.folders(root_flag).ok()
        };
        [&["root", "folders"][..], &["root"], &[]].into_iter().filter_map(guess).collect()
    }
}

/// An absolute path without links or `..`, whether or not all of it exists yet.
fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

impl Names {
    fn get(&self, folder: Folder) -> &Spanned<PathBuf> {
        let Self { inbox, outbox, logs, quarantine, archive, state } = self;
        [inbox, outbox, logs, quarantine, archive, state][folder as usize]
    }
}

impl Default for Root {
    fn default() -> Self {
        Self("spool".into())
    }
}

impl Default for Names {
    fn default() -> Self {
        let [inbox, outbox, logs, quarantine, archive, state] =
            Folder::ALL.map(|folder| Spanned::new(0..0, folder.key().into()));
        Self { inbox, outbox, logs, quarantine, archive, state }
    }
}
