//! What a jury has workers do in its place. Each function gives what the work would give here.

use std::io;
use std::sync::{Arc, OnceLock};

use super::jury::{Jury, Loaded, Unready};
use super::made::Made;
use super::opened::{TestError, files_below};
use super::remote::{
    Errand, Failure, Needs, Outcome, Question, Remote, SentChecker, SentFile, SentJury,
    SentJuryProgram, SentTest, Shipment,
};
use super::schedule::Schedule;
use super::test_run::TestRun;
use crate::fault::is_machine_fault;
use crate::package::{Checker, Finding, Generation, JuryProgram, JurySolution, Test};
use crate::toolchain::{BuildError, pack};

impl Jury {
    /// From now on, all its programs and solutions run on the schedule's cluster, if it has one.
    pub(super) fn join(&mut self, schedule: Schedule) {
        let Some(pool) = schedule.cluster.filter(|_| self.unready().is_none()) else { return };
        let mut programs = Vec::new();
        match self.to_send(&mut programs) {
            Err(why) => self.give_up(why),
            Ok(jury) => {
                self.remote = Some(Remote {
                    pool: pool.clone(),
                    toolchain: self.toolchain.clone(),
                    stop: schedule.stop.clone(),
                    force: schedule.force,
                    jury,
                    programs,
                    tests: vec![OnceLock::new(); self.package.tests.len()],
                });
            }
        }
    }

    fn to_send(&self, programs: &mut Vec<Shipment>) -> Result<SentJury, Unready> {
        let mut ship = |it: &JuryProgram| {
            let shipment =
                Shipment::of(&self.toolchain, &it.name, &self.for_these_tests(&it.source));
            let shipment = shipment.map_err(|error| Unready::of(&it.name, error))?;
            programs.push(shipment.clone());
            Ok(SentJuryProgram { program: shipment.program, protocol: it.protocol })
        };
        let (package, own_limits) = (&self.package, self.own_limits());
        Ok(SentJury {
            checker: match &package.checker {
                _ if self.configured.is_some() => SentChecker::Senders,
                Checker::Tokens(tokens) => SentChecker::Tokens(tokens.clone()),
                Checker::BuiltIn(problem) => SentChecker::BuiltIn(problem.name().to_owned()),
                Checker::Program(checker) => SentChecker::Program(ship(checker)?),
            },
            interactor: package.interactor.as_ref().map(&mut ship).transpose()?,
            grader: package.grader.as_ref().map(&mut ship).transpose()?,
            passes: package.passes,
            full_points: package.full_points,
            input_file: package.input_file.clone(),
            output_file: package.output_file.clone(),
            memory_bytes: self.memory_limit(),
            output_bytes: self.solution_limits(self.time_limit()).output,
            checker_time: own_limits.time,
            checker_memory_bytes: own_limits.memory,
        })
    }
}

pub(super) fn sent_test(test: &Test) -> Result<SentTest, TestError> {
    // The worker cleans a loose test, so that the bytes that travel are those of its files.
    let as_stored = Test { is_loose: false, ..test.clone() };
    let loaded = Loaded::read(&as_stored)?;
    let answer = loaded.answer.as_ref().zip(test.answer.clone());
    let files =
        test.files.as_ref().map(|it| pack(files_below(it).collect::<io::Result<Vec<_>>>()?));
    let files = files.transpose().map_err(|why| {
        if is_machine_fault(&why) {
            why.into()
        } else {
            TestError::Jury(format!("the test's files: {why}"))
        }
    })?;
    Ok(SentTest {
        input: SentFile::holding(&loaded.input, test.input.clone()),
        answer: answer.map(|(bytes, data)| SentFile::holding(bytes, data)),
        files: files.as_deref().map(SentFile::of_bytes),
        is_loose: test.is_loose,
        tokens: test.tokens.clone(),
        checker_args: test.checker_args.clone(),
        args: test.args.clone(),
    })
}

impl Remote {
    /// The input that `generation` makes for `test`.
    pub(super) fn generate(&self, generation: &Generation, test: &Test) -> Made<Unready> {
        let Generation { generator: JuryProgram { name, source, .. }, args, file } = generation;
        let shipment = match Shipment::of(&self.toolchain, name, source) {
            Ok(shipment) => shipment,
            Err(error) => return Ok(Err(Unready::of(name, error))),
        };
        let errand = Errand::Generate {
            generator: shipment.program.clone(),
            args: args.clone(),
            file: file.clone(),
            name: test.name.to_string(),
        };
        made_by(name, self.send(&self.needs([&shipment]), errand))
    }

