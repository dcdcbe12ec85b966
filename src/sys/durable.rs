//! Hears every error that a disk can report about a write, and puts files on disk in groups.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, IntoRawFd};
use std::path::Path;
use std::time::Duration;

use super::files::is_local;

/// From this many files on, one sync of their file system is cheaper than a sync of each. It waits
/// for other programs' writes too, so it is not for a file that comes alone.
const MANY_FILES: usize = 32;

/// The longest that a result waits for others to share its sync.
pub(crate) const GATHER_TIMEOUT: Duration = Duration::from_millis(100);

/// Closes a file that was written. Network and FUSE file systems may report a full disk only now,
/// and dropping a `File` discards that error.
pub(crate) fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again whatever the call returns.
    unsafe { rustix::io::try_close(file.into_raw_fd()) }?;
    fail::fail_point!("close", |_| Err(rustix::io::Errno::NOSPC.into()));
    Ok(())
}

/// Writes `bytes` and [closes](close) the file.
pub(crate) fn write_and_close(mut file: File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    close(file)
}

/// `std::fs::write`, with the errors of [`close`].
pub(crate) fn write(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    write_and_close(File::create(path)?, bytes)
}

/// Syncs the file systems of `folders` as a whole, if that is the better way to sync `count` files
/// in them. After `false`, the caller must sync each file: they are few, or a folder is on a file
/// system whose `syncfs` may do nothing. After an error any of the files may be damaged, and a
/// second sync need not say so: write them again.
pub(crate) fn sync_in_bulk(
    count: usize,
    folders: impl IntoIterator<Item = io::Result<impl AsFd>>,
) -> io::Result<bool> {
    if count < MANY_FILES {
        return Ok(false);
    }
    let mut devices = HashSet::new();
    for folder in folders {
        let folder = folder?;
        if !is_local(&folder) {
            return Ok(false);
        }
        if devices.insert(rustix::fs::fstat(&folder)?.st_dev) {
            rustix::fs::syncfs(&folder)?;
            fail::fail_point!("syncfs", |_| Err(rustix::io::Errno::IO.into()));
        }
    }
    Ok(true)
}
