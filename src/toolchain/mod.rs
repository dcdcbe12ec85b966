//! Turns a [`Program`] into an [`Executable`]. For a source it finds the language and its tools,
//! compiles in the sandbox, and caches the result by content. A command of the config runs in place.

mod build;
mod bundle;
mod cache;
mod compiler;
mod configured;
mod cpp;
mod decode;
mod eviction;
mod executable;
mod extensions;
mod files;
mod java;
mod jvm;
mod language;
mod languages;
mod library;
mod listing;
mod log;
mod needs;
mod options;
mod outline;
mod recognise;
mod template;
mod tool;
mod tracker;
mod trial;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use parking_lot::Mutex;

pub(crate) use build::blame_odd_names;
pub(crate) use bundle::{pack, unpack};
pub(crate) use cache::{Cache, Key, Kind};
pub(crate) use configured::{DEFAULT_MEMORY, DEFAULT_OUTPUT};
pub(crate) use executable::Executable;
pub(crate) use language::Language;
pub(crate) use languages::language_of_extension;
pub(crate) use log::Log;
pub(crate) use needs::{Installed, Need, Requirements};
pub(crate) use options::{BuildOptions, Compilers, PYPY};
pub(crate) use outline::{Outline, is_header};
pub(crate) use tool::Tool;
pub(crate) use tracker::Revision;

use crate::config::{Config, ConfigError, Folder, SandboxMode};
use crate::fault::Fault;
use crate::sandbox::{Access, Launcher};
use crate::testset;
use crate::text::printable;

/// A source, or a command of the config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Program {
    /// A file or a folder. For a command it is the file that is executed.
    pub(crate) path: PathBuf,
    /// What is laid beside it, and is not compiled: a file, or the content of a folder.
    pub(crate) extra: Vec<PathBuf>,
    /// The same for code that is compiled with it, such as a grader. It overwrites the program's own
    /// files, and its `main` is the entry point.
    pub(crate) linked: Vec<PathBuf>,
    /// The real path of the folder within which links in its folders may lead, such as its package.
    /// With none, a link must stay in its own folder.
    pub(crate) boundary: Option<PathBuf>,
    pub(crate) options: BuildOptions,
    /// The command, if it is one. Nothing is built then.
    pub(crate) command: Option<Arc<configured::ConfiguredCommand>>,
}

impl Program {
    /// The source at `path`, with nothing beside it.
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Whether nothing is laid beside it.
    fn is_bare(&self) -> bool {
        self.extra.is_empty() && self.linked.is_empty()
    }

    /// Whether any of its files has this `text`.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        let mut files = files::Files::default();
        files.add(&self.path, self.boundary.as_deref()).is_ok() && files.mention(text)
    }

    /// The names and the texts of its own files, unless they have more than `limit` bytes together.
    pub(crate) fn texts(&self, limit: usize) -> Vec<(PathBuf, String)> {
        let mut files = files::Files::default();
        for path in [&self.path].into_iter().chain(&self.extra) {
            // What cannot be read is in the verdict.
            let _ = files.add(path, self.boundary.as_deref());
        }
        let text = |(name, bytes): (_, Vec<u8>)| {
            let decoded = decode::decode(&bytes, languages::SourceEncoding::Utf8, false).ok()?;
            Some((name, String::from_utf8(decoded.bytes).ok()?))
        };
        let texts: Vec<_> = files.0.into_iter().filter_map(text).collect();
        let is_small = texts.iter().map(|(_, text)| text.len()).sum::<usize>() <= limit;
        if is_small { texts } else { Vec::new() }
    }

    /// A hash of its files, as far as they can be read.
    pub(crate) fn content_hash(&self) -> blake3::Hash {
        if let Some(command) = &self.command {
            return command.tracker().revision().id;
        }
        let (mut files, mut hasher) = (files::Files::default(), blake3::Hasher::new());
        for path in [&self.path].into_iter().chain(&self.extra).chain(&self.linked) {
            let _ = files.add(path, self.boundary.as_deref());
        }
        files.hash_into(&mut hasher);
        hasher.finalize()
    }
}

/// Why a program has no executable.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    /// The program is at fault. The text has the compiler's first errors, in printable lines.
    #[error("{0}")]
    Rejected(String),
    /// This machine lacks its language.
    #[error("{0}")]
    NotInstalled(String),
    #[error(transparent)]
    Machine(#[from] io::Error),
}

impl Fault for BuildError {
    fn is_the_machines(&self) -> bool {
        matches!(self, Self::Machine(_))
    }
}

/// The languages of this machine. Any number of threads may build at once.
pub(crate) struct Toolchain {
    languages: Vec<Language>,
    /// By the name that a language gives it.
    tools: Mutex<HashMap<String, Option<Arc<Tool>>>>,
    /// What no confined program may read, even where it lies among installed software.
    secrets: Vec<PathBuf>,
    /// Whether compilers and what they build run in the sandbox.
    is_confining: bool,
    /// The folders of headers that the jury's programs may include.
    include: Vec<PathBuf>,
    libraries: library::Libraries,
    /// When each command to compile last built the smallest program.
    tried: Mutex<HashMap<Vec<String>, Instant>>,
    /// Its folder is made when it is first used.
    pub(crate) cache: LazyLock<Cache, Box<dyn FnOnce() -> Cache + Send>>,
    pub(crate) launcher: Arc<Launcher>,
}

