//! Commits results in groups. A group is whatever was finished during the last commit: one file
//! when the daemon is idle, and hundreds under load.

use std::io;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

use super::WINDOW;
use super::task::{Ending, Report};
use crate::spool::{Halt, Prepared, Spelling, Spool};

/// While one waits for the disk, another moves files.
const THREADS: usize = 2;

/// A result that awaits its commit.
pub(super) struct Finished {
    pub(super) prepared: Prepared,
    pub(super) spelling: Spelling,
    /// What to report if all goes well.
    pub(super) report: Report,
    pub(super) sync: bool,
}

pub(super) fn start(
    spool: &Spool,
    finished: &Receiver<Finished>,
    reporter: &Sender<Vec<Report>>,
) -> io::Result<Vec<JoinHandle<()>>> {
    let spawn = |number| {
        let (spool, finished, reporter) = (spool.clone(), finished.clone(), reporter.clone());
        thread::Builder::new().name(format!("committer-{number}")).spawn(move || {
            for first in &finished {
                let group = std::iter::once(first).chain(finished.try_iter()).take(WINDOW / 3);
                drop(reporter.send(commit(&spool, group.collect())));
            }
        })
    };
    (0..THREADS).map(spawn).collect()
}

fn commit(spool: &Spool, group: Vec<Finished>) -> Vec<Report> {
    let sync = group.iter().any(|finished| finished.sync);
    let (prepared, reports): (Vec<_>, Vec<_>) =
        group.into_iter().map(|it| (it.prepared, (it.spelling, it.report))).unzip();
    let conclude = |(committed, (spelling, report)): (_, (Spelling, Report))| match committed {
        Ok(()) => Report { left: report.left.without(spelling), ..report },
        Err(halt) => {
            let ending = match halt {
                Halt::Changed => Ending::HasWriter,
                Halt::Trouble(trouble) => trouble.into(),
            };
            Report { left: report.left.with(spelling.either_way()), ending, ..report }
        }
    };
    spool.commit(prepared, sync).into_iter().zip(reports).map(conclude).collect()
}
