//! Gathers what the system reports during a run, and decides whether the machine may have failed it.
//!
//! A tracer sees the failed call or the signal itself. Without one, the kernel's counters, a trial
//! and the way in which the program ended must do.

use std::io;
use std::path::Path;

use rustix::io::Errno;

use super::command::{Command, Limits};
use super::finished::Ending;
use super::rlimits::{Inherited, no_more_processes, shortage};
use super::tree::{self, Member};
use super::{cgroup, disk, scratch};
use crate::sys::spawn;

/// A write can fail on a disk with less room than this.
const NEARLY_FULL: u64 = 1 << 20;
/// A program may have started this many threads since the last sample.
const UNSEEN_THREADS: usize = 16;

pub(super) struct Faults<'a> {
    limits: Limits,
    answers_for_full_disk: bool,
    scratch: &'a Path,
    /// What the scratch folder held at the start.
    pub(super) given_files: u64,
    /// The inherited limit that a process has met.
    met: Option<Inherited>,
    /// Whether a thread other than a first one has overflowed its stack. A JVM survives that.
    pub(super) has_overflowed_a_thread: bool,
    pub(super) has_failed_to_fork: bool,
    /// A signal that a process has got from outside the run.
    pub(super) foreign_signal: Option<i32>,
    least_room: u64,
    has_filled_the_disk: bool,
    untraced: Option<Untraced>,
}

/// What is known of a run that has no tracer.
struct Untraced {
    counters: Counters,
    most_threads: usize,
}

/// How often the kernel has refused a fork in our cgroups, and has killed a process for its memory.
#[derive(Clone, Copy)]
pub(super) struct Counters {
    refused_forks: u64,
    memory_kills: u64,
}

/// How a run has ended.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub(super) ending: Ending,
    /// Whether it has crashed or exited with an error, and was not cancelled.
    pub(super) has_failed: bool,
    /// Whether the verdict would be that it ran out of memory.
    pub(super) lacked_memory: bool,
}

impl Counters {
    pub(super) fn now() -> Self {
        let memory_kills = cgroup::counter("/proc/vmstat".as_ref(), "oom_kill");
        Self { refused_forks: cgroup::refused_forks(), memory_kills }
    }
}

impl<'a> Faults<'a> {
    /// A run without a tracer needs the `counters` from before its start.
    pub(super) fn new(command: &Command, scratch: &'a Path, counters: Option<Counters>) -> Self {
        Self {
            limits: command.limits,
            answers_for_full_disk: command.answers_for_full_disk,
            scratch,
            given_files: disk::size(scratch),
            met: None,
            has_overflowed_a_thread: false,
            has_failed_to_fork: false,
            foreign_signal: None,
            least_room: u64::MAX,
            has_filled_the_disk: false,
            untraced: counters.map(|counters| Untraced { counters, most_threads: 1 }),
        }
    }

    /// Notes that a process has run into one of these, if it is lower than the run's own.
    pub(super) fn note_met(&mut self, limits: &[Inherited]) {
        self.met = self.met.or(limits.iter().copied().find(|limit| limit.is_low(self.limits)));
    }

    /// Call it before files are removed, since a program cleans up after a failed write.
    pub(super) fn look_at_the_disk(&mut self) {
        let disk = disk::Disk::of(self.scratch);
        self.least_room = self.least_room.min(disk.room);
        if disk.room < NEARLY_FULL && !self.has_filled_the_disk {
            let own = disk::used(self.scratch, &tree::members()).saturating_sub(self.given_files);
            let holds_most = own > NEARLY_FULL && own > disk.used / 2;
            self.has_filled_the_disk =
                own > self.limits.disk() || (self.answers_for_full_disk && holds_most);
        }
    }

    pub(super) fn sample(&mut self, members: &[Member]) {
        self.look_at_the_disk();
        let Some(untraced) = &mut self.untraced else { return };
        let threads = members.iter().map(|member| member.threads.len()).sum();
        untraced.most_threads = untraced.most_threads.max(threads);
        self.has_failed_to_fork |= !has_room_for(1);
        // A large reservation fails long before the limit is reached.
        for (limit, label) in [(Inherited::AddressSpace, "VmPeak:"), (Inherited::Data, "VmData:")] {
            let is_near = |hard| members.iter().any(|member| member.size(label) > hard / 2);
            if limit.hard().is_some_and(is_near) {
                self.note_met(&[limit]);
            }
        }
        if let Some(hard) = Inherited::OpenFiles.hard().filter(|&hard| hard < Limits::OPEN_FILES)
            && members.iter().any(|member| member.open_files().count() as u64 >= hard)
        {
            self.note_met(&[Inherited::OpenFiles]);
        }
    }

