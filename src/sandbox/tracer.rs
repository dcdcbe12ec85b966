//! Decides on the system calls that are harmless only with some targets, and reports the calls and
//! signals in which the machine has failed the program.
//!
//! It lets a program signal its own processes, change modes and times in its own folder, and have a
//! bounded number of children. The kernel also kills every traced process when its tracer dies.

use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, getpgid};

use super::access::Grant;
use super::calls::{
    self, DESCRIPTORS, FATAL_LIMITS, FORKS, LOOKUPS, MAPPINGS, METADATA, OPENS, REMOVALS, SIGNALS,
};
use super::command::Limits;
use super::faults::Faults;
use super::proxy::Proxy;
use super::rlimits::Inherited;
use super::tree;
use crate::sys::trace::{self, Call, SignalOrigin, StopReason};

/// A function may use this much below the stack pointer.
const BELOW_THE_STACK: u64 = 64 << 10;
const MEMORY_LIMITS: [Inherited; 2] = [Inherited::AddressSpace, Inherited::Data];

pub(super) struct Tracer<'a> {
    scratch: &'a Path,
    limits: Limits,
    /// What exists for the program, where no namespace sees to that.
    grant: Option<&'a Grant>,
    /// The kernel's record of the program's peak starts at this, which is the supervisor's own.
    /// It is `None` until the first stop.
    inherited_peak: Option<u64>,
    /// The most that one of the program's processes has held by its own account.
    own_peak: u64,
    /// Never less than there are. They are counted again only when one reaches its limit.
    processes: usize,
    threads: usize,
    /// Whether the program may ever have had a second process.
    pub(super) has_forked: bool,
    /// A bit for each signal that the program has sent to itself, or has had the kernel send.
    own_signals: u128,
    /// Whether the program has lowered its own limit on processes.
    limits_its_forks: bool,
    /// Whether the program was refused more memory than the machine has.
    pub(super) asked_for_too_much: bool,
}

enum Decision {
    Allow,
    /// The call is made, and the thread stops again if it fails.
    Watch,
    /// The call is not made, and this is its result.
    Answer(Result<u64, Errno>),
}

const DENY: Decision = Decision::Answer(Err(Errno::PERM));

impl<'a> Tracer<'a> {
    pub(super) fn new(scratch: &'a Path, limits: Limits, grant: Option<&'a Grant>) -> Self {
        Self {
            scratch,
            limits,
            grant,
            inherited_peak: None,
            own_peak: 0,
            processes: 1,
            threads: 1,
            has_forked: false,
            own_signals: 0,
            limits_its_forks: false,
            asked_for_too_much: false,
        }
    }

    /// Deals with a thread that has stopped with this `wait` status, and lets it go on.
    pub(super) fn resume(&mut self, thread: Pid, status: i32, peak: u64, faults: &mut Faults) {
        // The first stop comes right after `exec`, before the program has run at all.
        if self.inherited_peak.is_none() {
            self.inherited_peak = Some(peak);
            // This is how an `exec` ends that finds no room for the program's static data.
            if matches!(StopReason::of(status), StopReason::Signal(libc::SIGSEGV)) {
                self.asked_for_too_much = true;
                faults.note_met(&MEMORY_LIMITS);
            }
            trace::follow_children(thread);
            return trace::resume(thread, 0);
        }
        match StopReason::of(status) {
            StopReason::Signal(signal) => {
                self.note_signal(thread, signal, faults);
                return trace::resume(thread, signal);
            }
            StopReason::Call => {
                match trace::call(thread).map_or(DENY, |call| self.decide(thread, &call, faults)) {
                    Decision::Allow => {}
                    Decision::Watch => return trace::resume_until_return(thread),
                    Decision::Answer(result) => trace::skip_call(thread, result),
                }
            }
            StopReason::Return => {
                trace::call(thread).iter().for_each(|call| self.note_result(call, faults))
            }
            StopReason::Exit => {
                self.own_peak = self.own_peak.max(tree::peak_memory(thread));
                faults.look_at_the_disk();
            }
            StopReason::Other => {}
        }
        trace::resume(thread, 0);
    }

    /// Whether the program itself may be why one of its processes got `signal`.
    pub(super) fn has_sent(&self, signal: i32) -> bool {
        self.own_signals & bit(signal as u64) != 0
    }

    /// The program's own share of a peak that the kernel has `recorded` for one of its processes.
    pub(super) fn own_share(&self, recorded: u64) -> u64 {
        self.own_peak.max(if Some(recorded) > self.inherited_peak { recorded } else { 0 })
    }

