//! Why a set cannot be read, or run, at all.

use std::io;
use std::path::Path;

use super::archive::Fault;
use crate::fault::{MachineError, UsageError, is_machine_fault};
use crate::text::printable_path;

/// What is wrong with one file is never one of these: it is told with that file's test.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The paths or the options must change.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// The names of the files do not tell which are tests. `help` gives the flags that would.
    #[error("{reason}\nhelp: {help}")]
    Pairing { reason: String, help: String },
    /// This machine failed, as with a full disk.
    #[error(transparent)]
    Machine(#[from] MachineError),
}

impl Error {
    pub(crate) fn usage(message: String) -> Self {
        UsageError(message).into()
    }

    pub(crate) fn machine(message: String) -> Self {
        MachineError::new(message).into()
    }

    /// Passes on an `error` in reading `path`, unless the machine is at fault.
    pub(crate) fn unless_machine(path: &Path, error: io::Error) -> Result<io::Error, Self> {
        if is_machine_fault(&error) {
            return Err(Self::machine(format!("cannot read {}: {error}", printable_path(path))));
        }
        Ok(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Archive(reason) => Self::usage(reason),
            Fault::Machine(reason) => Self::machine(reason),
        }
    }
}
