//! Finds and kills the processes below a supervisor, with no need for root or cgroups.
//!
//! The supervisor adopts every orphan, so neither `setsid` nor a double fork leaves its tree.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{self, Pid, Signal};

/// A process of the tree.
pub(super) struct Member {
    pub(super) id: Pid,
    pub(super) threads: Vec<Pid>,
}

/// Every process below this one, parents first.
pub(super) fn members() -> Vec<Member> {
    let mut members: Vec<_> = Member::of(process::getpid()).children().map(Member::of).collect();
    let mut visited = 0;
    while let Some(member) = members.get(visited) {
        let children: Vec<_> = member.children().map(Member::of).collect();
        members.extend(children);
        visited += 1;
    }
    members
}

/// Kills this process's children. Their orphans are its children in the next round.
pub(super) fn kill_children() {
    // Only our own children's ids cannot be reused under us, and a signal to a whole group outruns
    // a loop of forks.
    for child in Member::of(process::getpid()).children() {
        let _ = process::getpgid(Some(child)).map(kill_group);
        let _ = process::kill_process(child, Signal::KILL);
    }
}

/// Kills a process group, if it is still there.
pub(super) fn kill_group(group: Pid) {
    if !group.is_init() {
        let _ = process::kill_process_group(group, Signal::KILL);
    }
}

impl Member {
    pub(super) fn of(id: Pid) -> Self {
        Self { id, threads: ids_in(&format!("/proc/{id}/task")) }
    }

    fn children(&self) -> impl Iterator<Item = Pid> + use<> {
        static HAS_LISTS: LazyLock<bool> =
            LazyLock::new(|| fs::exists("/proc/thread-self/children").unwrap_or(false));
        if *HAS_LISTS { self.listed_children() } else { self.searched_children() }.into_iter()
    }

    fn listed_children(&self) -> Vec<Pid> {
        let list = |thread| read(self.id, &format!("task/{thread}/children"));
        let lists: String = self.threads.iter().filter_map(list).collect();
        lists.split_whitespace().filter_map(parse_id).collect()
    }

    /// The slow way, for a kernel that was built without those lists.
    fn searched_children(&self) -> Vec<Pid> {
        let is_child =
            |&id: &Pid| stat(id, "stat", 4).and_then(|field| parse_id(&field)) == Some(self.id);
        ids_in("/proc").into_iter().filter(is_child).collect()
    }

    pub(super) fn memory(&self) -> Memory {
        Memory::in_status(&self.file_with("status", "VmRSS:"))
    }

    /// The same, with a shared page divided among those that share it. It is slow to find.
    pub(super) fn share_of_memory(&self) -> Memory {
        let (whole, shares) = (self.memory(), self.file_with("smaps_rollup", "Pss:"));
        let Some(resident) = bytes(&shares, "Pss:") else { return whole };
        let shared = bytes(&shares, "Pss_Shmem:").unwrap_or(0);
        let swapped = bytes(&shares, "SwapPss:").unwrap_or(0);
        Memory { private: resident.saturating_sub(shared) + swapped, shared, ..whole }
    }

    /// The size after `label` in its status.
    pub(super) fn size(&self, label: &str) -> u64 {
        bytes(&self.file_with("status", label), label).unwrap_or(0)
    }

    /// How many of its children have not yet called `exec` after a `vfork`, and so run in its memory.
    pub(super) fn borrowers(&self) -> u64 {
        let is_waiting = |thread: &&Pid| {
            stat(self.id, &format!("task/{thread}/stat"), 3).is_some_and(|state| state == "D")
                && read(self.id, &format!("task/{thread}/syscall"))
                    .map_or_else(|| self.children().next().is_some(), |call| is_vfork(&call))
        };
        self.threads.iter().filter(is_waiting).count() as u64
    }

    pub(super) fn open_files(&self) -> impl Iterator<Item = Metadata> + use<> {
        let list = |thread| fs::read_dir(format!("/proc/{}/task/{thread}/fd", self.id)).ok();
        // A first thread that has exited has none.
        let mut lists = self.threads.iter().filter_map(list).map(Iterator::peekable);
        let descriptors = lists.find_map(|mut list| list.peek().is_some().then_some(list));
        descriptors.into_iter().flatten().flatten().flat_map(|entry| fs::metadata(entry.path()))
    }