    fn decide(&mut self, thread: Pid, call: &Call, faults: &mut Faults) -> Decision {
        let [first, second, third, ..] = call.arguments;
        let allow_if = |is_allowed| if is_allowed { Decision::Allow } else { DENY };
        let proxy = || Proxy::new(thread, self.scratch);
        if let Some(&(_, flags)) = OPENS.iter().find(|(number, _)| *number == call.number) {
            // Landlock does not check such an open, and the descriptor would tell the file's size.
            let flags = call.arguments[usize::from(flags)] as i32;
            let is_unchecked = flags & (libc::O_PATH | libc::O_DIRECTORY) == libc::O_PATH;
            let is_denied = is_unchecked && self.grant.is_some();
            return if is_denied { Decision::Answer(Err(Errno::ACCESS)) } else { Decision::Watch };
        }
        match call.number {
            libc::SYS_clone if first & libc::CLONE_THREAD as u64 != 0 => self.admit(0),
            number if FORKS.contains(&number) => self.admit(1),
            number if SIGNALS.contains(&number) => {
                self.own_signals |=
                    bit(call.arguments[usize::from(calls::signal_argument(number))]);
                let is_group = number == libc::SYS_kill && first as i32 <= 0;
                allow_if(if is_group {
                    is_own_group(first as i32)
                } else {
                    is_own_thread(first as i32)
                })
            }
            // The filter passes on only the call that asks for a signal at the parent's death.
            libc::SYS_prctl => {
                self.own_signals |= bit(second);
                Decision::Allow
            }
            // Any other signal of a timer says where it comes from.
            libc::SYS_timer_create => {
                self.own_signals |= bit(libc::SIGKILL as u64);
                Decision::Allow
            }
            libc::SYS_prlimit64 => {
                if third != 0 && FATAL_LIMITS.contains(&(second as i32)) {
                    self.own_signals |= bit(libc::SIGKILL as u64);
                    self.limits_its_forks = true;
                }
                allow_if(first == 0 || is_own_thread(first as i32))
            }
            libc::SYS_sched_setscheduler => allow_if(first == 0 || is_own_thread(first as i32)),
            number if METADATA.contains(&number) => {
                Decision::Answer(proxy().and_then(|proxy| proxy.set_metadata(call)))
            }
            number if LOOKUPS.contains(&number) => self.grant.map_or(DENY, |grant| {
                Decision::Answer(proxy().and_then(|proxy| proxy.look_up(call, grant)))
            }),
            number if REMOVALS.contains(&number) => {
                faults.look_at_the_disk();
                Decision::Allow
            }
            // It takes room faster than the meter can see, and programs do without on this error.
            libc::SYS_fallocate => Decision::Answer(Err(Errno::OPNOTSUPP)),
            number if MAPPINGS.contains(&number) || DESCRIPTORS.contains(&number) => {
                Decision::Watch
            }
            _ => DENY,
        }
    }

    fn note_result(&mut self, call: &Call, faults: &mut Faults) {
        let [_, length, rights, flags, _] = call.arguments;
        match call.error {
            Some(Errno::AGAIN) if FORKS.contains(&call.number) => {
                faults.has_failed_to_fork |= !self.limits_its_forks;
            }
            Some(Errno::MFILE) => faults.note_met(&[Inherited::OpenFiles]),
            Some(Errno::NOMEM) if MAPPINGS.contains(&call.number) => {
                // A sanitizer reserves terabytes, and says that it will not use them.
                let is_too_much = call.number == libc::SYS_mmap
                    && length > calls::all_memory()
                    && rights as i32 & libc::PROT_WRITE != 0
                    && flags as i32 & libc::MAP_NORESERVE == 0;
                self.asked_for_too_much |= is_too_much;
                if !self.asked_for_too_much {
                    faults.note_met(&MEMORY_LIMITS);
                }
            }
            _ => {}
        }
    }

    fn note_signal(&self, thread: Pid, signal: i32, faults: &mut Faults) {
        use libc::{SIGCHLD, SIGCONT, SIGPIPE, SIGURG, SIGWINCH, SIGXFSZ};
        match (signal, trace::cause(thread)) {
            (SIGCHLD | SIGCONT | SIGPIPE | SIGURG | SIGWINCH, _) => {}
            (_, SignalOrigin::Sent) if self.has_sent(signal) => {}
            (SIGXFSZ, _) => faults.note_met(&[Inherited::FileSize]),
            (_, SignalOrigin::Sent) => faults.foreign_signal = Some(signal),
            (_, SignalOrigin::BadAddress { address, stack_pointer }) => {
                let lowest = stack_pointer.saturating_sub(BELOW_THE_STACK);
                if !(lowest..stack_pointer.saturating_add(self.limits.stack())).contains(&address) {
                    return;
                }
                if tree::is_first_thread(thread) {
                    faults.note_met(&[Inherited::Stack, Inherited::AddressSpace]);
                } else {
                    faults.has_overflowed_a_thread = true;
                }
            }
            (_, SignalOrigin::Other) => {}
        }
    }

    /// Decides on one more thread, which is also that many more `processes`.
    fn admit(&mut self, processes: usize) -> Decision {
        let has_room = |tracer: &Self| {
            tracer.processes + processes <= Limits::PROCESSES && tracer.threads < Limits::THREADS
        };
        if !has_room(self) {
            let members = tree::members();
            self.processes = members.len();
            self.threads = members.iter().map(|member| member.threads.len()).sum();
        }
        if !has_room(self) {
            return Decision::Answer(Err(Errno::AGAIN));
        }
        self.has_forked |= processes > 0;
        self.processes += processes;
        self.threads += 1;
        Decision::Watch
    }
}

/// The kernel reads only the low half of the argument, and refuses a number that is no signal.
fn bit(signal: u64) -> u128 {
    1_u128.checked_shl(signal as u32).unwrap_or(0)
}

fn is_own_thread(id: i32) -> bool {
    let mut threads = tree::members().into_iter().flat_map(|member| member.threads);
    threads.any(|thread| thread.as_raw_pid() == id)
}

/// `target` is 0 for the caller's group, -1 for every process, or else minus a group's id.
fn is_own_group(target: i32) -> bool {
    let mut groups = tree::members().into_iter().filter_map(|member| getpgid(Some(member.id)).ok());
    target == 0 || (target != -1 && groups.any(|group| -group.as_raw_pid() == target))
}
