//! Keeps the workers busy, and publishes their answers in groups while they carry on.
//!
//! A group is whatever is finished within a moment of its first answer: only that one when tests are
//! slow, and thousands when they are tiny.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

use super::finished::FinishedTest;
use super::naming::PlannedTest;
use super::options::Error;
use super::resume;
use super::worker::{Done, Halt, Shared, TestRun};
use crate::cpu_slots::CpuShare;
use crate::parallel::Pool;
use crate::report::set::TestResult;
use crate::sys::durable;

/// How many finished tests may await their sync. Their answers are in files, not in memory.
const BACKLOG: usize = 4096;

/// Hears of a run as it goes.
pub(crate) trait Progress {
    fn found(&mut self, tests: usize);
    fn finished(&mut self, result: &TestResult);
    /// Tests are held up, and will go on by themselves. Called once for each such delay.
    fn waiting(&mut self, reason: &str);
}

enum Event {
    Done(usize, Box<Done>),
    Waiting(String),
    Failed(Error),
}

/// Runs `tests`, and returns a result for each that was finished before any stop.
pub(super) fn run_all(
    shared: &Arc<Shared>,
    tests: &Arc<[PlannedTest]>,
    progress: &mut dyn Progress,
) -> Result<Vec<Option<FinishedTest>>, Error> {
    let (events, inbox) = crossbeam_channel::bounded(BACKLOG);
    let pool = start_workers(Arc::clone(shared), Arc::clone(tests), events)?;
    thread::scope(|scope| {
        let handing_out =
            thread::Builder::new().spawn_scoped(scope, || hand_out(pool, tests.len()));
        handing_out.map_err(|error| Error::machine(format!("cannot start a thread: {error}")))?;
        collect(inbox, tests.len(), shared, progress).inspect_err(|_| shared.stop.raise())
    })
}

/// One attempt at a test.
struct TestJob {
    index: usize,
    /// The bytes to wait for, which an earlier attempt could not have at once.
    memory: u64,
    /// Takes the task to the back of the queue.
    put_back: Sender<TestJob>,
}

fn start_workers(
    shared: Arc<Shared>,
    tests: Arc<[PlannedTest]>,
    events: Sender<Event>,
) -> Result<Pool<TestJob>, Error> {
    let workers = shared.options.workers.min(tests.len());
    let pool = Pool::start(workers, tests.len(), move |task: TestJob, _| {
        let Shared { options, stop, .. } = &*shared;
        if stop.is_raised() {
            return;
        }
        // The slot comes first: the set that has it may need the memory that this one would hold.
        let _slot = options.cpu_share.as_ref().map(CpuShare::acquire);
        (options.before_test)();
        let Some(mut permit) = options.budget.take(task.memory, stop) else {
            return;
        };
        // Nobody listens once the run has failed, and by then the stop is raised.
        let tell = |event| drop(events.send(event));
        let waiting = &|reason| tell(Event::Waiting(reason));
        match (TestRun { shared: &shared, planned: &tests[task.index], waiting }).run(&mut permit) {
            Ok(done) => tell(Event::Done(task.index, Box::new(done))),
            Err(Halt::NeedsMemory(memory)) => {
                drop(task.put_back.clone().send(TestJob { memory, ..task }));
            }
            Err(Halt::Failed(error)) => tell(Event::Failed(error)),
            Err(Halt::Stopped) => {}
        }
    });
    pool.map_err(|error| Error::machine(format!("cannot start the workers: {error}")))
}

/// Queues every test, and then again those that found no room in the budget. So no test waits
/// behind one that waits for memory.
fn hand_out(pool: Pool<TestJob>, tests: usize) {
    let (put_back, returned) = crossbeam_channel::unbounded();
    for index in 0..tests {
        drop(pool.submit(TestJob { index, memory: 0, put_back: put_back.clone() }));
    }
    // The channel closes when the last task is dropped.
    drop(put_back);
    returned.iter().for_each(|task| drop(pool.submit(task)));
}

fn collect(
    inbox: Receiver<Event>,
    count: usize,
    shared: &Shared,
    progress: &mut dyn Progress,
) -> Result<Vec<Option<FinishedTest>>, Error> {
    let mut results = Vec::from_iter((0..count).map(|_| None));
    let mut is_waiting = false;
    while let Ok(first) = inbox.recv() {
        let (mut answers, mut records, mut failure) = (Vec::new(), Vec::new(), None);
        let deadline = Instant::now() + durable::GATHER_TIMEOUT;
        let others = std::iter::from_fn(|| inbox.recv_deadline(deadline).ok()).take(BACKLOG);
        for event in std::iter::once(first).chain(others) {
            match event {
                Event::Done(index, done) => {
                    is_waiting &= done.answer.is_none();
                    answers.extend(done.answer);
                    records.extend(done.record);
                    progress.finished(&done.finished.result);
                    results[index] = Some(done.finished);
                }
                Event::Waiting(_) if is_waiting => {}
                Event::Waiting(reason) => {
                    is_waiting = true;
                    progress.waiting(&reason);
                }
                Event::Failed(error) => failure = Some(error),
            }
        }
        // Records go first, so that no answer which a kill leaves in place is solved again.
        resume::save(&shared.out, &records)?;
        shared.out.publish(&answers)?;
        failure.map_or(Ok(()), Err)?;
    }
    Ok(results)
}
