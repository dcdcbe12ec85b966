//! Runs a solution on a test on this machine, and decides its verdict.

use std::io;
use std::sync::Arc;

use super::code_page::Conversion;
use super::difference::FirstDifference;
use super::interact::interact;
use super::manage::{Management, manage};
use super::open_test::OpenTest;
use super::pass::{Pass, idle_limit};
use super::task::{Failure, Outcome, Rules};
use super::test_run::{Cost, Decided, TestRun, excerpt_of};
use crate::checking::{Assessment, Checker, FullMarks, JuryExecutable, Question};
use crate::package::{JuryProgram, Managed, RunLimits, Verdict, Wiring};
use crate::protocol::{NEXT_PASS, OUTPUT};
use crate::sandbox::{Blob, Cancellation, Finished, Limits, Scratch};
use crate::toolchain::{Executable, Revision, Toolchain};

/// A run may go on for this many times its limit, which shows whether it was a close call.
const GRACE: f64 = 1.2;

/// How often a close call is run, at most. The fastest run counts.
const TRIES: usize = 3;

/// The rules of a package, with its checker and its interactor built.
pub(super) struct Referee {
    toolchain: Arc<Toolchain>,
    rules: Rules,
    checker: Option<Checker>,
    further_checkers: Vec<Checker>,
    interactor: Option<JuryExecutable>,
    /// Those of the checker and the interactor when they were built.
    revisions: Vec<Revision>,
}

/// A solution that is built.
pub(super) struct Solution {
    pub(super) executable: Executable,
    /// Whether both its source and some test are in a legacy code page.
    pub(super) has_legacy_tests: bool,
    pub(super) cancellation: Cancellation,
}

/// A run, with its output if that is still to be checked. A cluster's worker leaves this to a sender
/// whose checker is a command of its config.
type RunAndOutput = (TestRun, Option<Vec<u8>>);

impl Referee {
    pub(super) fn build(rules: &Rules, toolchain: &Arc<Toolchain>) -> Result<Self, Failure> {
        let build = |program: &JuryProgram| {
            JuryExecutable::build(program, toolchain, rules.jury_limits)
                .map_err(|error| Failure::from(error).of_jury(&program.name))
        };
        let checker = rules.checker.as_ref().map(|checker| {
            let name = checker.program().map_or("", |program| &program.name);
            Checker::build(checker, toolchain, rules.jury_limits)
                .map_err(|error| Failure::from(error).of_jury(name))
        });
        let referee = Self {
            revisions: Vec::new(),
            checker: checker.transpose()?,
            further_checkers: rules
                .further_checkers
                .iter()
                .map(|it| build(it).map(Checker::from))
                .collect::<Result<_, _>>()?,
            interactor: rules.interactor.as_ref().map(build).transpose()?,
            rules: rules.clone(),
            toolchain: Arc::clone(toolchain),
        };
        Ok(Self { revisions: referee.revisions().collect(), ..referee })
    }

    /// A checker of the config runs where its owner keeps it, so it can be edited during a run.
    pub(super) fn has_changed(&self) -> bool {
        self.revisions().ne(self.revisions.iter().copied())
    }

    fn revisions(&self) -> impl Iterator<Item = Revision> {
        self.programs().map(|program| program.executable.revision())
    }

    /// All of it that decides a result.
    pub(super) fn identity(&self) -> serde_json::Value {
        let mut built = self.programs().map(|program| program.id().to_string());
        serde_json::json!(self.rules.map(|_| built.next().ok_or(())).ok())
    }

    /// Runs `solution` on `test`.
    pub(super) fn run(
        &self,
        solution: &Solution,
        test: &OpenTest,
        limits: RunLimits,
    ) -> io::Result<Outcome> {
        let conversion =
            Conversion::between(&solution.executable, solution.has_legacy_tests, test)?;
        let first = Pass { grace: GRACE, ..self.first_pass(solution, test, limits) };
        let run =
            || self.with_intact(Some(solution), || self.run_passes(first, conversion.as_ref()));
        let (mut fastest, time) = (run()?, limits.time);
        for _ in 1..TRIES {
            if time < fastest.0.cpu_time() && fastest.0.cpu_time() <= time.mul_f64(GRACE) {
                fastest = std::cmp::min_by_key(fastest, run()?, |(run, _)| run.cpu_time());
            }
        }
        Ok(match fastest {
            (run, None) => Outcome::Ran(run),
            (run, Some(output)) => Outcome::Unchecked(run, output),
        })
    }

