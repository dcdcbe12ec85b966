//! The `[problems.NAME]` tables: users' own programs, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::values;

pub(crate) type Programs = BTreeMap<Spanned<String>, Program>;

/// A program and its arguments.
pub(crate) type Argv = Vec<Spanned<String>>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    /// May be empty on a machine that leaves the solving to a cluster.
    #[serde(default)]
    pub(crate) command: Argv,
    /// By the clock. `None` is `limits.time`.
    #[serde(default, deserialize_with = "values::some_duration")]
    pub(crate) time: Option<Duration>,
    #[serde(default = "Program::default_memory", deserialize_with = "values::size")]
    pub(crate) memory: u64,
    #[serde(default = "Program::default_output", deserialize_with = "values::size")]
    pub(crate) output: u64,
    /// Files and folders that are part of the program although no command names them.
    #[serde(default)]
    pub(crate) depends: Vec<Spanned<PathBuf>>,
    pub(crate) validator: Option<Judge>,
    pub(crate) checker: Option<Judge>,
}

/// A validator or a checker.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Judge {
    pub(crate) command: Argv,
    pub(crate) protocol: Protocol,
    /// Arguments that follow the protocol's own.
    #[serde(default)]
    pub(crate) flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    Testlib,
    Kattis,
}

impl Program {
    pub(crate) fn default_memory() -> u64 {
        2 << 30
    }

    pub(crate) fn default_output() -> u64 {
        64 << 20
    }
}
