//! The part of `ptrace` that answers a seccomp filter. Registers are known for x86-64 only.
//!
//! A thread can be killed at any moment, so a request about one may fail, and that is no error.

use std::io;

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

/// Why a traced thread has stopped.
pub(crate) enum Stop {
    /// It is about to make a system call that the filter leaves to the tracer.
    Call,
    /// It is about to get this signal.
    Signal(i32),
    /// It is about to end, and still has its memory.
    Exit,
    Other,
}

pub(crate) struct Call {
    pub(crate) number: libc::c_long,
    pub(crate) arguments: [u64; 4],
}

impl Stop {
    pub(crate) fn of(status: i32) -> Self {
        match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_SECCOMP, _) => Self::Call,
            (libc::PTRACE_EVENT_EXIT, _) => Self::Exit,
            // A new thread begins with `SIGSTOP`, and nobody would wake one that a signal stopped.
            (0, libc::SIGSTOP | libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) => Self::Other,
            (0, signal) => Self::Signal(signal),
            _ => Self::Other,
        }
    }
}

/// Whether a child can be traced. It cannot under another tracer, or where a policy forbids it.
/// The caller must have only one thread.
pub(crate) fn works() -> bool {
    // SAFETY: the child makes one system call and exits.
    let child = unsafe {
        match libc::fork() {
            0 => libc::_exit(i32::from(be_traced_by_parent().is_err())),
            child => child,
        }
    };
    let ended = (child > 0).then(|| waitpid(Pid::from_raw(child), WaitOptions::empty()));
    let is_traced = matches!(ended, Some(Ok(Some((_, status)))) if status.exit_status() == Some(0));
    is_traced && cfg!(target_arch = "x86_64")
}

pub(crate) fn be_traced_by_parent() -> io::Result<()> {
    // SAFETY: this request takes no address.
    match unsafe { libc::ptrace(libc::PTRACE_TRACEME, 0, 0_usize, 0_usize) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Traces all that `thread` starts too, and has the kernel kill them if the tracer dies.
pub(crate) fn follow_children(thread: Pid) {
    use libc::*;
    let children = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    let events = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESECCOMP;
    let options = children | events | PTRACE_O_EXITKILL;
    // SAFETY: this request takes no address.
    unsafe { ptrace(PTRACE_SETOPTIONS, thread.as_raw_pid(), 0_usize, options as usize) };
}

/// Lets a stopped thread go on, with `signal` unless that is 0.
pub(crate) fn resume(thread: Pid, signal: i32) {
    // SAFETY: this request takes no address.
    unsafe { libc::ptrace(libc::PTRACE_CONT, thread.as_raw_pid(), 0_usize, signal as usize) };
}

/// The system call at which `thread` has stopped.
#[cfg(target_arch = "x86_64")]
pub(crate) fn call(thread: Pid) -> Option<Call> {
    // SAFETY: all zeroes are valid registers, and the call writes to nothing else.
    let (result, it) = unsafe {
        let mut it: libc::user_regs_struct = std::mem::zeroed();
        (libc::ptrace(libc::PTRACE_GETREGS, thread.as_raw_pid(), 0_usize, &raw mut it), it)
    };
    let arguments = [it.rdi, it.rsi, it.rdx, it.r10];
    (result == 0).then_some(Call { number: it.orig_rax.cast_signed(), arguments })
}

/// Has that call return `result` without being made.
#[cfg(target_arch = "x86_64")]
pub(crate) fn skip_call(thread: Pid, result: Result<(), Errno>) {
    let returned = result.map_or_else(|error| -i64::from(error.raw_os_error()), |()| 0);
    for (register, value) in [(libc::ORIG_RAX, -1), (libc::RAX, returned)] {
        let offset = register as usize * size_of::<u64>();
        // SAFETY: this request writes one register of the other process, and reads no memory.
        unsafe { libc::ptrace(libc::PTRACE_POKEUSER, thread.as_raw_pid(), offset, value) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn call(_: Pid) -> Option<Call> {
    None
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn skip_call(_: Pid, _: Result<(), Errno>) {}
