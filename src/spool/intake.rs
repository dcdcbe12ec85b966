//! Which files of the inbox are jobs, and of what kind. Only a file's name decides.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ignored::Ignored;
use super::name::{Name, Spelling};
use crate::config::{Config, ConfigError, Extensions};
use crate::testset::has_archive_extension;
use crate::toolchain::Toolchain;

/// What uploaders and editors call a file that they are about to rename or remove.
const TRANSIENT: [&str; 8] =
    ["bak", "crdownload", "download", "filepart", "part", "partial", "swp", "tmp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// One input of a problem, which gets its answer.
    Input,
    /// A source file, which gets a verdict.
    Solution,
    /// An archive of tests, which gets a folder of answers and a report.
    Set,
}

/// What a config has the daemon take.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intake {
    inputs: Extensions,
    /// The extensions of every language, in lower case.
    sources: Vec<String>,
    solutions: bool,
    sets: bool,
}

impl Kind {
    /// What its results add to its name, in the order in which they appear.
    pub(crate) fn result_extensions(self) -> &'static [&'static str] {
        match self {
            Self::Input | Self::Set => &["out"],
            Self::Solution => &["txt", "json"],
        }
    }

    /// The longest of [`Kind::result_extensions`].
    pub(crate) fn main_extension(self) -> &'static str {
        if self == Self::Solution { "json" } else { "out" }
    }
}

impl Intake {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut sources = Toolchain::source_extensions(config)?;
        // A shell script needs no language, since its first line names its interpreter.
        sources.push("sh".to_owned());
        Ok(Self {
            inputs: config.watch.extensions.clone(),
            sources: sources.into_iter().filter(|it| Extensions::allows(it)).collect(),
            solutions: config.watch.solutions,
            sets: config.watch.sets,
        })
    }

    /// `None` for a file that is left alone. `watch.extensions` wins over the other two keys.
    pub(crate) fn kind(&self, path: &Path) -> Option<Kind> {
        let is_wanted = |kind: &Kind| if *kind == Kind::Set { self.sets } else { self.solutions };
        match self.inputs.contains(path.extension()?) {
            true => Some(Kind::Input),
            false => self.possible_kind(path).filter(is_wanted),
        }
    }

    /// The name of the file at `path`, if it is a job.
    pub(crate) fn take(&self, path: &Path) -> Option<(Name, Spelling)> {
        self.kind(path).and_then(|_| Name::of(path))
    }

    /// Says why a file that is no job is left alone.
    pub(crate) fn ignore(&self, path: PathBuf, is_regular: bool) -> Ignored {
        let kind = self.possible_kind(&path);
        let (is_source, is_archive) = (kind == Some(Kind::Solution), kind == Some(Kind::Set));
        Ignored {
            is_transient: is_transient(&path),
            path,
            is_regular,
            is_source,
            is_archive,
            may_be_solution: self.solutions,
        }
    }

    /// What the file would be with `watch.solutions` and `watch.sets`.
    fn possible_kind(&self, path: &Path) -> Option<Kind> {
        let extension = extension_of(path);
        if extension == "in" || is_transient(path) {
            None
        } else if self.sources.contains(&extension) {
            Some(Kind::Solution)
        } else {
            has_archive_extension(path).then_some(Kind::Set)
        }
    }
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether this is an unfinished upload, or an editor's copy such as `a.c~`, `#a.c#` or `~a.c`.
fn is_transient(path: &Path) -> bool {
    let (stem, extension) = (path.file_stem().unwrap_or_default(), extension_of(path));
    let stem = stem.to_string_lossy();
    TRANSIENT.contains(&&*extension)
        || extension.ends_with(['~', '#'])
        || extension.contains("___jb_")
        || stem.starts_with(['~', '#'])
        || stem.ends_with('~')
        || stem.starts_with("flycheck_")
        || stem.ends_with("_flymake")
        || stem == "tempCodeRunnerFile"
}
