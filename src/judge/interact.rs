//! Runs a solution and an interactor against each other, and blames the right one.

use std::io;
use std::thread;
use std::time::Duration;

use super::check::Decided;
use super::jury::Jury;
use super::run::{Cost, Pass, TestRun};
use crate::package::{Checker, Verdict};
use crate::protocol::{Callable, OUTPUT, Texts};
use crate::sandbox::{Ending, Finished, Limits, Scratch, Streams};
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
            return self.blame(pass, first, scratch);
        }
        let time = pass.limits.time + self.own_limits().time;
        let (pass, scratch) =
            (Pass { limits: Limits { time, ..pass.limits }, ..pass }, Scratch::new()?);
        self.blame(pass, self.converse(pass, interactor, &scratch)?, &scratch)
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
        let callable =
            Callable { command: &own, protocol: &*protocol, flags: &pass.test.test.checker_args };
        let answer = pass.test.answer.as_deref().unwrap_or_default();
        let interactor =
            callable.prepare(call, scratch, Texts { input: pass.input, output: b"", answer })?;
        built.link_files(scratch)?;
        let solution_scratch = Scratch::new()?;
        pass.copy_test_files(&solution_scratch)?;
        let solution = pass.command(&solution_scratch)?;

        let ((questions, asks), (replies, answers)) = (io::pipe()?, io::pipe()?);
        for pipe in [&questions, &replies] {
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, PIPE_SIZE);
        }
        let mut unread = replies.try_clone()?;
        let launcher = &self.toolchain.launcher;
        let (solution, interactor) = thread::scope(|scope| {
            let streams = Streams { stdin: Some(questions.into()), stdout: Some(answers.into()) };
            let interactor = scope.spawn(|| launcher.run(&interactor, scratch, streams));
            let streams = Streams { stdin: Some(replies.into()), stdout: Some(asks.into()) };
            let solution = launcher.run(&solution, &solution_scratch, streams);
            // An interactor that writes to a solution which has ended must neither die nor block.
            let _ = io::copy(&mut unread, &mut io::sink());
            (solution, interactor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (solution, interactor) = (solution?, interactor?);
        let ruling = callable.ruling(&interactor, scratch);
        let decided = Decided::by("interactor", &ruling, Some(interactor.ending));
        Ok(Interaction { solution, interactor, decided })
    }

    fn blame(
        &self,
        pass: Pass,
        interaction: Interaction,
        scratch: &Scratch,
    ) -> io::Result<TestRun> {
        let Interaction { solution, interactor, decided } = interaction;
        // A solution that has been told it is wrong often goes on to die of the closed pipe.
        let was_wrong_first =
            decided.verdict == Verdict::WrongAnswer && interactor.ended_at < solution.ended_at;
        let decided = match pass.failure(&solution) {
            _ if decided.verdict == Verdict::JuryError || was_wrong_first => decided,
            Some(failure) => failure,
            None if decided.verdict == Verdict::Accepted => {
                match self.output_to_check(pass, scratch) {
                    Some(output) => self.decide(pass.test, pass.input, &output, None)?,
                    None => decided,
                }
            }
            None => decided,
        };
        Ok(TestRun::new(decided, Some(Cost::of(&solution))))
    }

    /// What a testlib interactor has written for a checker, if there is anything to check it by.
    fn output_to_check(&self, pass: Pass, scratch: &Scratch) -> Option<Vec<u8>> {
        self.package.interactor.as_ref().filter(|it| it.protocol.checks_after_interaction())?;
        let output = scratch.read(OUTPUT, self.own_limits().output).unwrap_or_default();
        let has_program =
            self.configured.is_some() || matches!(self.package.checker, Checker::Program(_));
        (has_program || (pass.test.answer.is_some() && !output.is_empty())).then_some(output)
    }
}
