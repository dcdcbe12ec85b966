//! Keeps a second daemon off the folders, and remembers whether the last one ended in good order.
//!
//! The kernel drops both locks when their process dies, so none is ever stale. `state/lock` is
//! empty unless a daemon runs or was killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, fcntl_lock, flock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, fcntl_getlk, test_kill_process};

use super::{Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::text::printable_path;

/// A daemon that was just killed holds its locks until it has ended.
const WAIT_FOR_A_DAEMON: Duration = Duration::from_secs(1);

/// A child that it was starting holds the inbox's lock even longer, until that child calls `exec`.
const WAIT_FOR_ITS_CHILD: Duration = Duration::from_secs(10);

pub(crate) struct Lock {
    spool: Spool,
    /// Closing any descriptor of this file would drop the lock, so the daemon opens no other.
    state: File,
    /// Another config may pair the same inbox with another state folder.
    inbox: File,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LockError {
    #[error("another solverd (pid {}) is using {folder}", .pid.map_or("unknown".into(), |pid| pid.to_string()))]
    Taken { pid: Option<i32>, folder: String },
    #[error(transparent)]
    Machine(#[from] MachineError),
}

impl Spool {
    /// Takes the folders, and clears up after a daemon that was killed.
    pub(crate) fn lock(&self) -> Result<Lock, LockError> {
        let (state, was_in_use) = patiently(|| self.lock_state())?;
        let inbox = patiently(|| self.lock_inbox())?;
        if was_in_use {
            self.sweep();
        }
        Ok(Lock { spool: self.clone(), state, inbox })
    }

    /// Also tells whether the last daemon was killed.
    fn lock_state(&self) -> Result<(File, bool), LockError> {
        self.create(Folder::State)?;
        let unwritable = self.cannot_write(Folder::State);
        let state = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.lock_path());
        let state = state.map_err(&unwritable)?;
        match fcntl_lock(&state, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => {
                return Err(self.taken(Folder::State, holder(&state).ok().flatten()));
            }
            locked => locked.map_err(|error| unwritable(error.into()))?,
        }
        let was_in_use = state.metadata().map_err(&unwritable)?.len() > 0;
        // Setting the length works on a full disk. The pid is only there for people to read.
        state.set_len(1).map_err(&unwritable)?;
        let _ = state.write_all_at(format!("{}\n", std::process::id()).as_bytes(), 0);
        Ok((state, was_in_use))
    }

    fn lock_path(&self) -> PathBuf {
        self.folders[Folder::State].join("lock")
    }

    /// The process id of the daemon that has these folders. It is 0 in another PID namespace.
    pub(crate) fn daemon(&self) -> Result<Option<i32>, MachineError> {
        let file = if_present(File::open(self.lock_path()));
        let holder = file.and_then(|file| file.map_or(Ok(None), |file| holder(&file)));
        holder.map_err(self.cannot("read", Folder::State))
    }

    fn lock_inbox(&self) -> Result<File, LockError> {
        self.create(Folder::Inbox)?;
        let inbox =
            File::open(&self.folders[Folder::Inbox]).map_err(self.cannot("read", Folder::Inbox))?;
        match flock(&inbox, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::WOULDBLOCK) => Err(self.taken(Folder::Inbox, flock_holder(&inbox))),
            // Not every file system can lock a folder.
            _ => Ok(inbox),
        }
    }

    fn taken(&self, folder: Folder, pid: Option<i32>) -> LockError {
        let folder = printable_path(&self.folders[folder]);
        LockError::Taken { pid: pid.filter(|&pid| pid > 0), folder }
    }
}

impl Lock {
    /// Puts the mark of a running daemon on disk, so that a power cut too is followed by a sweep.
    pub(crate) fn sync(&self) {
        let _ = self.state.sync_all();
    }

    /// If another folder has taken the inbox's place, locks that one and says so. A state folder
    /// that has been removed is made and locked again.
    pub(crate) fn follow_inbox(&mut self) -> Result<bool, LockError> {
        let identity =
            |file: io::Result<fs::Metadata>| file.ok().map(|file| (file.dev(), file.ino()));
        // The open descriptor keeps the old folder's number from being used again.
        let current = identity(fs::metadata(&self.spool.folders[Folder::Inbox]));
        // While the inbox is missing too, somebody may be busy removing the whole spool.
        if current.is_some() && !self.spool.lock_path().exists() {
            match self.spool.lock_state() {
                Ok((state, _)) => self.state = state,
                Err(LockError::Machine(_)) => {}
                Err(taken) => return Err(taken),
            }
        }
        let is_replaced = current.is_some() && current != identity(self.inbox.metadata());
        if is_replaced {
            self.inbox = self.spool.lock_inbox()?;
        }
        Ok(is_replaced)
    }

    /// Records that no temporary file is left, if that is so.
    pub(crate) fn release(self) {
        if !self.spool.temporaries.are_left() {
            let _ = self.state.set_len(0);
        }
    }
}

/// Tries `lock` again for as long as its holder may be what is left of a killed daemon.
fn patiently<T>(lock: impl Fn() -> Result<T, LockError>) -> Result<T, LockError> {
    let start = Instant::now();
    loop {
        let result = lock();
        let Err(LockError::Taken { pid, .. }) = &result else { return result };
        let is_alive = pid
            .and_then(Pid::from_raw)
            .is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH));
        if start.elapsed() > if is_alive { WAIT_FOR_A_DAEMON } else { WAIT_FOR_ITS_CHILD } {
            return result;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

fn holder(file: &File) -> io::Result<Option<i32>> {
    let lock = fcntl_getlk(file, &Flock::from(FlockType::WriteLock))?;
    Ok(lock.map(|lock| lock.pid.map_or(0, |pid| pid.as_raw_pid())))
}

/// Finds `file` in lines such as `1: FLOCK ADVISORY WRITE 4242 fe:00:1311 0 EOF`.
fn flock_holder(file: &File) -> Option<i32> {
    let inode = format!(":{}", file.metadata().ok()?.ino());
    fs::read_to_string("/proc/locks").ok()?.lines().find_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FLOCK", _, _, pid, file, ..] if file.ends_with(&inode) => pid.parse().ok(),
            _ => None,
        }
    })
}
