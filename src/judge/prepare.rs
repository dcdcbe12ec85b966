//! Makes what a package leaves to be made: generated inputs, the answers of a trusted solution,
//! and the time limit. What is made is cached by content.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::jury::{Jury, Loaded, Unready};
use super::made::{Made, cached};
use super::schedule::Schedule;
use super::time_limit;
use crate::package::{Data, Finding, Generation, Test};
use crate::sandbox::Scratch;
use crate::testset::Source;
use crate::text::printable;
use crate::toolchain::Executable;

/// A trusted solution is often a brute force, so it gets this many times the time limit.
const PATIENCE: u32 = 10;

/// If something cannot be made, the jury is left [`Unready`].
pub(crate) fn complete(jury: &mut Jury, schedule: Schedule) -> io::Result<()> {
    if let Some(lost) = jury.package.lost_test.clone() {
        jury.package.findings.retain(|finding| *finding != lost);
        jury.give_up(Unready::Faulty(lost));
    }
    jury.join(schedule);
    make_tests(jury, schedule)?;
    time_limit::infer(jury, schedule).map(drop)
}

/// The same as [`complete`], but for the answers, which a search makes only as it needs them.
pub(crate) fn complete_questions(jury: &mut Jury, schedule: Schedule) -> io::Result<()> {
    if jury.unready().is_none() {
        make_inputs(jury, schedule)?.unwrap_or_else(|why| jury.give_up(why));
    }
    time_limit::infer(jury, schedule).map(drop)
}

/// The same as [`complete`], but for the time limit.
pub(super) fn make_tests(jury: &mut Jury, schedule: Schedule) -> io::Result<()> {
    for make in [make_inputs, make_answers] {
        if jury.unready().is_none() && !schedule.stop.is_raised() {
            make(jury, schedule)?.unwrap_or_else(|why| jury.give_up(why));
        }
    }
    Ok(())
}

fn make_inputs(jury: &mut Jury, schedule: Schedule) -> io::Result<Result<(), Unready>> {
    let generation = |(index, test): (usize, &Test)| match &test.input {
        Data::Generated(generation) => Some((index, Arc::clone(generation))),
        _ => None,
    };
    let wanted: Vec<_> = jury.package.tests.iter().enumerate().filter_map(generation).collect();
    let programs = wanted.iter().map(|(_, it)| (&it.generator.name, &it.generator));
    let programs = programs.filter(|_| jury.remote.is_none());
    let programs: Vec<_> = programs.collect::<BTreeMap<_, _>>().into_values().collect();
    let built = schedule.each(&programs, |it| Ok(jury.build(it).map(|built| (&it.name, built))))?;
    let generators: BTreeMap<_, _> = match built.into_iter().collect() {
        Ok(generators) => generators,
        Err(why) => return Ok(Err(why)),
    };
    let made = make_all(jury, schedule, &wanted, |jury, test, generation| {
        if let Some(remote) = &jury.remote {
            return remote.generate(generation, test);
        }
        let built = &generators[&generation.generator.name];
        Ok(generate(jury, built, generation, &test.name, schedule.force)?.map_err(Unready::Faulty))
    })?;
    Ok(made.map(|made| {
        for (test, input) in made {
            jury.package.tests[test].input = input;
        }
    }))
}

fn make_answers(jury: &mut Jury, schedule: Schedule) -> io::Result<Result<(), Unready>> {
    let tests = jury.package.tests.iter().enumerate();
    let unsolved = tests.filter(|(_, test)| matches!(test.answer, Some(Data::Solved)));
    let wanted: Vec<_> = unsolved.map(|(index, _)| (index, ())).collect();
    let Some(main) = jury.package.main_solution.filter(|_| !wanted.is_empty()) else {
        return Ok(Ok(()));
    };
    let main = jury.package.solutions[main].clone();
    let built = OnceLock::new();
    let build = |jury: &Jury| {
        let built = jury.build_solution(&main.source).map_err(|why| Unready::of(&main.path, why));
        jury.ready().map_err(Unready::clone).and(built)
    };
    let made = make_all(jury, schedule, &wanted, |jury, test, ()| {
        if let Some(remote) = &jury.remote {
            return remote.answer(jury, &main, test);
        }
        Ok(match built.get_or_init(|| build(jury)) {
            Ok(it) => solve(jury, it, &main.path, test, schedule.force)?.map_err(Unready::Faulty),
            Err(why) => Err(why.clone()),
        })
    })?;
    Ok(made.map(|made| {
        for (test, answer) in made {
            jury.package.tests[test].answer = Some(answer);
        }
    }))
}

