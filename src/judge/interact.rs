//! Runs a solution and an interactor against each other, and blames the right one.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::thread;
use std::time::Duration;

use super::jury::{Jury, Loaded};
use super::run::Pass;
use super::test_run::{Cost, Decided, TestRun};
use crate::package::{Checker, Verdict};
use crate::protocol::{Callable, OUTPUT, Texts};
use crate::sandbox::{Blob, Ending, Finished, Limits, Scratch, Streams};
use crate::toolchain::Executable;

/// An interactor that has computed for this long may be why its solution sat idle.
const BUSY_INTERACTOR: Duration = Duration::from_millis(500);

/// Enough that a solution which writes much before it reads is not blocked at once.
const PIPE_SIZE: usize = 1 << 20;

/// How one interaction ended.
struct Interaction {
    solution: Finished,
    interactor: Finished,
    /// What the interactor says.
    decided: Decided,
}

impl Jury {
    pub(super) fn interact(
        &self,
        pass: Pass,
        interactor: &Executable,
        scratch: &Scratch,
    ) -> io::Result<TestRun> {
        let first = self.converse(pass, interactor, scratch)?;
        // A later pass could not be repeated, since the interactor has changed its folder.
        let deserves_longer = first.solution.ending == Ending::OverTime
            && first.interactor.usage.cpu_time > BUSY_INTERACTOR
            && first.decided.verdict != Verdict::JuryError
            && self.package.passes == 1;
        if !deserves_longer {
            return self.decide_on(pass, first, scratch);
        }
        let time = pass.limits.time + self.own_limits().time;
        let (pass, scratch) =
            (Pass { limits: Limits { time, ..pass.limits }, ..pass }, Scratch::new()?);
        self.decide_on(pass, self.converse(pass, interactor, &scratch)?, &scratch)
    }

    /// What the interactor writes for the checker when it meets `solution`, as a trusted one.
    pub(super) fn interactors_output(
        &self,
        solution: &Executable,
        test: &Loaded,
        time: Duration,
    ) -> io::Result<Result<Vec<u8>, TestRun>> {
        let test = &test.as_opened();
        let pass = self.first_pass(solution, test, time);
        self.with_programs(Some(solution), |programs| {
            let built = programs.interactor.as_ref();
            let built = built.ok_or_else(|| io::Error::other("the jury has no interactor"))?;
            let scratch = Scratch::new()?;
            let decided = self.converse(pass, built, &scratch)?.blame(pass);
            Ok(match decided.verdict {
                Verdict::Accepted | Verdict::PartialCredit => Ok(self.written_in(&scratch)?),
                _ => Err(TestRun::new(decided, None)),
            })
        })
    }

