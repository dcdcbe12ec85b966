//! Keeps the workers busy, and publishes their answers in groups while they carry on.
//!
//! A group is whatever was finished during the last sync: one answer when tests are slow, and
//! thousands when they are tiny.

use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender};

use super::judge::{Halt, Hearing, Judge, Judged};
use super::naming::Placed;
use super::{Error, Progress, resume};
use crate::pool::{Budget, Permit, Pool};
use crate::report::set::TestResult;

/// How many finished tests may await their sync. Their answers are in files, not in memory.
const BACKLOG: usize = 4096;

enum Event {
    Judged(usize, Box<Judged>),
    Waiting(String),
    Failed(Error),
}

/// Judges `tests`, and returns a result for each that was finished before any stop.
pub(super) fn judge_all(
    judge: &Arc<Judge>,
    tests: &Arc<[Placed]>,
    progress: &mut dyn Progress,
) -> Result<Vec<Option<TestResult>>, Error> {
    let (events, inbox) = crossbeam_channel::bounded(BACKLOG);
    let pool = start_workers(Arc::clone(judge), Arc::clone(tests), events)?;
    thread::scope(|scope| {
        scope.spawn(|| hand_out(pool, tests, judge));
        collect(inbox, tests.len(), judge, progress).inspect_err(|_| judge.stop.raise())
    })
}

/// The number of a test, and the memory that it may use.
type Task = (usize, Permit);

fn start_workers(
    judge: Arc<Judge>,
    tests: Arc<[Placed]>,
    events: Sender<Event>,
) -> Result<Pool<Task>, Error> {
    let workers = judge.options.workers.min(tests.len());
    let pool = Pool::start(workers, tests.len(), move |_, (index, _permit): Task| {
        if judge.stop.is_raised() {
            return;
        }
        // Nobody listens once the run has failed, and by then the stop is raised.
        let tell = |event| drop(events.send(event));
        let waiting = &|reason| tell(Event::Waiting(reason));
        match (Hearing { judge: &judge, placed: &tests[index], waiting }).run() {
            Ok(judged) => tell(Event::Judged(index, Box::new(judged))),
            Err(Halt::Failed(error)) => tell(Event::Failed(error)),
            Err(Halt::Stopped) => {}
        }
    });
    pool.map_err(|error| Error::Machine(format!("cannot start the workers: {error}")))
}

/// Queues at once every test that fits in the budget, so that none waits behind one that does not.
fn hand_out(pool: Pool<Task>, tests: &[Placed], judge: &Judge) {
    let budget = Budget::new(judge.options.limits.in_flight);
    let mut too_large_for_now = Vec::new();
    for (index, Placed { test, .. }) in tests.iter().enumerate() {
        match budget.try_take(test.size()) {
            Some(permit) => drop(pool.submit((index, permit))),
            None => too_large_for_now.push((index, test.size())),
        }
    }
    for (index, size) in too_large_for_now {
        drop(pool.submit((index, budget.take(size))));
    }
}

fn collect(
    inbox: Receiver<Event>,
    count: usize,
    judge: &Judge,
    progress: &mut dyn Progress,
) -> Result<Vec<Option<TestResult>>, Error> {
    let mut results = vec![None; count];
    let mut is_waiting = false;
    while let Ok(first) = inbox.recv() {
        let (mut answers, mut memos, mut failure) = (Vec::new(), Vec::new(), None);
        for event in std::iter::once(first).chain(inbox.try_iter().take(BACKLOG)) {
            match event {
                Event::Judged(index, judged) => {
                    is_waiting &= judged.answer.is_none();
                    answers.extend(judged.answer);
                    memos.extend(judged.memo);
                    progress.judged(&judged.result);
                    results[index] = Some(judged.result);
                }
                Event::Waiting(_) if is_waiting => {}
                Event::Waiting(reason) => {
                    is_waiting = true;
                    progress.waiting(&reason);
                }
                Event::Failed(error) => failure = Some(error),
            }
        }
        // Memos go first, so that no answer which a kill leaves in place is solved again.
        resume::save(&judge.out, memos.iter())?;
        judge.out.publish(&answers)?;
        failure.map_or(Ok(()), Err)?;
    }
    Ok(results)
}
