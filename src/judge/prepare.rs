//! Makes what a package leaves to be made: generated inputs, and the answers of a trusted solution.

use std::io;

use super::jury::{Jury, Loaded, Unready};
use super::schedule::Schedule;
use crate::package::{Data, Finding, JuryProgram, Test};
use crate::protocol::Protocol;
use crate::sandbox::Scratch;
use crate::testset::Source;
use crate::toolchain::Executable;

/// A trusted solution is often a brute force, so it gets this many times the time limit.
const PATIENCE: u32 = 10;

/// If something cannot be made, the jury is left [`Unready`].
pub(crate) fn complete(jury: &mut Jury, schedule: Schedule) -> io::Result<()> {
    let unsolved = (0..jury.package.tests.len())
        .filter(|&test| matches!(jury.package.tests[test].answer, Some(Data::Solved)));
    let unsolved: Vec<_> = unsolved.collect();
    let Some(main) = jury.package.main_solution.filter(|_| !unsolved.is_empty()) else {
        return Ok(());
    };
    let main = &jury.package.solutions[main];
    let program = JuryProgram {
        name: main.path.clone(),
        source: main.source.clone(),
        protocol: Protocol::Testlib,
    };
    let scratch = std::sync::Arc::new(Scratch::new()?);
    let solve = |solution: &Executable, test: &Test| -> io::Result<Result<Vec<u8>, String>> {
        let question = Test::clone(test);
        let mut question = question;
        question.answer = None;
        let loaded = match Loaded::read(&question) {
            Ok(it) => it,
            Err(why) => return Ok(Err(why)),
        };
        Ok(jury
            .output_of(solution, &loaded, jury.time_limit() * PATIENCE)?
            .map_err(|run| run.reason.unwrap_or_default()))
    };
    let solution = match jury.build(&program) {
        Ok(solution) => solution,
        Err(why) => return Ok(jury.give_up(why)),
    };
    let mut made = Vec::new();
    for &index in unsolved.iter().take_while(|_| !schedule.stop.is_raised()) {
        let test = &jury.package.tests[index];
        match solve(&solution, test)? {
            Ok(answer) => scratch.write(index.to_string(), &answer)?,
            Err(why) => {
                let finding =
                    Finding::error(program.name, format!("on the test {}, {why}", test.name));
                return Ok(jury.give_up(Unready::Faulty(finding)));
            }
        }
        made.push(index);
    }
    for index in made {
        jury.package.tests[index].answer =
            Some(Data::Stored(Source::file(scratch.path().join(index.to_string()))));
    }
    jury.scratch.push(scratch);
    Ok(())
}
