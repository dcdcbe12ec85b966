//! The two seccomp filters.
//!
//! The first lists the system calls that exist at all in the sandbox; any other fails with `ENOSYS`,
//! as on an old kernel. The supervisor lives under it too, so a run does not pay for installing it.
//! The second is the program's alone. It holds the calls that are harmless only with some targets,
//! and those by which a tracer tells a fault of the machine from one of the program.

use std::collections::BTreeMap;
use std::io;

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::command::Limits;
use super::layers::Layers;
use super::rlimits::Inherited;
use crate::sys::spawn::PIDFD_GET_INFO;

type Rules = BTreeMap<i64, Vec<SeccompRule>>;
/// The position of an argument, its width, and what it is compared with.
type Condition = (u8, SeccompCmpArgLen, SeccompCmpOp, u64);

/// Calls that touch only the caller, or files as far as Landlock allows. Among those left out are
/// sockets, `io_uring`, System V IPC, `chown`, extended attributes and `truncate`, which Landlock
/// does not always cover, and `memfd_create`, whose files take memory that no process holds.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2,
    SYS_splice, SYS_copy_file_range, SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_flock,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_getdents64, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
    SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat,
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_membarrier, SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq,
    SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigpending,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall,
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_eventfd2, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime,
    SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getsockopt,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_times, SYS_getrusage, SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime,
    SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid,
    SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_setresuid, SYS_setresgid,
    SYS_capget, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_getcpu, SYS_getpriority,
    SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_get_priority_min, SYS_sched_get_priority_max,
    SYS_seccomp, SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self,
];

/// Their older forms, which newer architectures lack.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const HARMLESS_ON_THIS_CPU: &[c_long] = &[
    SYS_creat, SYS_dup2, SYS_pipe, SYS_sendfile, SYS_fadvise64, SYS_stat, SYS_lstat, SYS_access,
    SYS_getdents, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat, SYS_link,
    SYS_symlink, SYS_arch_prctl, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
    SYS_time, SYS_alarm, SYS_pause, SYS_getpgrp, SYS_getrlimit,
    SYS_fork, SYS_vfork,
];
#[cfg(not(target_arch = "x86_64"))]
const HARMLESS_ON_THIS_CPU: &[c_long] = &[SYS_renameat, SYS_getrlimit];

/// Their first argument is the process or thread to signal.
pub(super) const SIGNALS: &[c_long] =
    &[SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo];

/// Landlock does not cover a file's mode and times.
pub(super) const METADATA: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    SYS_chmod,
    SYS_fchmod,
    SYS_fchmodat,
    SYS_utimensat,
];

pub(super) const FORKS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    SYS_fork,
    #[cfg(target_arch = "x86_64")]
    SYS_vfork,
    SYS_clone,
];

/// They tell a file's size and times, or where a link leads. Landlock covers none of them.
pub(super) const LOOKUPS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    SYS_stat,
    #[cfg(target_arch = "x86_64")]
    SYS_lstat,
    #[cfg(target_arch = "x86_64")]
    SYS_readlink,
    SYS_fstat,
    SYS_newfstatat,
    SYS_statx,
    SYS_readlinkat,
];

/// Each with the position of its flags.
pub(super) const OPENS: &[(c_long, u8)] = &[
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
    (SYS_openat, 2),
];

/// The other usual ways to get a descriptor.
#[rustfmt::skip]
pub(super) const DESCRIPTORS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")] SYS_creat,
    #[cfg(target_arch = "x86_64")] SYS_pipe,
    SYS_pipe2, SYS_dup, SYS_socketpair, SYS_epoll_create1, SYS_eventfd2, SYS_timerfd_create,
];

/// They fail at a limit on address space or data.
pub(super) const MAPPINGS: &[c_long] = &[SYS_mmap, SYS_mremap, SYS_mprotect];

/// After one of these, a disk that was full may no longer be.
pub(super) const REMOVALS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    SYS_unlink,
    SYS_unlinkat,
];

