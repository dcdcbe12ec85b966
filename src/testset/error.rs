//! Why a set cannot be read, or run, at all.

use std::io;
use std::path::Path;

use super::archive::ArchiveError;
use crate::fault::{MachineError, UsageError, is_machine_fault};
use crate::text::printable_path;

/// A problem with a single file is not one of these. It is reported with that file's test.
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

impl From<ArchiveError> for Error {
    fn from(fault: ArchiveError) -> Self {
        match fault {
            ArchiveError::Archive(reason) => Self::usage(reason),
            ArchiveError::Machine(reason) => Self::machine(reason),
        }
    }
}