    fn converse(
        &self,
        pass: Pass,
        built: &Executable,
        scratch: &Scratch,
    ) -> io::Result<Interaction> {
        let protocol = self.package.interactor.as_ref().map(|interactor| interactor.protocol);
        let (protocol, call) = protocol
            .and_then(|protocol| Some((protocol, protocol.interactor_call()?)))
            .ok_or_else(|| io::Error::other("this protocol has no interactors"))?;
        let mut own = self.own_command(built, &[]);
        // It waits for the solution, and must outlast it.
        own.limits.time += pass.limits.time;
        // Where a checker follows, the test's arguments are for that.
        let flags = if protocol.checks_after_interaction() {
            &[][..]
        } else {
            &pass.test.test.checker_args
        };
        let callable = || Callable { command: &own, protocol: &*protocol, flags };
        let answer = pass.test.answer.as_ref().unwrap_or(&Blob::EMPTY);
        let interactor = callable().prepare(
            call,
            scratch,
            Texts { input: pass.input, output: &Blob::EMPTY, answer },
        )?;
        built.link_files(scratch)?;
        let solution_scratch = Scratch::new()?;
        pass.copy_test_files(&solution_scratch)?;
        let solution = pass.command(&solution_scratch)?;

        let ((questions, asks), (replies, answers)) = (io::pipe()?, io::pipe()?);
        for pipe in [&questions, &replies] {
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, PIPE_SIZE);
        }
        let (dismissal, dismiss) = io::pipe()?;
        // Whichever of the two writes after the other has ended must neither die nor block.
        let (mut unread_questions, mut unread_replies) =
            (questions.try_clone()?, replies.try_clone()?);
        let launcher = &self.toolchain.launcher;
        let (solution, interactor) = thread::scope(|scope| {
            let streams = Streams { stdin: Some(questions.into()), stdout: Some(answers.into()) };
            let interactor = thread::Builder::new().spawn_scoped(scope, || {
                let ended = launcher.run(&interactor, scratch, streams).and_then(|finished| {
                    Ok((
                        Decided::by("interactor", &callable().ruling(&finished, scratch)?),
                        finished,
                    ))
                });
                // Nothing that the solution goes on to do can change the other verdicts.
                let verdict = ended.as_ref().ok().map(|(decided, _)| decided.verdict);
                if !matches!(verdict, Some(Verdict::Accepted | Verdict::PartialCredit)) {
                    let _ = (&dismiss).write_all(b"\n");
                }
                let _ = io::copy(&mut unread_questions, &mut io::sink());
                ended
            })?;
            let streams = Streams { stdin: Some(replies.into()), stdout: Some(asks.into()) };
            let solution =
                launcher.run_until(&solution, &solution_scratch, streams, Some(dismissal.as_fd()));
            let _ = io::copy(&mut unread_replies, &mut io::sink());
            let interactor =
                interactor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok::<_, io::Error>((solution?, interactor?))
        })?;
        let (decided, interactor) = interactor;
        Ok(Interaction { solution, interactor, decided })
    }

    fn decide_on(
        &self,
        pass: Pass,
        interaction: Interaction,
        scratch: &Scratch,
    ) -> io::Result<TestRun> {
        let cost = Cost::of(&interaction.solution);
        let decided = interaction.blame(pass);
        let is_checked_next = decided.verdict == Verdict::Accepted;
        let mut decided = self.with_share(pass.test, decided, || Ok(None))?;
        if is_checked_next && let Some(output) = self.output_to_check(pass, scratch)? {
            decided = self.decide(pass.test, pass.input, &output.into(), None)?;
        }
        Ok(TestRun::new(decided, Some(cost)))
    }

    fn written_in(&self, scratch: &Scratch) -> io::Result<Vec<u8>> {
        Ok(scratch.read(OUTPUT, self.own_limits().output)?.unwrap_or_default())
    }

    /// What a testlib interactor has written for a checker, if there is anything to check it by.
    fn output_to_check(&self, pass: Pass, scratch: &Scratch) -> io::Result<Option<Vec<u8>>> {
        if self
            .package
            .interactor
            .as_ref()
            .is_none_or(|interactor| !interactor.protocol.checks_after_interaction())
        {
            return Ok(None);
        }
        let output = self.written_in(scratch)?;
        let has_program = self.configured.is_some()
            || self.unchecked.is_some()
            || matches!(self.package.checker, Checker::Program(_));
        Ok((has_program || (pass.test.answer.is_some() && !output.is_empty())).then_some(output))
    }
}

impl Interaction {
    /// In this order: the interactor failed; it said "wrong" before the solution ended; the
    /// solution passed a limit or crashed; and last what the interactor says.
    fn blame(self, pass: Pass) -> Decided {
        // A solution that has been told it is wrong often goes on to die of the closed pipe.
        let Self { solution, interactor, decided } = self;
        let was_wrong_first =
            decided.verdict == Verdict::WrongAnswer && interactor.ended_at < solution.ended_at;
        match pass.failure(&solution) {
            Some(failure) if decided.verdict != Verdict::JuryError && !was_wrong_first => failure,
            _ => decided,
        }
    }
}
