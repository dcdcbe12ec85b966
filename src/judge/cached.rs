//! An executor that remembers the outcomes of another.
//!
//! Each session has a log in the cache, named by its identity, with a line for each task under the
//! hash of that task. So equal tests are run once, and a line that is torn costs one run.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::executor::{Executor, Performed, Session, Slice};
use super::scheduler::{Allowance, Backlog};
use super::task::{Failure, Outcome, OwnTask, Setup};
use super::test_run::THIS_PROCESS;
use crate::stop::Stop;
use crate::toolchain::{Key, Kind, Log, Program, Toolchain};

/// It changes with the format of a line, and with any rule by which an outcome is reached.
const VERSION: u32 = 4;

pub(super) struct Cached {
    pub(super) executor: Box<dyn Executor>,
    /// Whether to pass over what earlier commands have found.
    pub(super) force: bool,
}

struct CachedSession {
    session: Box<dyn Session>,
    toolchain: Arc<Toolchain>,
    log: Log,
    /// By the hash of the task.
    known: Mutex<HashMap<String, Line>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Line {
    task: String,
    process: u64,
    performed: Performed,
    /// The hash under which the cache has the outcome's bytes, unless there are none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bytes: Option<String>,
}

impl Executor for Cached {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Session>, Failure> {
        let (session, toolchain) = (self.executor.open(setup)?, Arc::clone(self.toolchain()));
        let facts = (VERSION, env!("CARGO_PKG_VERSION"), session.identity());
        let log = Log::open(&toolchain.cache, Key::new(Kind::Outcomes, &facts));
        let counts = |line: &Line| {
            (!self.force || line.process == *THIS_PROCESS) && session.would_repeat(&line.performed)
        };
        let known = log.read().filter(counts).map(|line| (line.task.clone(), line)).collect();
        Ok(Box::new(CachedSession { session, toolchain, log, known: Mutex::new(known) }))
    }

    fn expect(&self, programs: &[Program], first: usize, workers: usize, stop: &Stop) {
        self.executor.expect(programs, first, workers, stop);
    }

    fn lacks(&self, tool: &str) -> bool {
        self.executor.lacks(tool)
    }

    fn toolchain(&self) -> &Arc<Toolchain> {
        self.executor.toolchain()
    }

    fn sandbox(&self) -> io::Result<Vec<String>> {
        self.executor.sandbox()
    }

    fn sandbox_in_words(&self) -> io::Result<String> {
        self.executor.sandbox_in_words()
    }
}

impl Session for CachedSession {
    fn perform_some(&self, slice: &Slice) -> Result<Vec<Option<Performed>>, Failure> {
        let (mut all, mut unknown, mut tasks) = (Vec::new(), Vec::new(), Vec::new());
        for task in slice.tasks {
            let key = key_of(task)?;
            let known = self.look_up(&key);
            let is_failure = known.as_ref().is_some_and(|known| known.outcome.is_failure());
            if known.is_none() {
                unknown.push((all.len(), key));
                tasks.push(task.clone());
            }
            all.push(known);
            if is_failure && slice.ends_at_failure {
                break;
            }
        }
        if tasks.is_empty() {
            return Ok(all);
        }
        let fresh = self.session.perform_some(&Slice { tasks: &tasks, ..*slice })?;
        for ((index, key), performed) in unknown.into_iter().zip(fresh) {
            all[index] = performed;
            if let Some(performed) = all[index].as_mut().filter(|new| new.outcome.is_repeatable()) {
                self.store(key, performed);
            }
        }
        Ok(all)
    }

    fn identity(&self) -> serde_json::Value {
        self.session.identity()
    }

    fn language(&self) -> Option<&str> {
        self.session.language()
    }

    fn with_own_names(&self, text: String) -> String {
        self.session.with_own_names(text)
    }

    fn recall(&self, task: &OwnTask) -> Option<Outcome> {
        // Working out the key may read a large test.
        if self.known.lock().is_empty() {
            return None;
        }
        self.look_up(&key_of(task).ok()?).map(|performed| performed.outcome)
    }

    fn allowance(&self, backlog: Backlog) -> Allowance {
        self.session.allowance(backlog)
    }

    fn cancel(&self) {
        self.session.cancel();
    }
}

impl CachedSession {
    fn look_up(&self, key: &str) -> Option<Performed> {
        let Line { process, mut performed, bytes, .. } = self.known.lock().get(key)?.clone();
        if let Outcome::Ran(run) = &mut performed.outcome {
            run.is_reused = process != *THIS_PROCESS;
        } else if let Some(hash) = bytes {
            *performed.outcome.bytes_mut()? = self.toolchain.cache.bytes(&hash)?;
        }
        Some(performed)
    }

    /// The bytes of `performed` are taken out while it is copied, since they may be large.
    fn store(&self, task: String, performed: &mut Performed) {
        let cache = &self.toolchain.cache;
        let made = performed.outcome.bytes_mut().map(std::mem::take).unwrap_or_default();
        let bytes = (!made.is_empty()).then(|| cache.put_bytes(&made));
        let line = Line { task, process: *THIS_PROCESS, performed: performed.clone(), bytes };
        if let Some(place) = performed.outcome.bytes_mut() {
            *place = made;
        }
        self.log.append(cache, &line);
        self.known.lock().insert(line.task.clone(), line);
    }
}

fn key_of(task: &OwnTask) -> Result<String, Failure> {
    let json = serde_json::to_vec(&task.hashed()?).map_err(io::Error::from)?;
    Ok(blake3::hash(&json).to_hex()[..32].to_owned())
}
