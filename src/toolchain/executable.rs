//! A program that is built, and the command that runs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Language;
use super::cache::Entry;
use super::template::{Layout, Template};
use crate::sandbox::{Access, Command, InputFolders, Limits, Scratch};
use crate::text::printable_path;

pub(crate) struct Executable {
    /// The same for the same files, tools and flags.
    pub(crate) id: blake3::Hash,
    pub(super) language: Language,
    pub(super) layout: Layout,
    pub(super) home: Home,
    /// The interpreter that takes the place of the first word of the language's `run`.
    pub(super) runner: Option<PathBuf>,
    pub(super) search_path: OsString,
    pub(super) access: Option<Access>,
    /// What its author called its one file, if it has only one.
    pub(super) file_name: Option<OsString>,
    /// Whether it is one file, with nothing laid beside it.
    pub(super) is_alone: bool,
    /// The folders in which it runs as a solution.
    pub(crate) folders: InputFolders,
}

/// The folder that holds an executable's files.
pub(super) enum Home {
    Cached(Entry),
    Temporary(Scratch),
}

impl Home {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Cached(entry) => &entry.path,
            Self::Temporary(scratch) => scratch.path(),
        }
    }
}

impl Executable {
    pub(crate) fn language(&self) -> &str {
        &self.language.name
    }

    pub(crate) fn command(&self, limits: Limits) -> Command {
        let row = self.language.row;
        let template =
            Template { layout: &self.layout, folder: self.home.path(), memory: limits.memory };
        let mut argv = template.argv(&self.language.run);
        if let Some(runner) = &self.runner {
            argv[0] = runner.into();
        }
        Command {
            env: template.env(row.env).chain([("PATH".into(), self.search_path.clone())]).collect(),
            access: self.access.clone(),
            may_not_start: self.language.is_as_handed_in(),
            out_of_memory: row.out_of_memory.iter().map(|&phrase| phrase.to_owned()).collect(),
            ..Command::new(argv, limits)
        }
    }

    /// Lets a program of several files find them in its working directory too, as it did when it
    /// was built. Call it after the scratch folder has its other files, which keep their names.
    pub(crate) fn link_files(&self, scratch: &Scratch) -> io::Result<()> {
        if self.is_alone {
            return Ok(());
        }
        for entry in fs::read_dir(self.home.path())? {
            let entry = entry?;
            match std::os::unix::fs::symlink(entry.path(), scratch.path().join(entry.file_name())) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                linked => linked?,
            }
        }
        Ok(())
    }

    /// A message of its runtime, with its files called as its author calls them.
    pub(crate) fn with_own_names(&self, message: &str) -> String {
        let message = message.replace(&format!("{}/", self.home.path().display()), "");
        with_own_name(&message, &self.layout, self.file_name.as_deref().map(Path::new))
    }
}

pub(super) fn with_own_name(message: &str, layout: &Layout, file_name: Option<&Path>) -> String {
    match file_name.zip(layout.source.to_str().filter(|source| !source.is_empty())) {
        Some((own, laid)) => {
            message.replace(&format!("./{laid}"), laid).replace(laid, &printable_path(own))
        }
        None => message.to_owned(),
    }
}
