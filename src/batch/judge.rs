//! Takes one test from its bytes to its verdict, and solves it only if an earlier run has not.

use std::fs;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use super::naming::Placed;
use super::resume::{Memo, Memos};
use super::{Error, Options};
use crate::engine::{self, Engine};
use crate::job::{Cause, Comparison, Job, Outcome, Refusal, Setback, Solver, Stop};
use crate::report::attempt::Attempt;
use crate::report::set::{OutError, OutFolder, Staged, TestResult, Verdict};
use crate::testset::Source;
use crate::text::printable_path;

/// How long to wait before asking again for something that is away.
const PATIENCE: Duration = Duration::from_millis(250);

/// What all the workers share.
pub(super) struct Judge {
    pub(super) engine: Engine,
    pub(super) options: Options,
    pub(super) out: OutFolder,
    pub(super) memos: Memos,
    pub(super) stop: Stop,
}

/// A test whose verdict is in.
pub(super) struct Judged {
    pub(super) result: TestResult,
    /// A new answer, which awaits its name.
    pub(super) answer: Option<Staged>,
    /// What the next run should know, unless it knows already.
    pub(super) memo: Option<Memo>,
}

/// Why a test has no verdict.
pub(super) enum Halt {
    Stopped,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<OutError> for Halt {
    fn from(error: OutError) -> Self {
        Self::Failed(error.into())
    }
}

/// One test in the hands of a worker.
pub(super) struct Hearing<'a> {
    pub(super) judge: &'a Judge,
    pub(super) placed: &'a Placed,
    /// Told why, whenever the test has to wait.
    pub(super) waiting: &'a dyn Fn(String),
}

/// Our answer to a test, and the result so far.
struct Answered<'a> {
    result: TestResult,
    solver: &'a dyn Solver,
    answer: Vec<u8>,
}

impl<'a> Hearing<'a> {
    pub(super) fn run(&self) -> Result<Judged, Halt> {
        let Self { judge, placed, .. } = *self;
        if !placed.fits(judge.out.path()) {
            let refusal =
                Refusal::new(Cause::NameTooLong, "the name of its answer would be too long");
            let result = self.result(None, &Outcome::refused(refusal));
            return Ok(Judged { result, answer: None, memo: None });
        }
        let (input, expected) = match self.read() {
            Ok(files) => files,
            Err(refusal) => return self.reject(self.record(None, &Outcome::refused(refusal))?),
        };
        let job = Job {
            name: &placed.test.visible,
            bytes: &input,
            problem: judge.options.problem.as_deref(),
        };
        let hash = blake3::hash(&input);
        let expected_hash = expected.as_deref().map(hex_hash);

        let answered = match self.recall(&job, hash) {
            Some((Answered { result, .. }, memo))
                if memo.expected_hash == expected_hash
                    && memo.result.expected == result.expected
                    && result.verdict != Verdict::Failed =>
            {
                return Ok(Judged { result, answer: None, memo: None });
            }
            Some((answered, _)) => answered,
            None => {
                let outcome = self.patiently(|| judge.engine.run(&job, &judge.stop))?;
                let result = self.record(Some(hash), &outcome)?;
                match (outcome.result, self.solver(&result)) {
                    (Ok(answer), Some(solver)) => Answered { result, solver, answer },
                    _ => return self.reject(result),
                }
            }
        };

        let Answered { mut result, solver, answer } = answered;
        let compare = |expected| self.compare(solver, &input, &answer, expected);
        result.set_comparison(expected.as_deref().map(compare).transpose()?);
        let staged = (!result.reused).then(|| judge.out.stage(&placed.answer, &answer));
        let memo = Memo {
            result: result.clone(),
            conditions: self.conditions(solver),
            answer_hash: hex_hash(&answer),
            expected_hash,
        };
        Ok(Judged { result, answer: staged.transpose()?, memo: Some(memo) })
    }

    /// The input and the set's answer.
    fn read(&self) -> Result<(Vec<u8>, Option<Vec<u8>>), Refusal> {
        let (test, engine) = (&self.placed.test, &self.judge.engine);
        let input = read(&test.input, engine)?;
        let expected = test.answer.as_ref().map(|expected| {
            read(&expected.source, engine).map_err(|Refusal { cause, diagnostic }| {
                Refusal::new(
                    cause,
                    format!("its answer {}: {}", expected.name, diagnostic.message()),
                )
            })
        });
        Ok((input, expected.transpose()?))
    }