    /// Runs a trusted `solution` only for what it writes, or for what the interactor writes of it.
    pub(crate) fn answer(
        &self,
        solution: &Solution,
        test: &OpenTest,
        limits: RunLimits,
    ) -> io::Result<Outcome> {
        let conversion =
            Conversion::between(&solution.executable, solution.has_legacy_tests, test)?;
        let pass = self.first_pass(solution, test, limits);
        let made = self.with_intact(Some(solution), || {
            let Some(interactor) = &self.interactor else {
                let (finished, output, converted) = run_converted(pass, conversion.as_ref())?;
                let output = converted.unwrap_or(output);
                return pass
                    .failure(&finished)
                    .map_or_else(|| output.into_vec().map(Ok), |failure| Ok(Err(failure)));
            };
            if let Wiring::Managed(managed) = self.rules.wiring {
                let Management { decided, output, .. } = manage(pass, managed, interactor)?;
                return Ok(if decided.score.is_some() || output.is_some() {
                    Ok(output.unwrap_or_default())
                } else {
                    Err(decided)
                });
            }
            let passes = if interactor.spec.protocol.checks_after_interaction() {
                self.rules.passes
            } else {
                1
            };
            let mut written = None::<Blob>;
            for _ in 0..passes {
                let (pass, mut scratch) = (
                    Pass { input: written.as_ref().unwrap_or(pass.input), ..pass },
                    Scratch::new()?,
                );
                let (decided, _) = interact(pass, interactor, FullMarks::Unscaled, &mut scratch)?;
                if !matches!(decided.verdict, Verdict::Accepted | Verdict::PartialCredit) {
                    return Ok(Err(decided));
                }
                written = Some(self.written_in(&scratch)?.into());
            }
            written.unwrap_or(Blob::EMPTY).into_vec().map(Ok)
        })?;
        let refused = |failure: Decided| Outcome::Refused {
            why: failure.reason.unwrap_or_default(),
            is_flaky: true,
        };
        Ok(made.map_or_else(refused, Outcome::Done))
    }

    /// Decides on an `output` that no solution has to run for.
    pub(super) fn check(&self, test: &OpenTest, output: &Blob) -> io::Result<Outcome> {
        let (run, _) = self.with_intact(None, || self.decide(test, &test.input, output, None))?;
        Ok(Outcome::Ran(run))
    }

