//! Measures a program's time and memory while it runs, for all its processes together.
//!
//! Memory is measured and not capped: a cap on address space breaks the JVM, Go and Node.js, and
//! does not add up over children.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::command::Limits;
use super::finished::Ending;
use super::tree::{Member, Memory};
use crate::job::Usage;
use crate::sys::spawn;

pub(super) const SAMPLE_EVERY: Duration = Duration::from_millis(10);

/// A longer gap between two samples means that the supervisor was paused too.
const LONGEST_GAP: Duration = Duration::from_millis(100);

/// Writing to a shared page copies it, which only a walk of the pages shows.
const WALK_EVERY: Duration = Duration::from_millis(250);

/// However busy the machine is, a run ends after this many times its limit by the clock.
const SLOWEST: u32 = 30;

/// The most that the kernel holds for a pipe and for a socket with its default settings, which a
/// confined program cannot change.
const PIPE_BUFFER: u64 = 64 << 10;
const SOCKET_BUFFER: u64 = 416 << 10;

pub(super) struct Meter {
    limits: Limits,
    last_sample: Instant,
    /// The time since the start, without pauses.
    elapsed: Duration,
    /// The part of that in which the program was waiting for something other than a CPU.
    idle: Duration,
    /// The CPU time of the supervisor's earlier programs.
    cpu_before: Duration,
    /// Each living process's own CPU time, and the sum for those that were seen and are gone.
    cpu_of_living: HashMap<Pid, Duration>,
    cpu_of_ended: Duration,
    last_memory: u64,
    /// When the pages were last walked, and the plain sum of resident memory at that time.
    last_walk: Option<(Duration, u64)>,
    usage: Usage,
}

impl Meter {
    pub(super) fn start(limits: Limits) -> Self {
        Self {
            limits,
            last_sample: Instant::now(),
            elapsed: Duration::ZERO,
            idle: Duration::ZERO,
            cpu_before: spawn::cpu_time_of_children(),
            cpu_of_living: HashMap::new(),
            cpu_of_ended: Duration::ZERO,
            last_memory: 0,
            last_walk: None,
            usage: Usage { cpu_time: Duration::ZERO, peak_memory_bytes: 0 },
        }
    }

    pub(super) fn until_next_sample(&self) -> Duration {
        SAMPLE_EVERY.saturating_sub(self.last_sample.elapsed())
    }

    /// `shared_files` is the size of the files that the program has in memory.
    pub(super) fn sample(&mut self, members: &[Member], shared_files: u64) {
        let gap =
            std::mem::replace(&mut self.last_sample, Instant::now()).elapsed().min(LONGEST_GAP);
        self.elapsed += gap;
        if !members.iter().any(Member::wants_to_run) {
            self.idle += gap;
        }

        // The kernel's sums miss a child that nobody waits for, and ours miss one that lives
        // between two samples. Neither is ever too large, so the larger is the better.
        let mut by_the_kernel = self.cpu_of_waited();
        for member in members {
            by_the_kernel += member.time_of_children();
            by_the_kernel += self.note_cpu_time(member.id);
        }
        self.usage.cpu_time = self.usage.cpu_time.max(by_the_kernel);

        let memory = self.memory_of(members, shared_files);
        // Processes are not all read at one instant, so a level counts when two samples in a row
        // reach it.
        let level = memory.min(std::mem::replace(&mut self.last_memory, memory));
        self.note_peak(level);
    }

    /// Notes the CPU time of a process that has ended and is about to be waited for.
    pub(super) fn note_end(&mut self, process: Pid) {
        self.note_cpu_time(process);
        self.cpu_of_ended += self.cpu_of_living.remove(&process).unwrap_or_default();
    }

    /// The kernel's record of a process has the peaks that fell between two samples.
    pub(super) fn note_peak(&mut self, bytes: u64) {
        self.usage.peak_memory_bytes = self.usage.peak_memory_bytes.max(bytes);
    }

    pub(super) fn usage(&self) -> Usage {
        let by_process = self.cpu_of_ended + self.cpu_of_living.values().sum::<Duration>();
        let cpu_time = self.usage.cpu_time.max(by_process).max(self.cpu_of_waited());
        Usage { cpu_time, ..self.usage }
    }

    /// The limit that the program has passed, if any.
    pub(super) fn exceeded(&self) -> Option<Ending> {
        let (Usage { cpu_time, peak_memory_bytes }, limits) = (self.usage(), self.limits);
        // Waiting for a CPU is neither idle time nor CPU time, so a busy machine costs nothing.
        let time = self.elapsed.min(self.idle + cpu_time).max(self.elapsed / SLOWEST);
        if peak_memory_bytes > limits.memory {
            Some(Ending::OverMemory)
        } else if limits.cpu_time.is_some_and(|limit| cpu_time > limit) {
            Some(Ending::OverCpuTime)
        } else {
            (time > limits.time).then_some(Ending::OverTime)
        }
    }

    /// Counting a shared page once means walking all pages, which can take half of a sample's time.
    /// While the plain sum is within the limit, only the reported peak depends on that, so the last
    /// walk stands until the sum has moved by a sixteenth.
    fn memory_of(&mut self, members: &[Member], shared_files: u64) -> u64 {
        let buffers = buffers_of(members);
        let total = |measure| sum_of(members, measure, shared_files) + buffers;
        let sum = total(Member::memory);
        if members.len() == 1 {
            self.last_walk = None;
            return sum;
        }
        let still_stands = |(then, sum_then): (Duration, u64)| {
            self.elapsed - then < WALK_EVERY && sum.abs_diff(sum_then) <= sum / 16
        };
        if sum <= self.limits.memory && self.last_walk.is_some_and(still_stands) {
            return self.last_memory.min(sum);
        }
        self.last_walk = Some((self.elapsed, sum));
        total(Member::share_of_memory)
    }

    fn note_cpu_time(&mut self, process: Pid) -> Duration {
        let time = spawn::cpu_time_of(process);
        self.cpu_of_living.extend(time.map(|time| (process, time)));
        time.unwrap_or_default()
    }

    fn cpu_of_waited(&self) -> Duration {
        spawn::cpu_time_of_children().saturating_sub(self.cpu_before)
    }
}

fn sum_of(members: &[Member], measure: fn(&Member) -> Memory, shared_files: u64) -> u64 {
    let (mut sum, mut borrowed) = ([0, 0], [0, 0]);
    for member in members {
        let Memory { private, shared, unlisted } = measure(member);
        // Until its `exec`, a child of `vfork` shows all of its parent's memory once more.
        let copies = if members.len() > 1 { member.borrowers() } else { 0 };
        for (kind, bytes) in [private + unlisted, shared].into_iter().enumerate() {
            sum[kind] += bytes;
            borrowed[kind] += bytes * copies;
        }
    }
    let [private, shared] = [0, 1].map(|kind| sum[kind].saturating_sub(borrowed[kind]));
    // A mapped file of `/dev/shm` is in both figures.
    private + shared.max(shared_files)
}

/// Nothing tells how full another process's pipe or socket is, so each counts as full.
fn buffers_of(members: &[Member]) -> u64 {
    let mut seen = HashSet::new();
    // The first three are as a rule the streams that the program was given.
    let files = members.iter().flat_map(|member| member.open_files().skip(3));
    let buffer = |kind: std::fs::FileType| {
        u64::from(kind.is_fifo()) * PIPE_BUFFER + u64::from(kind.is_socket()) * SOCKET_BUFFER
    };
    files
        .filter(|file| seen.insert((file.dev(), file.ino())))
        .map(|file| buffer(file.file_type()))
        .sum()
}