    /// The answer that an earlier run gave to this very job, if it still lies there untouched.
    fn recall(&self, job: &Job, hash: blake3::Hash) -> Option<(Answered<'a>, &'a Memo)> {
        let Self { judge, placed, .. } = *self;
        let memo = judge.memos.get(&placed.test.name).filter(|_| !judge.options.force)?;
        let solver = self.solver(&memo.result)?;
        let is_current = memo.result.blake3.as_deref() == Some(&hash.to_hex())
            && memo.conditions == self.conditions(solver)
            && placed.log.as_ref().is_none_or(|log| judge.out.path().join(log).is_file())
            && judge.engine.classify(job).is_ok_and(|it| it.choice.problem == solver.name());
        let answer = is_current.then(|| fs::read(judge.out.path().join(&placed.answer)).ok())??;
        let result = TestResult {
            reused: true,
            output: Some(printable_path(&placed.answer)),
            expected: self.expected_name(),
            ..memo.result.clone()
        };
        (hex_hash(&answer) == memo.answer_hash)
            .then_some((Answered { result, solver, answer }, memo))
    }

    fn compare(
        &self,
        solver: &dyn Solver,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
    ) -> Result<Comparison, Halt> {
        self.patiently(|| engine::compare(solver, input, ours, expected, &self.judge.stop))
    }

    /// Asks until whatever `work` relies on is there.
    fn patiently<T>(&self, work: impl Fn() -> Result<T, Setback>) -> Result<T, Halt> {
        loop {
            match work() {
                Ok(value) => return Ok(value),
                Err(Setback::Unavailable(reason)) => (self.waiting)(reason),
                Err(Setback::Stopped) => return Err(Halt::Stopped),
                Err(Setback::Machine(reason)) => {
                    let name = &self.placed.test.name;
                    return Err(Error::Machine(format!("cannot solve {name}: {reason}")).into());
                }
            }
            thread::sleep(PATIENCE);
            if self.judge.stop.is_raised() {
                return Err(Halt::Stopped);
            }
        }
    }

    /// Ends a test that has no answer. One from an earlier run must not pass for it.
    fn reject(&self, result: TestResult) -> Result<Judged, Halt> {
        self.judge.out.remove(&self.placed.answer)?;
        Ok(Judged { result, answer: None, memo: None })
    }

    /// Logs an attempt, if logs are wanted, and returns its result.
    fn record(&self, hash: Option<blake3::Hash>, outcome: &Outcome) -> Result<TestResult, Error> {
        let Placed { test, log, .. } = self.placed;
        if let Some(log) = log {
            let (time, size) = (Timestamp::now(), test.input.size());
            let attempt = Attempt { time, file: &test.name, size, hash, outcome };
            self.judge.out.append(log, &attempt.to_string())?;
        }
        Ok(self.result(hash, outcome))
    }

    fn result(&self, hash: Option<blake3::Hash>, outcome: &Outcome) -> TestResult {
        let Placed { test, answer, .. } = self.placed;
        TestResult {
            output: outcome.result.is_ok().then(|| printable_path(answer)),
            expected: self.expected_name(),
            ..TestResult::new(&test.name, test.input.size(), hash, outcome)
        }
    }

    fn expected_name(&self) -> Option<String> {
        self.placed.test.answer.as_ref().map(|expected| expected.name.clone())
    }

    fn solver(&self, result: &TestResult) -> Option<&'a dyn Solver> {
        self.judge.engine.solver(result.problem.as_deref()?).ok()
    }

    fn conditions(&self, solver: &dyn Solver) -> String {
        format!("{}, within {:?}", solver.version(), self.judge.options.limits.time)
    }
}

fn read(source: &Source, engine: &Engine) -> Result<Vec<u8>, Refusal> {
    engine.admit(source.size())?;
    source.read(u64::MAX).map_err(|error| Refusal::new(Cause::Malformed, error.to_string()))
}

fn hex_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
