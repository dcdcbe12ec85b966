//! Why a set cannot be read, or run, at all.

use std::io;
use std::path::Path;

use super::archive::Fault;
use crate::fault::is_machine_fault;
use crate::text::printable_path;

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

impl Error {
    /// Passes on an `error` in reading `path`, unless the machine is at fault.
    pub(crate) fn unless_machine(path: &Path, error: io::Error) -> Result<io::Error, Self> {
        if is_machine_fault(&error) {
            return Err(Self::Machine(format!("cannot read {}: {error}", printable_path(path))));
        }
        Ok(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Archive(reason) => Self::Usage(reason),
            Fault::Machine(reason) => Self::Machine(reason),
        }
    }
}
