//! Remembers how an executable did on each test, in the cache.
//!
//! All that decides a result is in one of two keys. The file is named by the executable, the checker
//! and the limits, and has a line of JSON for each test, under the hash of that test's content. So
//! equal tests are run once, and a torn or unknown line costs one run.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::jury::Jury;
use super::opened::Opened;
use super::test_run::{Decided, THIS_PROCESS, TestRun};
use crate::fault::{is_machine_fault, retry_alone};
use crate::package::{Checker, JuryProgram, Verdict};
use crate::sync::lock;
use crate::toolchain::{Executable, Lines};

/// It changes with the format of a line, and with any rule by which a verdict is reached.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    test: String,
    process: u64,
    run: TestRun,
}

/// The results of one executable on one jury's tests, with one time limit.
pub(super) struct Results<'a> {
    jury: &'a Jury,
    solution: Executable,
    time: Duration,
    lines: Lines<'a>,
    known: Mutex<HashMap<String, TestRun>>,
}

impl<'a> Results<'a> {
    /// With `force`, what earlier commands have found is not used.
    pub(super) fn open(jury: &'a Jury, solution: Executable, time: Duration, force: bool) -> Self {
        let key = json!([solution.id().to_hex().as_str(), jury.conditions(time)]).to_string();
        let lines = Lines::open(&jury.toolchain.cache, blake3::hash(key.as_bytes()));
        let known = lines
            .read::<Line>()
            .map(|line| {
                (line.test, TestRun { is_reused: line.process != *THIS_PROCESS, ..line.run })
            })
            .filter(|(_, run)| !(force && run.is_reused));
        let known = Mutex::new(known.collect());
        Self { jury, solution, time, lines, known }
    }

    /// The result on the test with this index, if it is known.
    pub(super) fn recall(&self, index: usize) -> Option<TestRun> {
        if self.known().is_empty() {
            return None;
        }
        let read = || Opened::open(&self.jury.package.tests[index]).ok()?.fingerprint().ok();
        let remembered = &self.jury.fingerprints[index];
        let key = remembered.get().copied().or_else(read)?;
        self.known().get(remembered.get_or_init(|| key).to_hex().as_str()).cloned()
    }

    /// The result on the test with this index, which is run unless it is known.
    pub(super) fn on(&self, index: usize) -> io::Result<TestRun> {
        let jury_error = |why| Ok(TestRun::new(Decided::jury_error(why), None));
        let recall = |key: blake3::Hash| self.known().get(key.to_hex().as_str()).cloned();
        let remembered = &self.jury.fingerprints[index];
        if let Some(run) = remembered.get().copied().and_then(recall) {
            return Ok(run);
        }
        let test = match retry_alone(|| Opened::open(&self.jury.package.tests[index])) {
            Ok(test) => test,
            Err(why) => return jury_error(why.of_the_jury()?),
        };
        // The key is that of the bytes that are run, even if the file has changed meanwhile.
        let (stamps, key) = match (test.stamps(), test.fingerprint()) {
            (stamps, Ok(key)) => (stamps, key),
            (_, Err(error)) if is_machine_fault(&error) => return Err(error),
            (_, Err(why)) => return jury_error(format!("the test cannot be read: {why}")),
        };
        let _ = remembered.set(key);
        if let Some(run) = recall(key) {
            return Ok(run);
        }
        let run = self.jury.run_opened(&self.solution, &test, self.time);
        if test.stamps() != stamps {
            return jury_error("the test changed while it was in use".to_owned());
        }
        let run = run?;
        if run.verdict != Verdict::JuryError && !run.is_flaky {
            self.store(Line {
                test: key.to_hex().to_string(),
                process: *THIS_PROCESS,
                run: run.clone(),
            });
        }
        Ok(run)
    }

    fn store(&self, line: Line) {
        self.lines.append(&line);
        self.known().insert(line.test, line.run);
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, TestRun>> {
        lock(&self.known)
    }
}

impl Jury {
    /// All that decides a result, apart from the solution and the test. The jury must be ready.
    pub(crate) fn conditions(&self, time: Duration) -> serde_json::Value {
        let (package, programs) = (&self.package, self.programs().ok());
        let program = |program: &JuryProgram, built: Option<&Executable>| {
            json!([
                program.protocol.stored_name(),
                built.map(|built| built.id().to_hex().to_string())
            ])
        };
        let checker = match (&self.configured, &package.checker) {
            (Some(checker), _) => json!({"configured": checker.id().to_string()}),
            (_, Checker::Tokens(tokens)) => json!({"tokens": tokens.fingerprint()}),
            (_, Checker::BuiltIn(problem)) => json!({"built_in": problem.name()}),
            (_, Checker::Program(checker)) => {
                program(checker, programs.and_then(|it| it.checker.as_ref()))
            }
        };
        let built_interactor = programs.and_then(|programs| programs.interactor.as_ref());
        json!({
            "version": [VERSION.to_string(), env!("CARGO_PKG_VERSION")],
            "checker": checker,
            "interactor": package.interactor.as_ref().map(|it| program(it, built_interactor)),
            "passes": package.passes,
            "full_points": package.full_points,
            "files": [package.input_file, package.output_file],
            "time": time,
            "memory": self.memory_limit(),
            "output": self.solution_limits(time).output,
            "jury_time": self.own_limits().time,
            "jury_memory": self.own_limits().memory,
            "is_confined": self.toolchain.is_confining(),
        })
    }
}
