//! The layers of the sandbox, and which of them this machine has.

use serde::{Deserialize, Serialize};

/// Landlock, seccomp and rlimits are the base, and are always in force.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Layers {
    /// The version of Landlock's interface.
    pub(super) landlock: i32,
    pub(super) tracer: bool,
    pub(super) namespaces: bool,
    pub(super) cgroup: bool,
}

impl Layers {
    /// The names that reports use.
    pub(crate) fn names(self) -> Vec<String> {
        let optional =
            [("ptrace", self.tracer), ("namespaces", self.namespaces), ("cgroup", self.cgroup)];
        let found = optional.into_iter().filter(|&(_, is_on)| is_on).map(|(name, _)| name);
        ["landlock", "seccomp", "rlimits"].into_iter().chain(found).map(String::from).collect()
    }

    /// What the missing layers cost, if a solution can notice it.
    pub(crate) fn shortcoming(self) -> Option<&'static str> {
        match (self.namespaces, self.tracer) {
            (true, _) => None,
            (false, true) => Some(
                "without namespaces, a solution can tell whether a file exists, though not its size, \
                 and Python's `multiprocessing` does not work",
            ),
            (false, false) => Some(
                "without namespaces or ptrace, a solution can learn the size of an answer, \
                 and Python's `multiprocessing` does not work",
            ),
        }
    }

    pub(crate) fn landlock_version(self) -> i32 {
        self.landlock
    }

    /// The layers to try. Tests switch each of them off with a fail point.
    pub(super) fn wanted() -> Self {
        let newest = fail_point("sandbox-landlock").and_then(|version| version.parse().ok());
        let is_on = |name| fail_point(name).is_none();
        Self {
            landlock: crate::sys::confine::landlock_version().min(newest.unwrap_or(i32::MAX)),
            tracer: is_on("sandbox-no-ptrace"),
            namespaces: is_on("sandbox-no-namespaces"),
            cgroup: is_on("sandbox-no-cgroup"),
        }
    }

    /// Whether the kernel itself keeps a program's signals to its own processes. Namespaces do
    /// not: the supervisor is inside them too.
    pub(super) fn scope_signals(self) -> bool {
        self.landlock >= 6
    }
}

/// The argument of a fail point that a test has set.
#[allow(unused_variables)]
fn fail_point(name: &str) -> Option<String> {
    fail::fail_point!(name, |argument| Some(argument.unwrap_or_default()));
    None
}
