//! A ceiling on memory and tasks that the kernel holds, where solverd was given a cgroup of its own.
//!
//! Verdicts still come from the meter, so they are the same with and without it. The ceiling stops
//! what a meter cannot see, such as memory in the kernel's buffers.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io, process};

use super::command::Limits;

const ROOT: &str = "/sys/fs/cgroup";
/// solverd moves here, since a cgroup with processes in it cannot limit those below it.
const MAIN: &str = "main";
/// Room for the supervisor and for the kernel's own records.
const SLACK: u64 = 64 << 20;

/// The cgroup that systemd has delegated to this process alone, made ready for supervisors. The
/// first call must come before any child is started, since the process is not alone after that.
pub(super) fn delegated() -> Option<&'static Path> {
    static DELEGATED: LazyLock<Option<PathBuf>> = LazyLock::new(|| take_over().ok().flatten());
    DELEGATED.as_deref()
}

fn take_over() -> io::Result<Option<PathBuf>> {
    let memberships = fs::read_to_string("/proc/self/cgroup")?;
    let Some(own) = memberships.lines().find_map(|line| line.strip_prefix("0::/")) else {
        return Ok(None);
    };
    let own = Path::new(ROOT).join(own);
    let is_marked = |mark| rustix::fs::getxattr(&own, mark, &mut [0; 8]).is_ok();
    let is_alone = fs::read_to_string(own.join("cgroup.procs"))? == format!("{}\n", process::id());
    if !is_alone || !["user.delegate", "trusted.delegate"].into_iter().any(is_marked) {
        return Ok(None);
    }
    join(&own.join(MAIN))?;
    fs::write(own.join("cgroup.subtree_control"), "+memory +pids")?;
    Ok(Some(own))
}

fn join(cgroup: &Path) -> io::Result<()> {
    fs::create_dir_all(cgroup)?;
    fs::write(cgroup.join("cgroup.procs"), "0")
}

/// The cgroup of one supervisor and its programs.
pub(super) struct Cgroup {
    path: PathBuf,
    ceiling: u64,
}

impl Cgroup {
    pub(super) fn enter(parent: &Path) -> io::Result<Self> {
        let path = of_supervisor(parent, process::id());
        join(&path)?;
        fs::write(path.join("pids.max"), (2 * Limits::THREADS).to_string())?;
        // The file is missing on a kernel without swap.
        let _ = fs::write(path.join("memory.swap.max"), "0");
        Ok(Self { path, ceiling: 0 })
    }

    /// Captured output, and a scratch folder on a tmpfs, count as the cgroup's memory too.
    pub(super) fn set_ceiling(&mut self, limits: Limits) -> io::Result<()> {
        let parts = [limits.memory, limits.output, limits.disk(), SLACK];
        let ceiling = parts.into_iter().fold(0, u64::saturating_add);
        if self.ceiling != ceiling {
            fs::write(self.path.join("memory.max"), ceiling.to_string())?;
            self.ceiling = ceiling;
        }
        Ok(())
    }

    /// How often memory has run out at the ceiling. A kill for the whole machine's sake is not that.
    pub(super) fn overflows(&self) -> u64 {
        counter(&self.path.join("memory.events"), "oom")
    }
}

/// Removes the cgroup of a supervisor that has ended.
pub(super) fn remove(supervisor: u32) {
    if let Some(parent) = delegated() {
        let _ = fs::remove_dir(of_supervisor(parent, supervisor));
    }
}

fn of_supervisor(parent: &Path, id: u32) -> PathBuf {
    parent.join(format!("supervisor-{id}"))
}

/// The lowest limit on processes and threads that a cgroup sets for solverd.
pub(super) fn task_limit() -> Option<u64> {
    let limit =
        |cgroup: &PathBuf| fs::read_to_string(cgroup.join("pids.max")).ok()?.trim().parse().ok();
    counting_tasks().iter().filter_map(limit).min()
}

/// How many forks have failed at such a limit.
pub(super) fn refused_forks() -> u64 {
    counting_tasks().iter().map(|cgroup| counter(&cgroup.join("pids.events"), "max")).sum()
}

/// The cgroups, of either version, that counted this process's tasks when it first asked.
pub(super) fn counting_tasks() -> &'static [PathBuf] {
    static CGROUPS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let folder = |line: &str| {
            let (controller, path) = line.split_once(':')?.1.split_once(":/")?;
            ["", "pids"].contains(&controller).then(|| Path::new(ROOT).join(controller).join(path))
        };
        let own: Vec<_> = memberships.lines().filter_map(folder).collect();
        let all = own.iter().flat_map(|cgroup| cgroup.ancestors());
        all.filter(|cgroup| cgroup.join("pids.max").exists()).map(PathBuf::from).collect()
    });
    &CGROUPS
}

/// The number after `name` in one of the kernel's lists of counters, or 0.
pub(super) fn counter(list: &Path, name: &str) -> u64 {
    let text = fs::read_to_string(list).unwrap_or_default();
    text.lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
        .unwrap_or(0)
}
