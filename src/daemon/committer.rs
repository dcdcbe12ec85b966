//! Commits results in groups. A group is whatever was finished during the last commit: one file
//! when the daemon is idle, and hundreds under load.

use std::io;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

use super::queue::WINDOW;
use super::task::{TaskEnd, TaskResult};
use crate::spool::{Halt, Prepared, Spelling, Spool, Trouble};

/// While one waits for the disk, another moves files.
const THREADS: usize = 2;

/// An answer or a reason that is written under a temporary name.
pub(super) struct Uncommitted {
    pub(super) prepared: Prepared,
    pub(super) spelling: Spelling,
    /// The task's result if the commit succeeds.
    pub(super) result: TaskResult,
    pub(super) sync: bool,
}

pub(super) fn start(
    spool: &Spool,
    to_commit: &Receiver<Uncommitted>,
    results: &Sender<Vec<TaskResult>>,
) -> io::Result<Vec<JoinHandle<()>>> {
    let spawn = |number| {
        let (spool, to_commit, results) = (spool.clone(), to_commit.clone(), results.clone());
        thread::Builder::new().name(format!("committer-{number}")).spawn(move || {
            for first in &to_commit {
                let group = std::iter::once(first).chain(to_commit.try_iter()).take(WINDOW / 3);
                drop(results.send(commit(&spool, group.collect(), || Ok(()))));
            }
        })
    };
    (0..THREADS).map(spawn).collect()
}

/// `derive` is called once the results are visible, and before the inputs leave the queue.
pub(super) fn commit(
    spool: &Spool,
    group: Vec<Uncommitted>,
    derive: impl FnOnce() -> Result<(), Trouble>,
) -> Vec<TaskResult> {
    let sync = group.iter().any(|it| it.sync);
    let (prepared, results): (Vec<_>, Vec<_>) =
        group.into_iter().map(|it| (it.prepared, (it.spelling, it.result))).unzip();
    let conclude = |(committed, (spelling, result)): (_, (Spelling, TaskResult))| match committed {
        Ok(()) => TaskResult { left: result.left.without(spelling), ..result },
        Err(halt) => {
            let end = match halt {
                Halt::Changed => TaskEnd::HasWriter,
                Halt::NameTaken => TaskEnd::Undecided,
                Halt::Trouble(trouble) => trouble.into(),
            };
            TaskResult { left: result.left.with(spelling.claimed_or_not()), end, ..result }
        }
    };
    spool.commit(prepared, sync, derive).into_iter().zip(results).map(conclude).collect()
}
