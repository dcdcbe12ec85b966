//! The machine's faults and the user's, and how to tell the machine's from those of a file.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::iter;

use parking_lot::RwLock;
use rustix::io::Errno;

/// Why work could not be done, through no fault of the file, the solution or the user. The same
/// work may succeed later.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum MachineError {
    /// This machine is unwell: a full disk, no more processes.
    #[error("{0}")]
    Machine(String),
    /// Something that the solver relies on is away and is expected back. Ask again later.
    #[error("{0}")]
    Unavailable(String),
    /// The stop was raised while the job waited.
    #[error("stopped")]
    Stopped,
}

impl MachineError {
    /// `reason` is a whole message, such as "cannot write to the outbox: no space left".
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self::Machine(reason.into())
    }
}

impl From<io::Error> for MachineError {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// The user asked for something that cannot be done, and must change the command or its files.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct UsageError(pub(crate) String);

/// Whether the system says that it lacks a resource or has failed, so that the same call on the
/// same file may well succeed later. A missing, forbidden or malformed file is no such fault.
pub(crate) fn is_machine_fault(error: &io::Error) -> bool {
    const CODES: [Errno; 6] =
        [Errno::MFILE, Errno::NFILE, Errno::IO, Errno::NOBUFS, Errno::NOLCK, Errno::NOTCONN];
    // A library may wrap the system's error in one of its own, as walkdir does.
    let mut causes =
        iter::successors(error.get_ref().map(|cause| cause as &dyn Error), |&cause| cause.source());
    Errno::from_io_error(error).is_some_and(|code| CODES.contains(&code))
        || causes.any(|cause| cause.downcast_ref().is_some_and(is_machine_fault))
        || matches!(
            error.kind(),
            ErrorKind::OutOfMemory
                | ErrorKind::WouldBlock
                | ErrorKind::StorageFull
                | ErrorKind::QuotaExceeded
                | ErrorKind::ReadOnlyFilesystem
                | ErrorKind::StaleNetworkFileHandle
                | ErrorKind::TimedOut
                | ErrorKind::Interrupted
        )
}

/// Does `work`, which runs programs. After a fault of the machine it tries once more, while no other
/// such work is under way: the fault may have been another program's forks or files.
///
/// `work` must not call this again.
pub(crate) fn retry_alone<T, E: Fault>(work: impl Fn() -> Result<T, E>) -> Result<T, E> {
    static UNDER_WAY: RwLock<()> = RwLock::new(());
    let among_others = UNDER_WAY.read();
    match work() {
        Err(fault) if fault.is_the_machines() => {
            drop(among_others);
            let _alone = UNDER_WAY.write();
            work()
        }
        result => result,
    }
}

/// An error that may be the machine's.
pub(crate) trait Fault {
    fn is_the_machines(&self) -> bool;
}

/// Whatever a program does wrong is a verdict, so an error in running it is the machine's.
impl Fault for io::Error {
    fn is_the_machines(&self) -> bool {
        true
    }
}
