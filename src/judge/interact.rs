//! Runs a solution and an interactor against each other, and blames the right one.

use std::io;
use std::time::Duration;
use std::{panic, thread};

use super::pass::Pass;
use super::test_run::{Cost, Decided};
use crate::checking::{FullMarks, JuryExecutable};
use crate::package::Verdict;
use crate::protocol::{Callable, Decision, Ruling, Texts};
use crate::sandbox::{Blob, Cancellation, Ending, Finished, Limits, Scratch, Streams};

/// An interactor that has computed for this long may be why its solution sat idle.
pub(super) const BUSY_INTERACTOR: Duration = Duration::from_millis(500);

/// Enough that a solution which writes much before it reads is not blocked at once.
const PIPE_SIZE: usize = 1 << 20;

/// How one interaction ended.
struct Interaction {
    solution: Finished,
    interactor: Finished,
    /// What the interactor says.
    ruling: Ruling,
}

/// The interactor runs in `scratch`, which is replaced if the interaction has to be repeated.
pub(super) fn interact(
    mut pass: Pass,
    interactor: &JuryExecutable,
    full_marks: FullMarks,
    scratch: &mut Scratch,
) -> io::Result<(Decided, Cost)> {
    let mut interaction = converse(pass, interactor, scratch)?;
    // A later pass could not be repeated, since the interactor has changed its folder.
    let deserves_longer = interaction.solution.ending == Ending::OverTime
        && interaction.interactor.usage.cpu_time > BUSY_INTERACTOR
        && !matches!(interaction.ruling.decision, Decision::JuryFailure(_))
        && pass.rules.passes == 1;
    if deserves_longer {
        pass.limits.time += pass.rules.jury_limits.time;
        *scratch = Scratch::new()?;
        interaction = converse(pass, interactor, scratch)?;
    }
    let cost = Cost::of(&interaction.solution);
    Ok((interaction.blame(pass, full_marks)?, cost))
}

fn converse(pass: Pass, interactor: &JuryExecutable, scratch: &Scratch) -> io::Result<Interaction> {
    let (protocol, limits) = (interactor.spec.protocol, pass.rules.jury_limits);
    let call = protocol.interactor_call();
    let call = call.ok_or_else(|| io::Error::other("this protocol has no interactors"))?;
    // It waits for the solution, and must outlast it.
    let own =
        interactor.executable.command(Limits { time: limits.time + pass.limits.time, ..limits });
    let own = if pass.rules.channels.is_interactor_unbuffered { own.unbuffered() } else { own };
    // Where a checker follows, the test's arguments are for that.
    let flags =
        if protocol.checks_after_interaction() { &[][..] } else { &pass.test.test.checker_args };
    let flags = &[&interactor.spec.flags, flags].concat();
    let callable = || Callable { command: &own, protocol: &*protocol, flags };
    let answer = pass.test.answer.as_ref().unwrap_or(&Blob::EMPTY);
    let command = callable().prepare(
        call,
        scratch,
        Texts { input: pass.input, output: &Blob::EMPTY, answer },
    )?;
    let solution_scratch = Scratch::new()?;
    let solution = pass.command_in(&solution_scratch)?;

    let ((questions, asks), (replies, answers)) = (io::pipe()?, io::pipe()?);
    for pipe in [&questions, &replies] {
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, PIPE_SIZE);
    }
    let dismissal = &Cancellation::new()?;
    // Whichever of the two writes after the other has ended must neither die nor block.
    let (mut unread_questions, mut unread_replies) = (questions.try_clone()?, replies.try_clone()?);
    let launcher = pass.launcher;
    thread::scope(|scope| {
        let streams = Streams { stdin: Some(questions.into()), stdout: Some(answers.into()) };
        let interactor = thread::Builder::new().spawn_scoped(scope, || {
            let ended = interactor.executable.run(launcher, &command, scratch, streams);
            let ended =
                ended.and_then(|finished| Ok((callable().ruling(&finished, scratch)?, finished)));
            // Nothing that the solution goes on to do can change any other ruling.
            let decision = ended.as_ref().ok().map(|(ruling, _)| &ruling.decision);
            if !matches!(decision, Some(Decision::Accepted | Decision::Partial)) {
                dismissal.raise();
            }
            let _ = io::copy(&mut unread_questions, &mut io::sink());
            ended
        })?;
        let streams = Streams { stdin: Some(replies.into()), stdout: Some(asks.into()) };
        let solution = launcher.run_until(
            &solution,
            &solution_scratch,
            streams,
            &[dismissal, pass.cancellation],
        );
        let _ = io::copy(&mut unread_replies, &mut io::sink());
        let (ruling, interactor) =
            interactor.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        Ok(Interaction { solution: solution?, interactor, ruling })
    })
}

impl Interaction {
    /// In this order: the interactor failed; it said "wrong" before the solution ended; the
    /// solution passed a limit or crashed; and last what the interactor says.
    fn blame(self, pass: Pass, full_marks: FullMarks) -> io::Result<Decided> {
        let Self { solution, interactor, ruling } = self;
        let has_failed = matches!(ruling.decision, Decision::JuryFailure(_));
        // An interactor has no answer of the jury's to be measured against.
        let decided = Decided::by("interactor", full_marks.apply(ruling, || Ok(None))?);
        // A solution that has been told it is wrong often goes on to die of its closed input.
        let was_wrong_first =
            decided.verdict == Verdict::WrongAnswer && interactor.ended_at < solution.ended_at;
        Ok(pass.failure(&solution).filter(|_| !has_failed && !was_wrong_first).unwrap_or(decided))
    }
}
