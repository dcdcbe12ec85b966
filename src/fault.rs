//! Tells a fault of the machine from a fault of the file that was being worked on.

use std::io::{self, ErrorKind};

use rustix::io::Errno;

/// Whether the system says that it lacks a resource or has failed, so that the same call on the
/// same file may well succeed later. A missing, forbidden or malformed file is no such fault.
pub(crate) fn is_machine_fault(error: &io::Error) -> bool {
    const CODES: [Errno; 6] =
        [Errno::MFILE, Errno::NFILE, Errno::IO, Errno::NOBUFS, Errno::NOLCK, Errno::NOTCONN];
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref::<io::Error>());
    Errno::from_io_error(error).is_some_and(|code| CODES.contains(&code))
        || cause.is_some_and(is_machine_fault)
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
