//! A program that is ready to run, and the command that runs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use encoding_rs::Encoding;
use parking_lot::Mutex;

use super::cache::Entry;
use super::compiler::Tools;
use super::configured::InPlace;
use super::recognise::{Prepared, READY_MADE};
use super::template::{Layout, Template};
use super::tracker::Revision;
use crate::sandbox::{Access, Command, Finished, InputFolders, Launcher, Limits, Scratch, Streams};
use crate::stamp::Listing;
use crate::text::printable_path;

/// One that was built from source must run within
/// [`Toolchain::with_intact`](super::Toolchain::with_intact).
pub(crate) struct Executable {
    pub(super) kind: Kind,
    /// The folders in which it runs as a solution.
    pub(crate) folders: InputFolders,
}

pub(super) enum Kind {
    Built(Box<Built>),
    /// A command of the config, whose files stay where their owner keeps them.
    InPlace(Box<InPlace>),
}

/// What a source was compiled or copied into.
pub(super) struct Built {
    pub(super) id: blake3::Hash,
    /// Kept so that it can be built again.
    pub(super) source: Prepared,
    pub(super) tools: Tools,
    /// It is replaced if its files are deleted or damaged.
    pub(super) home: Mutex<Arc<Home>>,
    /// The interpreter that takes the place of the first word of the language's `run`.
    pub(super) runner: Option<PathBuf>,
    pub(super) search_path: OsString,
    /// What its author called its one file, if it has only one.
    pub(super) file_name: Option<OsString>,
    /// Whether it is one file, with nothing laid beside it.
    pub(super) is_alone: bool,
}

/// The folder that holds an executable's files.
pub(super) struct Home {
    pub(super) storage: Storage,
    /// What the executable may read: its tools, and this folder.
    pub(super) access: Option<Access>,
}

pub(super) enum Storage {
    Cached(Entry),
    Temporary(Scratch, Listing),
}

impl Storage {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Cached(entry) => &entry.path,
            Self::Temporary(scratch, _) => scratch.path(),
        }
    }

    pub(super) fn is_intact(&self) -> bool {
        let (Self::Cached(Entry { listing, .. }) | Self::Temporary(_, listing)) = self;
        listing.is_unchanged()
    }
}

impl Executable {
    /// The same for the same files, tools and flags. That of a configured command follows its files.
    pub(crate) fn id(&self) -> blake3::Hash {
        self.revision().id
    }

    pub(crate) fn revision(&self) -> Revision {
        match &self.kind {
            Kind::Built(built) => Revision { id: built.id, changes: 0 },
            Kind::InPlace(in_place) => in_place.tracker.revision(),
        }
    }

    pub(crate) fn language(&self) -> &str {
        self.built().map_or(READY_MADE, |built| &built.source.language.name)
    }

    /// Whether its runtime decodes standard input, as against handing on its bytes.
    pub(crate) fn reads_unicode(&self) -> bool {
        self.built().is_some_and(|built| built.source.language.row.reads_unicode)
    }

    /// The legacy code page from which its source was converted to UTF-8, if it was.
    pub(crate) fn converted_from(&self) -> Option<&'static Encoding> {
        self.built()?.source.converted_from
    }

    pub(crate) fn command(&self, limits: Limits) -> Command {
        match &self.kind {
            Kind::Built(built) => built.command(limits),
            Kind::InPlace(in_place) => in_place.command(limits),
        }
    }

    /// Runs `command`, which is [its own](Self::command) with any arguments, in a `scratch` folder
    /// that has all its other files. An error is the machine's fault.
    pub(crate) fn run(
        &self,
        launcher: &Launcher,
        command: &Command,
        scratch: &Scratch,
        streams: Streams,
    ) -> io::Result<Finished> {
        self.link_files(scratch)?;
        let run = || launcher.run(command, scratch, streams);
        match &self.kind {
            Kind::Built(_) => run(),
            Kind::InPlace(in_place) => in_place.run(run),
        }
    }

    /// The cause of a crash that its runtime's own message does not make plain.
    pub(crate) fn explain(&self, crashed: &Finished) -> Option<&'static str> {
        let said = String::from_utf8_lossy(&crashed.stderr_end);
        let mut known = self.built()?.source.language.row.explanations.iter();
        known.find(|(phrase, _)| said.contains(phrase)).map(|&(_, cause)| cause)
    }

    /// Lets a program of several files find them in its working directory too, as it did when it
    /// was built. Call it after the scratch folder has its other files, which keep their names.
    pub(crate) fn link_files(&self, scratch: &Scratch) -> io::Result<()> {
        let Some(built) = self.built().filter(|built| !built.is_alone) else { return Ok(()) };
        for entry in fs::read_dir(built.home().storage.path())? {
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
        let Some(built) = self.built() else { return message.to_owned() };
        let message = message.replace(&format!("{}/", built.home().storage.path().display()), "");
        with_own_name(&message, &built.source.layout, built.file_name.as_deref().map(Path::new))
    }

    pub(super) fn built(&self) -> Option<&Built> {
        match &self.kind {
            Kind::Built(built) => Some(built),
            Kind::InPlace(_) => None,
        }
    }
}

impl Built {
    fn command(&self, limits: Limits) -> Command {
        let (Prepared { language, layout, .. }, home) = (&self.source, self.home());
        let row = language.row;
        let template = Template { layout, folder: home.storage.path(), memory: limits.memory };
        let mut argv = template.argv(&language.run);
        if let Some(runner) = &self.runner {
            argv[0] = runner.into();
        }
        let memory = limits.memory.saturating_add(template.allowance(&language.run));
        Command {
            env: template.env(row.env).chain([("PATH".into(), self.search_path.clone())]).collect(),
            access: home.access.clone(),
            may_not_start: language.is_as_handed_in(),
            out_of_memory: row.out_of_memory.iter().map(|&phrase| phrase.to_owned()).collect(),
            ..Command::new(argv, Limits { memory, ..limits })
        }
    }

    fn home(&self) -> Arc<Home> {
        Arc::clone(&self.home.lock())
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