    fn first_pass<'a>(
        &'a self,
        solution: &'a Solution,
        test: &'a OpenTest<'a>,
        limits: RunLimits,
    ) -> Pass<'a> {
        let Self { rules, toolchain, .. } = self;
        let limits = Limits {
            time: idle_limit(limits.time),
            cpu_time: Some(limits.time),
            memory: limits.memory_bytes,
            output: rules.output_bytes,
        };
        Pass {
            launcher: &toolchain.launcher,
            rules,
            solution: &solution.executable,
            cancellation: &solution.cancellation,
            test,
            input: &test.input,
            limits,
            grace: 1.0,
        }
    }

    fn run_passes(&self, first: Pass, conversion: Option<&Conversion>) -> io::Result<RunAndOutput> {
        if let (Wiring::Managed(managed), Some(manager)) = (&self.rules.wiring, &self.interactor) {
            return self.manage_and_check(first, *managed, manager);
        }
        // The jury's program keeps its folder from pass to pass, and the solution does not.
        let mut scratch = self.programs().next().map(|_| Scratch::new()).transpose()?;
        let (mut next_input, mut cost) = (None::<Blob>, Cost::default());
        let jury_error = |why, cost| Ok((TestRun::new(Decided::jury_error(why), Some(cost)), None));
        for number in 1..=self.rules.passes {
            let pass = Pass { input: next_input.as_ref().unwrap_or(first.input), ..first };
            // What a testlib interactor writes is the input of the next pass, or else the output.
            let goes_on = number < self.rules.passes
                && self
                    .interactor
                    .as_ref()
                    .is_some_and(|it| it.spec.protocol.checks_after_interaction());
            let (mut run, unchecked) = match (&self.interactor, &mut scratch) {
                (Some(interactor), Some(scratch)) => {
                    self.interact_and_check(pass, interactor, scratch, goes_on)?
                }
                (_, scratch) => self.run_and_check(pass, conversion, scratch.as_ref())?,
            };
            cost = cost.max(run.cost.unwrap_or_default());
            run.cost = Some(cost);
            let scratch = scratch.as_ref().filter(|_| self.rules.passes > 1);
            let file = if goes_on && run.verdict == Verdict::Accepted { OUTPUT } else { NEXT_PASS };
            let taken = scratch.map(|scratch| scratch.take(file, self.rules.jury_limits.output));
            next_input = taken.transpose()?.flatten().map(Blob::from);
            match (&next_input, run.verdict) {
                (Some(_), Verdict::Accepted) => {}
                (Some(_), Verdict::WrongAnswer) => {
                    let why = "the checker rejected the output, but asked for another pass";
                    return jury_error(why.to_owned(), cost);
                }
                _ => return Ok((run, unchecked)),
            }
        }
        jury_error(format!("the checker asked for more than {} passes", self.rules.passes), cost)
    }

    fn run_and_check(
        &self,
        pass: Pass,
        conversion: Option<&Conversion>,
        scratch: Option<&Scratch>,
    ) -> io::Result<RunAndOutput> {
        let (finished, output, converted) = run_converted(pass, conversion)?;
        let (run, unchecked) = match pass.failure(&finished) {
            Some(failure) => (TestRun::new(failure, None), None),
            None => {
                self.decide(pass.test, pass.input, converted.as_ref().unwrap_or(&output), scratch)?
            }
        };
        Ok((
            TestRun { cost: Some(Cost::of(&finished)), output: Some(excerpt_of(&output)), ..run },
            unchecked,
        ))
    }

    fn manage_and_check(
        &self,
        pass: Pass,
        managed: Managed,
        manager: &JuryExecutable,
    ) -> io::Result<RunAndOutput> {
        let Management { decided, cost, output } = manage(pass, managed, manager)?;
        let (run, unchecked) = match output {
            Some(output) => self.decide(pass.test, pass.input, &output.into(), None)?,
            None => (TestRun { is_interactors: true, ..TestRun::new(decided, None) }, None),
        };
        Ok((TestRun { cost: Some(cost), ..run }, unchecked))
    }

    /// A testlib interactor that accepts leaves an output, which is checked if there is anything to
    /// check it by, and unless another pass `goes_on` from it.
    fn interact_and_check(
        &self,
        pass: Pass,
        interactor: &JuryExecutable,
        scratch: &mut Scratch,
        goes_on: bool,
    ) -> io::Result<RunAndOutput> {
        let (decided, cost) = interact(pass, interactor, self.rules.full_marks, scratch)?;
        // An interactor that gives points has had the last word.
        if decided.verdict == Verdict::Accepted
            && decided.score.is_none()
            && !goes_on
            && interactor.spec.protocol.checks_after_interaction()
        {
            let output = self.written_in(scratch)?;
            let has_program =
                self.checker.as_ref().is_none_or(|checker| checker.program().is_some());
            if has_program || (pass.test.answer.is_some() && !output.is_empty()) {
                let (run, unchecked) =
                    self.decide(pass.test, &pass.test.input, &output.into(), None)?;
                return Ok((TestRun { cost: Some(cost), ..run }, unchecked));
            }
        }
        Ok((TestRun { is_interactors: true, ..TestRun::new(decided, Some(cost)) }, None))
    }

    /// A checker that is a program runs in `scratch`, or else in a new folder.
    fn decide(
        &self,
        test: &OpenTest,
        input: &Blob,
        output: &Blob,
        scratch: Option<&Scratch>,
    ) -> io::Result<RunAndOutput> {
        let Some(checker) = &self.checker else {
            return Ok((TestRun::new(Decided::ACCEPTED, None), Some(output.whole()?.into_owned())));
        };
        let question = Question {
            tokens: test.test.tokens.as_ref(),
            args: &test.test.checker_args,
            full_marks: self.rules.full_marks,
            scratch,
            ..Question::new(input, output, test.answer.as_ref())
        };
        let assessment = checker.check(question)?;
        let difference = match (&assessment, &test.answer) {
            (Assessment::Differs(difference), Some(answer)) => {
                Some(FirstDifference::at(difference.token, output, answer)?.into())
            }
            _ => None,
        };
        let mut decided = Decided::by("checker", assessment);
        for further in &self.further_checkers {
            if decided.verdict == Verdict::Accepted {
                let next =
                    Decided::by("checker", further.check(Question { scratch: None, ..question })?);
                decided = Decided { score: next.score.or(decided.score), ..next };
            }
        }
        Ok((TestRun { difference, ..TestRun::new(decided, None) }, None))
    }

    /// What the interactor has written for the checker.
    fn written_in(&self, scratch: &Scratch) -> io::Result<Vec<u8>> {
        Ok(scratch.read(OUTPUT, self.rules.jury_limits.output)?.unwrap_or_default())
    }

    /// The checker, if it is a program, and the interactor.
    fn programs(&self) -> impl Iterator<Item = &JuryExecutable> {
        self.checker
            .iter()
            .chain(&self.further_checkers)
            .filter_map(Checker::program)
            .chain(&self.interactor)
    }

    fn with_intact<T>(
        &self,
        solution: Option<&Solution>,
        work: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        let own = self.programs().map(|program| &program.executable);
        let all: Vec<_> = own.chain(solution.map(|solution| &solution.executable)).collect();
        self.toolchain.with_intact(&all, work)
    }
}

/// Runs `pass`. Returns its output as it was written, and in the test's code page if that differs.
fn run_converted(
    pass: Pass,
    conversion: Option<&Conversion>,
) -> io::Result<(Finished, Blob<'static>, Option<Blob<'static>>)> {
    let Some(conversion) = conversion else {
        return pass.run_alone().map(|(finished, output)| (finished, output, None));
    };
    let input = conversion.input(pass.input)?;
    let (finished, output) =
        Pass { input: input.as_ref().unwrap_or(pass.input), ..pass }.run_alone()?;
    let converted = conversion.output(&output)?;
    Ok((finished, output, converted))
}