/// By lowering these, a program could have the kernel kill it or refuse its forks.
pub(super) const FATAL_LIMITS: [c_int; 2] = [RLIMIT_CPU as c_int, RLIMIT_NPROC as c_int];

/// The supervisor arranges the view with these. A program lacks the capabilities for them.
const VIEW: &[c_long] = &[SYS_mount, SYS_umount2, SYS_mount_setattr, SYS_chroot, SYS_capset];

/// With these a program could leave the process group by which it is killed at once.
const GROUPS: &[c_long] = &[SYS_setsid, SYS_setpgid];

/// The position of the signal among the arguments of one of [`SIGNALS`].
pub(super) fn signal_argument(call: c_long) -> u8 {
    if [SYS_tgkill, SYS_rt_tgsigqueueinfo].contains(&call) { 2 } else { 1 }
}

/// The size of the machine's memory.
pub(super) fn all_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram as u64 * u64::from(machine.mem_unit)
}

/// The filter for the supervisor and everything below it.
pub(super) fn existing(layers: Layers) -> io::Result<BpfProgram> {
    let for_the_second_filter =
        [SIGNALS, METADATA, GROUPS, &[SYS_ptrace, SYS_prlimit64, SYS_fallocate]].concat();
    let mut rules = always(&[HARMLESS, HARMLESS_ON_THIS_CPU, &for_the_second_filter].concat());
    if layers.namespaces {
        rules.extend(always(VIEW));
    }
    let namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC;
    let escapes = namespaces | CLONE_NEWUTS | CLONE_NEWCGROUP | CLONE_UNTRACED;
    // The missing ones include those that make the kernel send signals, and leases.
    let fcntls = [
        F_DUPFD,
        F_DUPFD_CLOEXEC,
        F_GETFD,
        F_SETFD,
        F_GETFL,
        F_SETFL,
        F_GETLK,
        F_SETLK,
        F_SETLKW,
        F_GETPIPE_SZ,
    ];
    let ioctls =
        [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| request as c_int);
    let mut ioctls = ioctls.to_vec();
    // With these, a supervisor that cannot trace sees how a grandchild has ended.
    if !layers.tracer {
        rules.extend(always(&[SYS_pidfd_open]));
        ioctls.push(PIDFD_GET_INFO.cast_signed());
    }
    let prctls = [PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS, PR_SET_PDEATHSIG, PR_CAPBSET_READ];
    rules.extend([
        // A child may not kill its parent by the signal that tells of its end.
        (SYS_clone, masked(0, escapes | CSIGNAL, &[0, SIGCHLD])?),
        (SYS_setrlimit, vec![rule(&FATAL_LIMITS.map(|limit| differs(0, limit as u64)))?]),
        (SYS_fcntl, masked(1, !0, &fcntls)?),
        (SYS_ioctl, masked(1, !0, &ioctls)?),
        (SYS_prctl, masked(0, !0, &prctls)?),
        // Mono sets the usual policy for each of its threads.
        (SYS_sched_setscheduler, masked(1, !0, &[SCHED_OTHER])?),
        (SYS_sched_setaffinity, masked(0, !0, &[0])?),
        // One end of a pair of datagram sockets could send to any other socket.
        (SYS_socketpair, masked(1, 0xf, &[SOCK_STREAM, SOCK_SEQPACKET])?),
    ]);
    for &(call, flags) in OPENS {
        rules.insert(call, no_truncation_without_writing(flags)?);
    }
    compile(rules, SeccompAction::Errno(ENOSYS as u32), SeccompAction::Allow)
}

