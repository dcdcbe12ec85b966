//! Why a set cannot be read, or run, at all.

use super::archive::Fault;

/// What is wrong with one file is never one of these: it is told with that file's test.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The paths or the options must change.
    #[error("{0}")]
    Usage(String),
    /// This machine failed, as with a full disk.
    #[error("{0}")]
    Machine(String),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Archive(reason) => Self::Usage(reason),
            Fault::Machine(reason) => Self::Machine(reason),
        }
    }
}
