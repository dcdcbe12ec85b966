//! Adds to a file's log, in a way that a failed attempt can take back.

use std::fs::File;
use std::io;

use jiff::Timestamp;
use rustix::fs::OFlags;

use super::{Name, Spool};
use crate::config::Folder;
use crate::sys::durable;

/// An entry that is taken back when it is dropped, so that a long hold does not fill the log.
pub(super) struct LogEntry<'s> {
    spool: &'s Spool,
    name: Name,
    /// The length of the log before it, or `None` once it is kept.
    start: Option<u64>,
}

impl<'s> LogEntry<'s> {
    pub(super) fn append(spool: &'s Spool, name: &Name, text: &str) -> io::Result<Self> {
        let name = spool.name_in(Folder::Logs, name, "log")?;
        let file = open(spool, &name)?;
        let entry = Self { spool, name, start: Some(file.metadata()?.len()) };
        durable::write_and_close(file, text.as_bytes()).map(|()| entry)
    }

    pub(super) fn keep(mut self) {
        self.start = None;
    }
}

impl Drop for LogEntry<'_> {
    fn drop(&mut self) {
        let (spool, name) = (self.spool, &self.name);
        let _ = match self.start {
            None => Ok(()),
            Some(0) => spool
                .open(Folder::Logs, name.folder())
                .and_then(|dir| dir.remove(&name.file("log")).map(drop)),
            Some(length) => open(spool, name).and_then(|file| file.set_len(length)),
        };
    }
}

fn open(spool: &Spool, name: &Name) -> io::Result<File> {
    let (dir, log) = (spool.make(Folder::Logs, name.folder())?, name.file("log"));
    let open = || dir.file(&log, OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE);
    match open() {
        // A folder, a link or a FIFO is in the way.
        Err(error)
            if matches!(error.raw_os_error(), Some(libc::EISDIR | libc::ELOOP | libc::ENXIO)) =>
        {
            dir.set_aside(&log, Timestamp::now()).and_then(|()| open())
        }
        opened => opened,
    }
}