    /// The CPU time of the children that it has waited for.
    pub(super) fn time_of_children(&self) -> Duration {
        let text = read(self.id, "stat").unwrap_or_default();
        let ticks = |number| field(&text, number)?.parse::<u64>().ok();
        let ticks: u64 = [16, 17].into_iter().filter_map(ticks).sum();
        Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
    }

    /// Whether one of its threads is running, or is waiting only for a CPU or for the tracer.
    pub(super) fn wants_to_run(&self) -> bool {
        let state = |thread| stat(self.id, &format!("task/{thread}/stat"), 3);
        self.threads.iter().filter_map(state).any(|state| state == "R" || state == "t")
    }

    /// A process whose first thread has exited shows its memory only through the others.
    fn file_with(&self, file: &str, label: &str) -> String {
        let of_thread = |thread| read(self.id, &format!("task/{thread}/{file}"));
        self.threads
            .iter()
            .filter_map(of_thread)
            .find(|text| text.contains(label))
            .unwrap_or_default()
    }
}

/// What a process holds, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    /// Its pages in RAM and in swap, apart from the next.
    pub(super) private: u64,
    /// Its pages of shared memory, which may be those of a file in `/dev/shm`.
    pub(super) shared: u64,
    /// Its page tables and reserved huge pages, which the kernel does not call resident.
    pub(super) unlisted: u64,
}

impl Memory {
    fn in_status(status: &str) -> Self {
        let size = |label| bytes(status, label).unwrap_or(0);
        let shared = size("RssShmem:");
        let private = size("VmRSS:").saturating_sub(shared) + size("VmSwap:");
        Self { private, shared, unlisted: size("VmPTE:") + size("HugetlbPages:") }
    }
}

/// The most bytes that the process of `thread` is known to have held since its last `exec`.
pub(super) fn peak_memory(thread: Pid) -> u64 {
    let status = read(thread, "status").unwrap_or_default();
    let Memory { private, shared, unlisted } = Memory::in_status(&status);
    bytes(&status, "VmHWM:").unwrap_or(0).max(private + shared + unlisted)
}

pub(super) fn is_first_thread(thread: Pid) -> bool {
    read(thread, "status").and_then(|status| number(&status, "Tgid:"))
        == Some(thread.as_raw_pid() as u64)
}

/// Whether this is what the kernel shows of a call that lends the caller's memory to a child.
fn is_vfork(call: &str) -> bool {
    let mut words = call.split_whitespace();
    let number = words.next().and_then(|word| word.parse().ok());
    let flags = words.next().and_then(|word| u64::from_str_radix(word.get(2..)?, 16).ok());
    let lending = (libc::CLONE_VM | libc::CLONE_VFORK) as u64;
    match number {
        #[cfg(target_arch = "x86_64")]
        Some(libc::SYS_vfork) => true,
        Some(libc::SYS_clone) => {
            flags.is_some_and(|flags| flags & (lending | libc::CLONE_THREAD as u64) == lending)
        }
        // Its flags are in memory. Only an unconfined program has this call.
        Some(libc::SYS_clone3) => true,
        _ => false,
    }
}

/// The number after `label` in the text of one of a process's files.
fn number(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn bytes(text: &str, label: &str) -> Option<u64> {
    number(text, label).map(|kibibytes| kibibytes << 10)
}

fn ids_in(folder: &str) -> Vec<Pid> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| parse_id(entry.file_name().to_str()?)).collect()
}

fn parse_id(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

fn read(process: Pid, file: &str) -> Option<String> {
    // These files have no size, so `fs::read` would ask for it in vain and then read in small steps.
    let mut bytes = Vec::with_capacity(4096);
    let file = File::open(format!("/proc/{process}/{file}")).ok()?;
    file.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn stat(process: Pid, file: &str, number: usize) -> Option<String> {
    field(&read(process, file)?, number).map(String::from)
}

/// A field of a `stat` file, numbered as in proc(5). The second is a name that may hold anything.
fn field(stat: &str, number: usize) -> Option<&str> {
    stat.rsplit_once(')')?.1.split_whitespace().nth(number - 3)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn the_search_finds_a_child_as_the_kernels_list_does() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (us, it) = (Member::of(process::getpid()), Member::of(Pid::from_child(&child)));
        assert!(us.children().any(|id| id == it.id) && us.searched_children().contains(&it.id));
        assert!(it.children().next().is_none() && it.searched_children().is_empty());
        child.wait().unwrap();
    }
}
