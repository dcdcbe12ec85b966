//! The programs that a package brings.

use std::path::PathBuf;

use crate::protocol::Protocol;

/// The source of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Program {
    /// A file or a folder.
    pub(crate) path: PathBuf,
    /// What is laid beside it before it is built: a file, or the content of a folder.
    pub(crate) extra: Vec<PathBuf>,
    /// The language, where the package names one.
    pub(crate) language: Option<String>,
    /// The file or class to start, where the package names one.
    pub(crate) entry: Option<String>,
}

/// A checker, interactor, validator, grader or generator.
#[derive(Clone, Debug)]
pub(crate) struct JuryProgram {
    /// Its printable path below the package's folder.
    pub(crate) name: String,
    pub(crate) source: Program,
    pub(crate) protocol: Protocol,
}
