//! The part of `ptrace` that answers a seccomp filter. Registers are known for x86-64 only.
//!
//! A thread can be killed at any moment, so a request about one may fail, and that is no error.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

/// Why a traced thread has stopped.
pub(crate) enum StopReason {
    /// It is about to make a system call that the filter leaves to the tracer.
    Call,
    /// It has made a call whose result was asked for.
    Return,
    /// It is about to get this signal.
    Signal(i32),
    /// It is about to end, and still has its memory.
    Exit,
    Other,
}

pub(crate) struct Call {
    pub(crate) number: libc::c_long,
    pub(crate) arguments: [u64; 5],
    /// How it has failed. This means something only at [`StopReason::Return`].
    pub(crate) error: Option<Errno>,
}

/// Where a signal comes from.
pub(crate) enum SignalOrigin {
    /// Some process has sent it, or the kernel in a process's name.
    Sent,
    BadAddress {
        address: u64,
        stack_pointer: u64,
    },
    Other,
}

/// How the kernel reports [`StopReason::Return`].
const RETURN: i32 = libc::SIGTRAP | 0x80;

impl StopReason {
    pub(crate) fn of(status: i32) -> Self {
        match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_SECCOMP, _) => Self::Call,
            (libc::PTRACE_EVENT_EXIT, _) => Self::Exit,
            // A new thread begins with `SIGSTOP`, and nobody would wake one that a signal stopped.
            (0, libc::SIGSTOP | libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) => Self::Other,
            (0, RETURN) => Self::Return,
            (0, signal) => Self::Signal(signal),
            _ => Self::Other,
        }
    }
}

/// Whether a child can be traced. It cannot under another tracer, or where a policy forbids it.
/// The caller must have only one thread. An error means that there was no child to try it on.
pub(crate) fn works() -> io::Result<bool> {
    // SAFETY: the child makes one system call and exits.
    let child = unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => libc::_exit(i32::from(be_traced_by_parent().is_err())),
            child => child,
        }
    };
    let ended = waitpid(Pid::from_raw(child), WaitOptions::empty())?;
    let is_traced = ended.is_some_and(|(_, status)| status.exit_status() == Some(0));
    Ok(is_traced && cfg!(target_arch = "x86_64"))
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
    let options = children | events | PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD;
    // SAFETY: this request takes no address.
    unsafe { ptrace(PTRACE_SETOPTIONS, thread.as_raw_pid(), 0_usize, options as usize) };
}

/// Lets a stopped thread go on, with `signal` unless that is 0.
pub(crate) fn resume(thread: Pid, signal: i32) {
    // SAFETY: this request takes no address.
    unsafe { libc::ptrace(libc::PTRACE_CONT, thread.as_raw_pid(), 0_usize, signal as usize) };
}

/// Lets a thread make the call at which it has stopped. Its next stop is [`StopReason::Return`], unless the
/// call starts a child.
pub(crate) fn resume_until_return(thread: Pid) {
    // SAFETY: this request takes no address.
    unsafe { libc::ptrace(libc::PTRACE_SYSCALL, thread.as_raw_pid(), 0_usize, 0_usize) };
}

/// Where the signal comes from at which `thread` has stopped.
pub(crate) fn cause(thread: Pid) -> SignalOrigin {
    // SAFETY: all zeroes is a valid `siginfo_t`, and the call writes to nothing else. The address is
    // only read as a number.
    let (result, signal, code, address) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let result =
            libc::ptrace(libc::PTRACE_GETSIGINFO, thread.as_raw_pid(), 0_usize, &raw mut info);
        (result, info.si_signo, info.si_code, info.si_addr().addr() as u64)
    };
    match (result, signal, code) {
        (0, _, libc::SI_USER | libc::SI_TKILL) => SignalOrigin::Sent,
        (0, libc::SIGSEGV, 1..) => {
            stack_pointer(thread).map_or(SignalOrigin::Other, |stack_pointer| {
                SignalOrigin::BadAddress { address, stack_pointer }
            })
        }
        _ => SignalOrigin::Other,
    }
}

/// What `fstat` writes for `file`, with the time of the last change as that of the last access.
pub(crate) fn stat_bytes(file: BorrowedFd) -> Result<Vec<u8>, Errno> {
    // SAFETY: all zeroes is a valid `stat`, which has no hidden padding, and the call writes to
    // nothing else.
    unsafe {
        let mut stat: libc::stat = std::mem::zeroed();
        let result = libc::fstat(file.as_raw_fd(), &mut stat);
        (stat.st_atime, stat.st_atime_nsec) = (stat.st_mtime, stat.st_mtime_nsec);
        if result == 0 { Ok(bytes_of(&stat)) } else { Err(Errno::IO) }
    }
}

/// The same for `statx`.
pub(crate) fn statx_bytes(file: BorrowedFd, mask: u32) -> Result<Vec<u8>, Errno> {
    use rustix::fs::{AtFlags, StatxFlags, statx};
    let mut stat = statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::from_bits_retain(mask))?;
    stat.stx_atime = stat.stx_mtime;
    // SAFETY: the structure is the kernel's own, which has no hidden padding.
    Ok(unsafe { bytes_of(&stat) })
}

/// # Safety
///
/// Every byte of `value` must be initialised.
unsafe fn bytes_of<T>(value: &T) -> Vec<u8> {
    // SAFETY: the bytes are those of `value`, and the caller vouches for them.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }.to_vec()
}

#[cfg(target_arch = "x86_64")]
fn registers(thread: Pid) -> Option<libc::user_regs_struct> {
    // SAFETY: all zeroes are valid registers, and the call writes to nothing else.
    unsafe {
        let mut all: libc::user_regs_struct = std::mem::zeroed();
        let result = libc::ptrace(libc::PTRACE_GETREGS, thread.as_raw_pid(), 0_usize, &raw mut all);
        (result == 0).then_some(all)
    }
}

#[cfg(target_arch = "x86_64")]
fn stack_pointer(thread: Pid) -> Option<u64> {
    registers(thread).map(|all| all.rsp)
}

/// The system call at which `thread` has stopped.
#[cfg(target_arch = "x86_64")]
pub(crate) fn call(thread: Pid) -> Option<Call> {
    let all = registers(thread)?;
    let code = Some(all.rax.wrapping_neg()).filter(|code| (1..4096).contains(code));
    Some(Call {
        number: all.orig_rax.cast_signed(),
        arguments: [all.rdi, all.rsi, all.rdx, all.r10, all.r8],
        error: code.map(|code| Errno::from_raw_os_error(code as i32)),
    })
}

/// Has that call return `result` without being made.
#[cfg(target_arch = "x86_64")]
pub(crate) fn skip_call(thread: Pid, result: Result<u64, Errno>) {
    let returned = result.map_or_else(|error| -i64::from(error.raw_os_error()), u64::cast_signed);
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
pub(crate) fn skip_call(_: Pid, _: Result<u64, Errno>) {}

#[cfg(not(target_arch = "x86_64"))]
fn stack_pointer(_: Pid) -> Option<u64> {
    None
}
