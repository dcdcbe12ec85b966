//! Commits results in groups, since a sync costs about as much for one file as for many. Under load
//! a group has hundreds.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::queue::WINDOW;
use super::queued_job::{JobEnd, JobResult};
use crate::fault::MachineError;
use crate::spool::{CommitError, Spelling, Spool, StagedResult};
use crate::sys::durable::GATHER_TIMEOUT;

/// While one thread waits for the disk, the other moves files.
const THREADS: usize = 2;

/// With this many jobs queued behind it, a result waits for others to share its sync.
const LONG_BACKLOG: usize = 8;

/// An answer or a reason that is written under a temporary name.
pub(super) struct Uncommitted {
    pub(super) prepared: StagedResult,
    pub(super) spelling: Spelling,
    /// The job's result if the commit succeeds.
    pub(super) result: JobResult,
    pub(super) sync: bool,
    /// How many jobs waited for a worker when this one began.
    pub(super) backlog: usize,
}

pub(super) fn start(
    spool: &Spool,
    to_commit: &Receiver<Uncommitted>,
    results: &Sender<Vec<JobResult>>,
) -> io::Result<Vec<JoinHandle<()>>> {
    // One thread gathers at a time, or they would split each group between them.
    let to_commit = Arc::new(Mutex::new(to_commit.clone()));
    let spawn = |number| {
        let (spool, to_commit, results) = (spool.clone(), to_commit.clone(), results.clone());
        thread::Builder::new().name(format!("committer-{number}")).spawn(move || {
            while let Some(group) = next_group(&to_commit) {
                drop(results.send(commit(&spool, group, || Ok(()))));
            }
        })
    };
    (0..THREADS).map(spawn).collect()
}

/// Waits for a result, and adds those that are ready, or that a crowd of jobs will soon bring.
fn next_group(to_commit: &Mutex<Receiver<Uncommitted>>) -> Option<Vec<Uncommitted>> {
    let to_commit = to_commit.lock();
    let first = to_commit.recv().ok()?;
    let (deadline, mut group) = (Instant::now() + GATHER_TIMEOUT, vec![first]);
    let smallest = smallest_group();
    while group.len() < WINDOW / 3 {
        let next = match group.last() {
            _ if group.len() < smallest => to_commit.recv().ok(),
            Some(last) if last.sync && last.backlog >= LONG_BACKLOG => {
                to_commit.recv_deadline(deadline).ok()
            }
            _ => to_commit.try_recv().ok(),
        };
        let Some(next) = next else { break };
        group.push(next);
    }
    Some(group)
}

/// One, unless a test needs a large group however slow its machine is.
fn smallest_group() -> usize {
    fail::fail_point!("smallest-group", |size| size
        .and_then(|size| size.parse().ok())
        .unwrap_or(1));
    1
}

/// `derive` is called once the results are visible, and before the inputs leave the queue.
pub(super) fn commit(
    spool: &Spool,
    group: Vec<Uncommitted>,
    derive: impl FnOnce() -> Result<(), MachineError>,
) -> Vec<JobResult> {
    let sync = group.iter().any(|file| file.sync);
    let (prepared, results): (Vec<_>, Vec<_>) =
        group.into_iter().map(|file| (file.prepared, (file.spelling, file.result))).unzip();
    let conclude = |(committed, (spelling, result)): (_, (Spelling, JobResult))| match committed {
        Ok(()) => JobResult { left: result.left.without(spelling), ..result },
        Err(error) => {
            let end = match error {
                CommitError::Changed => JobEnd::HasWriter,
                CommitError::NameTaken => JobEnd::Undecided,
                CommitError::Machine(error) => error.into(),
            };
            JobResult { left: result.left.with(spelling.claimed_or_not()), end, ..result }
        }
    };
    spool.commit(prepared, sync, derive).into_iter().zip(results).map(conclude).collect()
}
