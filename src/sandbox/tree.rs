//! Finds and kills the processes below a supervisor, with no need for root or cgroups.
//!
//! The supervisor adopts every orphan, so neither `setsid` nor a double fork leaves its tree.

use std::fs::{self, File};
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
    fn of(id: Pid) -> Self {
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
            |&id: &Pid| stat(id, "stat", 4).and_then(|it| parse_id(&it)) == Some(self.id);
        ids_in("/proc").into_iter().filter(is_child).collect()
    }

    /// The bytes that it holds in RAM.
    pub(super) fn resident_memory(&self) -> u64 {
        self.kibibytes("status", "VmRSS:").unwrap_or(0) << 10
    }

    /// The same, with a shared page divided among those that share it. It is slow to find.
    pub(super) fn share_of_memory(&self) -> u64 {
        self.kibibytes("smaps_rollup", "Pss:").map_or_else(|| self.resident_memory(), |it| it << 10)
    }

    /// The CPU time of the children that it has waited for.
    pub(super) fn time_of_children(&self) -> Duration {
        let ticks = |field| stat(self.id, "stat", field)?.parse::<u64>().ok();
        let ticks: u64 = [16, 17].into_iter().filter_map(ticks).sum();
        Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
    }

    /// Whether one of its threads is running, or is waiting only for a CPU or for the tracer.
    pub(super) fn wants_to_run(&self) -> bool {
        let state = |thread| stat(self.id, &format!("task/{thread}/stat"), 3);
        self.threads.iter().filter_map(state).any(|state| state == "R" || state == "t")
    }

    /// A process whose first thread has exited shows its memory only through the others.
    fn kibibytes(&self, file: &str, label: &str) -> Option<u64> {
        let of_thread = |thread| number(self.id, &format!("task/{thread}/{file}"), label);
        self.threads.iter().find_map(of_thread)
    }
}

/// The most bytes that the process of `thread` has held in RAM since its last `exec`.
pub(super) fn peak_memory(thread: Pid) -> u64 {
    number(thread, "status", "VmHWM:").unwrap_or(0) << 10
}

/// The number after `label` in one of a process's files.
fn number(process: Pid, file: &str, label: &str) -> Option<u64> {
    let text = read(process, file)?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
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

/// A field of a `stat` file, numbered as in proc(5). The second is a name that may hold anything.
fn stat(process: Pid, file: &str, field: usize) -> Option<String> {
    let text = read(process, file)?;
    Some(text.rsplit_once(')')?.1.split_whitespace().nth(field - 3)?.to_owned())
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