    /// Whether the disk was full in a way that can have changed the result.
    fn was_disk_full(&self, end: End) -> bool {
        self.least_room == 0 || (end.has_failed && self.least_room < NEARLY_FULL)
    }

    /// Whether it was, and that is the program's own fault.
    pub(super) fn has_filled_the_disk(&self, end: End) -> bool {
        self.has_filled_the_disk && self.was_disk_full(end)
    }

    /// Fails if the machine may have decided how the run ended.
    pub(super) fn check(mut self, end: End) -> io::Result<()> {
        if let Some(untraced) = self.untraced.take().filter(|_| end.has_failed) {
            self.infer(&untraced, end);
        }
        if self.has_overflowed_a_thread && matches!(end.ending, Ending::Signal(_)) {
            self.note_met(&[Inherited::Stack]);
        }
        if self.has_failed_to_fork {
            let reason = format!("it could not start a process or thread: {}", no_more_processes());
            return Err(shortage(reason));
        }
        if let Some(signal) = self.foreign_signal {
            return Err(self.killed_by(signal));
        }
        if self.was_disk_full(end) {
            let full = scratch::unwritable(Errno::NOSPC.into());
            return Err(shortage(format!("{full}; make room there, or set TMPDIR")));
        }
        // A program can go on after a failed write, and then its output is cut short.
        let matters = |limit: &Inherited| end.has_failed || *limit == Inherited::FileSize;
        if let Some(limit) = self.met.filter(matters) {
            return Err(shortage(format!("it met a limit of this machine: {}", limit.advice())));
        }
        // This fails if the whole machine is out of descriptors.
        if end.has_failed { std::fs::File::open("/dev/null").map(drop) } else { Ok(()) }
    }

    /// Works out what a tracer would have seen of a run that has failed.
    fn infer(&mut self, untraced: &Untraced, end: End) {
        let (before, after) = (untraced.counters, Counters::now());
        self.has_failed_to_fork |= after.refused_forks > before.refused_forks
            || !has_room_for(untraced.most_threads + UNSEEN_THREADS);
        if after.memory_kills > before.memory_kills {
            self.foreign_signal = Some(libc::SIGKILL);
        }
        match end.ending {
            Ending::Signal(libc::SIGSEGV) => self.note_met(&[Inherited::Stack]),
            Ending::Signal(libc::SIGKILL) => self.note_met(&[Inherited::CpuTime]),
            Ending::Signal(libc::SIGXFSZ) => self.note_met(&[Inherited::FileSize]),
            _ => {}
        }
        if Inherited::FileSize.hard().is_some_and(|hard| disk::has_file_of(hard, self.scratch)) {
            self.note_met(&[Inherited::FileSize]);
        }
        // Otherwise the program would get the blame for the memory that it was refused.
        let has_crashed = end.lacked_memory || matches!(end.ending, Ending::Signal(_));
        for limit in [Inherited::AddressSpace, Inherited::Data] {
            if has_crashed && limit.hard().is_some_and(|hard| hard / 2 < self.limits.memory) {
                self.note_met(&[limit]);
            }
        }
    }

    fn killed_by(&self, signal: i32) -> io::Error {
        let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
        let advice = if signal != libc::SIGKILL {
            "try again".into()
        } else if Inherited::CpuTime.is_low(self.limits) {
            Inherited::CpuTime.advice()
        } else {
            "if the machine ran out of memory, free some or use fewer workers".into()
        };
        io::Error::other(format!("one of its processes got {name} from outside: {advice}"))
    }
}

/// Whether this user may start `count` more processes. Only a trial can tell, which is made only if
/// all the machine's threads together come near the limit.
fn has_room_for(count: usize) -> bool {
    let threads = u64::from(rustix::system::sysinfo().procs);
    Inherited::Processes.hard().is_none_or(|hard| threads + count as u64 <= hard)
        || spawn::can_start(count)
}
