//! Finds out, without a tracer, whether a process that is not the supervisor's own child was killed.
//!
//! It holds a descriptor for each process that a sample has shown. From Linux 6.15 on, that tells how
//! the process ended even after its parent has waited for it.

use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::command::Limits;
use super::rlimits::{FEWEST_OPEN_FILES, Inherited};
use super::tree::Member;
use crate::sys::spawn;

#[derive(Default)]
pub(super) struct Deaths {
    watched: HashMap<Pid, OwnedFd>,
    has_seen_a_kill: bool,
}

impl Deaths {
    /// `members` are all the processes that are alive.
    pub(super) fn watch(&mut self, members: &[Member]) {
        self.has_seen_a_kill = self.has_any_been_killed();
        self.watched.retain(|id, _| members.iter().any(|member| member.id == *id));
        let spare =
            Inherited::OpenFiles.hard().unwrap_or(u64::MAX).saturating_sub(FEWEST_OPEN_FILES);
        let most = spare.min(Limits::PROCESSES as u64) as usize;
        for &Member { id, .. } in members {
            if self.watched.len() < most && !self.watched.contains_key(&id) {
                self.watched
                    .extend(pidfd_open(id, PidfdFlags::empty()).map(|process| (id, process)));
            }
        }
    }

    /// Whether one of them has died of `SIGKILL`.
    pub(super) fn has_any_been_killed(&self) -> bool {
        let mut endings =
            self.watched.values().filter_map(|process| spawn::ending_of(process.as_fd()));
        self.has_seen_a_kill || endings.any(|status| status.signal() == Some(libc::SIGKILL))
    }
}