impl Toolchain {
    /// No confined program can read the config, what that names, or the cache. `secrets` are the
    /// other paths to keep from it: those of the command line.
    pub(crate) fn new(config: &Config, secrets: Vec<PathBuf>) -> Result<Self, ConfigError> {
        let cache_size = config.judge.cache_size;
        Ok(Self {
            languages: Language::all(config)?,
            tools: Mutex::default(),
            secrets: [secrets_of(config), secrets].concat(),
            is_confining: config.judge.sandbox == SandboxMode::Required,
            include: config.judge.include.iter().map(|folder| config.base().join(folder)).collect(),
            libraries: library::Libraries::default(),
            tried: Mutex::default(),
            cache: LazyLock::new(Box::new(move || Cache::open(cache_size))),
            launcher: Arc::default(),
        })
    }

    pub(crate) fn languages(&self) -> &[Language] {
        &self.languages
    }

    /// The names of the sandbox's layers, or none if it is off. The error says what to do.
    pub(crate) fn sandbox_layers(&self) -> io::Result<Vec<String>> {
        if !self.is_confining {
            return Ok(Vec::new());
        }
        self.launcher.layers().map(|layers| layers.names()).map_err(|error| {
            io::Error::other(format!(
                "there is no sandbox on this machine, so nothing was run: {error}\n\
                 help: for code that you trust, set `[judge] sandbox = \"off\"` in a config"
            ))
        })
    }

    /// The programs that `language` needs. The error names one that is missing.
    pub(crate) fn tools_of(&self, language: &Language) -> Result<Vec<Arc<Tool>>, BuildError> {
        language.tools().map(|names| self.tool(names)).collect()
    }

    /// The first that is installed of `names`, which stand between `|`.
    fn tool(&self, names: &str) -> Result<Arc<Tool>, BuildError> {
        let mut tools = self.tools.lock();
        if !tools.contains_key(names) {
            let found =
                names.split('|').find_map(|name| Tool::find(name).transpose()).transpose()?;
            tools.insert(names.to_owned(), found.map(Arc::new));
        }
        tools[names].clone().ok_or_else(|| {
            let usual = names.split('|').next().unwrap_or(names);
            BuildError::NotInstalled(format!(
                "{} is not installed on this machine",
                printable(usual.as_bytes())
            ))
        })
    }

    /// Whether the program of this name is installed.
    pub(crate) fn has_tool(&self, name: &str) -> bool {
        self.tool(name).is_ok()
    }

    /// `program`, with those of the config's `[judge] include` headers that it names.
    pub(crate) fn with_headers(&self, mut program: Program) -> Program {
        let folders = if program.is_configured() { &[] } else { &self.include[..] };
        let files = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_named = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.is_file()
                && ['"', '<'].iter().any(|mark| program.mentions(&format!("{mark}{name}")))
        };
        let mut headers: Vec<_> = files.map(|file| file.path()).filter(is_named).collect();
        // Its own copy of a header wins.
        headers
            .retain(|header| !program.path.join(header.file_name().unwrap_or_default()).exists());
        program.extra.splice(..0, headers.into_iter().rev());
        program
    }

    pub(crate) fn is_confining(&self) -> bool {
        self.is_confining
    }

    /// The right to read `readable`, or `None` when the sandbox is off.
    pub(crate) fn access(&self, readable: &[PathBuf]) -> Option<Access> {
        self.is_confining.then(|| Access::new(readable, &self.secrets()))
    }

    fn secrets(&self) -> Vec<PathBuf> {
        self.secrets.iter().cloned().chain(self.cache.folder().map(PathBuf::from)).collect()
    }
}

/// The config's own file, the roster, the cluster's credentials, every set of tests, and the spool.
fn secrets_of(config: &Config) -> Vec<PathBuf> {
    let mut secrets = Vec::from_iter(config.path().map(PathBuf::from));
    secrets.extend(config.class.roster.iter().map(|path| config.base().join(path.as_ref())));
    secrets.extend(config.web.key_file.iter().map(|path| config.base().join(path)));
    if let Some(cluster) = &config.cluster {
        let keys = cluster.credentials.iter().chain(&cluster.key_file);
        secrets.extend(keys.map(|path| config.base().join(path)));
    }
    let sets = config.problems.values().flat_map(|table| table.package.iter().chain(&table.tests));
    secrets.extend(sets.flat_map(|path| testset::places(&config.base().join(path.as_ref()))));
    // A config whose folders are wrong has no spool.
    if let Ok(folders) = config.folders(None) {
        secrets.extend(Folder::ALL.map(|folder| folders[folder].to_owned()));
    }
    secrets
}