    /// The answer of a trusted `solution` to `test`.
    pub(super) fn answer(
        &self,
        jury: &Jury,
        solution: &JurySolution,
        test: &Test,
    ) -> Made<Unready> {
        let (path, name) = (&solution.path, test.name.to_string());
        let source = jury.with_included(&solution.source);
        let shipment = match Shipment::of(&self.toolchain, path, &source) {
            Ok(shipment) => shipment,
            Err(error) => return Ok(Err(Unready::of(path, error))),
        };
        let test = match sent_test(&Test { answer: None, ..test.clone() }) {
            Ok(test) => test,
            Err(why) => {
                let why = why.of_the_jury()?;
                let why = Finding::error(path, format!("on the test {name}, {why}"));
                return Ok(Err(Unready::Faulty(why)));
            }
        };
        let (solution, limit) = (shipment.program.clone(), jury.time_limit());
        let errand = Errand::Answer { solution, test, name, limit };
        made_by(path, self.send(&self.needs_to_judge(Some(&shipment)), errand))
    }

    /// What the grader prints, or what it did wrong.
    pub(super) fn grade(&self, args: &[String], text: &str) -> io::Result<Result<String, String>> {
        let errand = Errand::Grade { args: args.into(), text: SentFile::of_bytes(text.as_bytes()) };
        Ok(match self.send(&self.needs_to_judge(None), errand)? {
            (Outcome::Done, printed) => Ok(String::from_utf8_lossy(&printed).into_owned()),
            (Outcome::Objection(why), _) => Err(why),
            _ => Err("the jury's grader cannot be run".to_owned()),
        })
    }

    /// What the checker decides on an `output` that no solution wrote.
    pub(super) fn check(&self, test: &Test, output: &[u8]) -> io::Result<TestRun> {
        let test = sent_test(test).map_err(io::Error::other)?;
        let errand = Errand::Check { test, output: SentFile::of_bytes(output) };
        match self.send(&self.needs_to_judge(None), errand)? {
            (Outcome::Ran { run, .. }, _) => Ok(run),
            _ => Err(Failure::unfitting_reply().into()),
        }
    }
}

/// A package's validator, which some worker has built.
pub(super) struct SentValidator<'a> {
    remote: &'a Remote,
    validator: SentJuryProgram,
    needs: Arc<Needs>,
}

impl<'a> SentValidator<'a> {
    /// `is_grammar` says that it is no program, but a file that some tool reads.
    pub(super) fn build(
        remote: &'a Remote,
        JuryProgram { name, source, protocol, .. }: &JuryProgram,
        is_grammar: bool,
    ) -> Result<Self, BuildError> {
        let shipment = match is_grammar {
            true => Shipment::of_unknown_kind(name, source)?,
            false => Shipment::of(&remote.toolchain, name, source)?,
        };
        let needs = remote.needs([&shipment]);
        let validator = SentJuryProgram { program: shipment.program, protocol: *protocol };
        let built = Self { remote, validator, needs };
        match built.send(None) {
            Ok(Outcome::Rejected(why)) => Err(BuildError::Rejected(why)),
            Ok(_) => Ok(built),
            Err(Failure::Impossible(why)) => Err(BuildError::NotInstalled(why)),
            Err(other) => Err(BuildError::Machine(other.into())),
        }
    }

    /// Why it does not accept the answer of `test`, or its input if it has no answer.
    pub(super) fn objection(&self, test: &Test, args: &[String]) -> io::Result<Option<String>> {
        let test = sent_test(test).map_err(io::Error::other)?;
        match self.send(Some(Question { test, args: args.into() }))? {
            Outcome::Done => Ok(None),
            Outcome::Objection(why) => Ok(Some(why)),
            Outcome::Rejected(why) => {
                Ok(Some(format!("it does not compile on each worker\n{why}")))
            }
            _ => Err(Failure::unfitting_reply().into()),
        }
    }

    fn send(&self, question: Option<Question>) -> Result<Outcome, Failure> {
        let errand = Errand::Validate { validator: self.validator.clone(), question };
        Ok(self.remote.send(&self.needs, errand)?.0)
    }
}

/// The file that the jury's program at `path` was to make.
fn made_by(path: &str, sent: Result<(Outcome, Vec<u8>), Failure>) -> Made<Unready> {
    Ok(Err(match sent {
        Ok((Outcome::Done, bytes)) => return Ok(Ok(bytes)),
        Ok((Outcome::Rejected(why), _)) => Unready::of(path, BuildError::Rejected(why)),
        Ok((Outcome::JuryFault(finding), _)) => Unready::Faulty(finding),
        Ok(_) => return Err(Failure::unfitting_reply().into()),
        Err(Failure::Impossible(why)) => Unready::NotInstalled(Finding::error(path, why)),
        Err(Failure::Unreadable(why)) => Unready::Faulty(Finding::error(path, why)),
        Err(Failure::Machine(error)) => return Err(error),
    }))
}