/// Makes a file for each test that is `wanted`, in a folder that lasts as long as the jury.
fn make_all<T: Sync>(
    jury: &mut Jury,
    schedule: Schedule,
    wanted: &[(usize, T)],
    make: impl Fn(&Jury, &Test, &T) -> Made<Unready> + Sync,
) -> io::Result<Result<Vec<(usize, Data)>, Unready>> {
    if wanted.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    let (scratch, fault) = (Arc::new(Scratch::new()?), OnceLock::new());
    jury.scratch.push(Arc::clone(&scratch));
    let made = schedule.each(wanted, |(test, recipe)| {
        // A program that hangs on one test would most likely hang on each.
        let made = match fault.get().cloned() {
            Some(fault) => Err(fault),
            None => make(jury, &jury.package.tests[*test], recipe)?,
        };
        let name = test.to_string();
        match made {
            Ok(bytes) => scratch.write(&name, &bytes)?,
            Err(why) => return Ok(Err(fault.get_or_init(|| why.clone()).clone())),
        }
        Ok(Ok((*test, Data::Stored(Source::file(scratch.path().join(name))))))
    })?;
    Ok(made.into_iter().collect())
}

pub(super) fn generate(
    jury: &Jury,
    built: &Executable,
    generation: &Generation,
    test: &str,
    force: bool,
) -> Made {
    let Generation { generator, args, file } = generation;
    let fault =
        |what: String| Finding::error(&generator.name, format!("to make {test}, it {what}"));
    let key = json!(["generated", built.id().to_hex().as_str(), args, file]);
    cached(&jury.toolchain.cache, &key, force, || {
        let scratch = Scratch::new()?;
        let finished = jury.run_own(built, args, b"", &scratch)?;
        let limits = jury.own_limits();
        if let Some((_, how)) = finished.ending.failure(limits) {
            return Ok(Err(fault([vec![how], finished.stderr_tail()].concat().join("\n"))));
        }
        let Some(file) = file else { return Ok(Ok(finished.stdout)) };
        // A generator of several tests names each by its number, with or without zeros before it.
        let read = |zeros| scratch.read(format!("{zeros}{file}"), limits.output).transpose();
        let missing = || fault(format!("wrote no file {}", printable(file.as_bytes())));
        Ok(["", "0", "00"].into_iter().find_map(read).transpose()?.ok_or_else(missing))
    })
}

pub(super) fn solve(
    jury: &Jury,
    solution: &Executable,
    path: &str,
    test: &Test,
    force: bool,
) -> Made {
    let fault = |why: String| Finding::error(path, format!("on the test {}, {why}", test.name));
    let question = Test { answer: None, ..test.clone() };
    let question = match Loaded::read(&question) {
        Ok(question) => question,
        Err(why) => return Ok(Err(fault(why.of_the_jury()?))),
    };
    let time = jury.time_limit().saturating_mul(PATIENCE);
    let [solution_id, test_id] = [solution.id(), question.fingerprint()].map(|it| it.to_string());
    let key = json!(["solved", solution_id, test_id, jury.conditions(time)]);
    cached(&jury.toolchain.cache, &key, force, || {
        let output = match jury.package.interactor {
            Some(_) => jury.interactors_output(solution, &question, time)?,
            None => jury.output_of(solution, &question, time)?,
        };
        Ok(output.map_err(|run| fault(run.reason.unwrap_or_default())))
    })
}
