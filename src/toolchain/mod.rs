//! Turns source into something that runs: finds the language and its tools, compiles in the sandbox,
//! and caches the result by content.

mod build;
mod bundle;
mod cache;
mod compiler;
mod cpp;
mod decode;
mod executable;
mod extensions;
mod files;
mod header;
mod java;
mod language;
mod languages;
mod lines;
mod listing;
mod needs;
mod recognise;
mod template;
mod tool;
mod trial;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(crate) use build::blame_odd_names;
pub(crate) use bundle::{pack, unpack};
pub(crate) use cache::Cache;
pub(crate) use executable::Executable;
pub(crate) use language::Language;
pub(crate) use lines::Lines;
pub(crate) use needs::{Installed, Need, Requirements};
pub(crate) use tool::Tool;

use crate::config::{Config, ConfigError, SandboxMode};
use crate::fault::Fault;
use crate::sandbox::{Access, Launcher};
use crate::sync::lock;
use crate::text::printable;

/// The source of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Program {
    /// A file or a folder.
    pub(crate) path: PathBuf,
    /// What is laid beside it before it is built: a file, or the content of a folder.
    pub(crate) extra: Vec<PathBuf>,
    /// The real path of the folder within which links in its folders may lead, such as its package.
    /// With none, a link must stay in its own folder.
    pub(crate) boundary: Option<PathBuf>,
    /// The language, where the extension does not decide.
    pub(crate) language: Option<String>,
    /// The file or class to start, where there could be several.
    pub(crate) entry: Option<String>,
    /// Whether a source in a legacy code page is compiled as it is, where its language allows that.
    /// Otherwise it is converted to UTF-8.
    pub(crate) keeps_code_page: bool,
}

impl Program {
    /// A hash of its files, as far as they can be read.
    pub(crate) fn content_hash(&self) -> blake3::Hash {
        let (mut files, mut hasher) = (files::Files::default(), blake3::Hasher::new());
        for path in [&self.path].into_iter().chain(&self.extra) {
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
    /// What no program may read even if it lies among installed software. It is `None` when the
    /// sandbox is off.
    secret: Option<Vec<PathBuf>>,
    headers: header::Headers,
    /// When each language's compiler last built the smallest program.
    tried: Mutex<HashMap<String, Instant>>,
    pub(crate) cache: Cache,
    pub(crate) launcher: Launcher,
}

impl Toolchain {
    /// `secret` are the tests, the solutions and whatever else programs must never read.
    pub(crate) fn new(config: &Config, mut secret: Vec<PathBuf>) -> Result<Self, ConfigError> {
        let cache = Cache::open(config.judge.cache_size);
        secret.extend(cache.folder().ok().map(PathBuf::from));
        Ok(Self {
            languages: Language::all(config)?,
            tools: Mutex::default(),
            secret: (config.judge.sandbox == SandboxMode::Required).then_some(secret),
            headers: header::Headers::default(),
            tried: Mutex::default(),
            cache,
            launcher: Launcher::default(),
        })
    }

    pub(crate) fn languages(&self) -> &[Language] {
        &self.languages
    }

    /// The names of the sandbox's layers, or none if it is off. The error says what to do.
    pub(crate) fn sandbox_layers(&self) -> io::Result<Vec<String>> {
        if self.secret.is_none() {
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
        let mut tools = lock(&self.tools);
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

    pub(crate) fn is_confining(&self) -> bool {
        self.secret.is_some()
    }

    /// The right to read `readable`, or `None` when the sandbox is off.
    pub(crate) fn access(&self, readable: &[PathBuf]) -> Option<Access> {
        self.secret.as_ref().map(|secret| Access::new(readable, secret))
    }
}
