//! `watch.extensions` and the `[hooks]` table.

use std::ffi::OsStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::programs::Argv;
use super::values;

/// The extensions of the files that the daemon takes, in lower case and without their dots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Extensions(Vec<String>);

/// The programs that are run when a file is finished.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Hooks {
    pub(crate) solved: Option<Spanned<Argv>>,
    pub(crate) refused: Option<Spanned<Argv>>,
    pub(crate) judged: Option<Spanned<Argv>>,
    /// The limit on the wall-clock time of one run.
    #[serde(deserialize_with = "values::duration")]
    pub(crate) time: Duration,
}

impl Extensions {
    pub(crate) fn contains(&self, extension: &OsStr) -> bool {
        let extension = extension.to_str().map(str::to_lowercase);
        extension.is_some_and(|extension| self.0.contains(&extension))
    }

    /// Whether `watch.extensions` may hold `extension`.
    pub(crate) fn allows(extension: &str) -> bool {
        // The quarantine could not tell an input named `x.err` from the reason for `x.in`.
        !extension.is_empty()
            && !extension.contains(['.', '/', '*', ' '])
            && !extension.eq_ignore_ascii_case("err")
    }
}

impl TryFrom<Vec<String>> for Extensions {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        let checked = written.iter().map(|word| {
            let extension = word.strip_prefix('.').unwrap_or(word).to_lowercase();
            Self::allows(&extension).then_some(extension).ok_or_else(|| {
                format!(r#"expected the last extension of a name, such as "txt" (but not "err"), found {word:?}"#)
            })
        });
        checked.collect::<Result<_, _>>().map(Self)
    }
}

impl Default for Extensions {
    fn default() -> Self {
        Self(vec!["in".to_owned()])
    }
}

impl Default for Hooks {
    fn default() -> Self {
        Self { solved: None, refused: None, judged: None, time: Duration::from_secs(10) }
    }
}
