//! A supervisor's signals. It blocks them and has no handlers, since a handler could also run in a
//! child that still shares its memory.

use std::fs::File;
use std::os::fd::FromRawFd;
use std::{io, mem, ptr};

use libc::{c_int, sigset_t};

/// Gives signals their defaults, since one that is ignored would stay so in a program.
pub(crate) fn restore_defaults() {
    set_blocked(&[libc::SIGPIPE]);
    for signal in 1..=libc::SIGSYS {
        // SAFETY: the call installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// Blocks these signals and no others.
pub(crate) fn set_blocked(signals: &[c_int]) {
    // SAFETY: the call only reads the set.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, &set_of(signals), ptr::null_mut()) };
}

pub(super) fn unblock_all() {
    set_blocked(&[]);
}

/// A file that can be read, without waiting, whenever the blocked `signal` has come.
pub(crate) fn file_for(signal: c_int) -> io::Result<File> {
    // SAFETY: the call only reads the set, and the descriptor that it returns has no other owner.
    unsafe {
        match libc::signalfd(-1, &set_of(&[signal]), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Whether the blocked `signal` has come.
pub(crate) fn is_pending(signal: c_int) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: the calls touch nothing but the set.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: all zeroes is a valid `sigset_t`, and the calls touch nothing else.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