/// The filter for a program. The tracer decides on these calls, and without one they fail.
pub(super) fn guarded(layers: Layers) -> io::Result<BpfProgram> {
    let mut rules =
        always(&[METADATA, &[SYS_ptrace, SYS_fallocate, SYS_sched_setscheduler]].concat());
    let mut limits = vec![rule(&[differs(0, 0)])?];
    for limit in FATAL_LIMITS {
        limits.push(rule(&[equals(1, limit), (2, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)])?);
    }
    rules.insert(SYS_prlimit64, limits);
    if layers.tracer || !layers.scope_signals() {
        rules.extend(always(SIGNALS));
    } else {
        // Without a tracer, a program's own `SIGKILL` could not be told from the machine's.
        for &call in SIGNALS {
            rules.insert(call, vec![rule(&[equals(signal_argument(call), SIGKILL)])?]);
        }
    }
    if !layers.tracer {
        rules.extend(always(&[GROUPS, &[SYS_pidfd_open]].concat()));
        rules.insert(SYS_prctl, vec![rule(&[equals(0, PR_SET_PDEATHSIG), equals(1, SIGKILL)])?]);
        return compile(rules, SeccompAction::Allow, SeccompAction::Errno(EPERM as u32));
    }
    rules.extend(always(&[FORKS, REMOVALS, &[SYS_timer_create]].concat()));
    rules.insert(SYS_prctl, vec![rule(&[equals(0, PR_SET_PDEATHSIG)])?]);
    let is_huge = (1, SeccompCmpArgLen::Qword, SeccompCmpOp::Gt, all_memory());
    rules.insert(SYS_mmap, vec![rule(&[is_huge])?]);
    if !layers.namespaces {
        rules.extend(always(LOOKUPS));
        for &(call, flags) in OPENS {
            rules.insert(call, masked(flags, O_PATH | O_DIRECTORY, &[O_PATH])?);
        }
    }
    // These calls are frequent, so they are watched only where they can meet a limit.
    if Inherited::AddressSpace.hard().or(Inherited::Data.hard()).is_some() {
        rules.extend(always(MAPPINGS));
    }
    if Inherited::OpenFiles.hard().is_some_and(|hard| hard < Limits::OPEN_FILES) {
        rules.extend(always(DESCRIPTORS));
        rules.extend(OPENS.iter().map(|&(call, _)| (call, Vec::new())));
    }
    compile(rules, SeccompAction::Allow, SeccompAction::Trace(0))
}

/// Before its version 3, Landlock lets `O_RDONLY | O_TRUNC` empty any file that can be read.
fn no_truncation_without_writing(flags: u8) -> io::Result<Vec<SeccompRule>> {
    let mut rules = masked(flags, O_TRUNC, &[0])?;
    rules.extend(masked(flags, O_WRONLY | O_RDWR, &[O_WRONLY, O_RDWR])?);
    Ok(rules)
}

fn always(calls: &[c_long]) -> Rules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

/// Rules that match if the bits of `argument` under `mask` are one of `values`.
fn masked(argument: u8, mask: c_int, values: &[c_int]) -> io::Result<Vec<SeccompRule>> {
    let operator = SeccompCmpOp::MaskedEq(mask.cast_unsigned().into());
    let matches = |value: &c_int| {
        rule(&[(argument, SeccompCmpArgLen::Dword, operator.clone(), value.cast_unsigned().into())])
    };
    values.iter().map(matches).collect()
}

fn equals(argument: u8, value: c_int) -> Condition {
    (argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, value.cast_unsigned().into())
}

fn differs(argument: u8, value: u64) -> Condition {
    (argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, value)
}

/// A rule that matches if all of `conditions` hold.
fn rule(conditions: &[Condition]) -> io::Result<SeccompRule> {
    let conditions = conditions.iter().cloned().map(|(argument, width, operator, value)| {
        SeccompCondition::new(argument, width, operator, value)
    });
    conditions.collect::<Result<_, _>>().and_then(SeccompRule::new).map_err(io::Error::other)
}

fn compile(rules: Rules, others: SeccompAction, listed: SeccompAction) -> io::Result<BpfProgram> {
    let cpu = std::env::consts::ARCH.try_into().map_err(io::Error::other)?;
    SeccompFilter::new(rules, others, listed, cpu)
        .and_then(BpfProgram::try_from)
        .map_err(io::Error::other)
}
