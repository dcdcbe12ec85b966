//! Makes the files that a package leaves to be made: generated inputs, and the answers of a trusted
//! solution.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::executor::Session;
use super::harness::Harness;
use super::jury_fault::JuryFault;
use super::open_test::TestHandle;
use super::task::{Failure, Task};
use crate::package::{Data, Finding, Generation, Package, Test};
use crate::sandbox::{Blob, Scratch};
use crate::testset::Source;

/// A trusted solution is often a brute force, so it gets this many times the time limit.
const PATIENCE: u32 = 10;

pub(super) fn make_inputs(
    package: &mut Package,
    harness: &Harness,
    context: Context,
) -> Result<(), JuryFault> {
    let generation = |(index, test): (usize, &Test)| match &test.input {
        Data::Generated(generation) => Some((index, Arc::clone(generation))),
        _ => None,
    };
    let wanted: Vec<_> = package.tests.iter().enumerate().filter_map(generation).collect();
    let by_name =
        wanted.iter().map(|(_, generation)| (&generation.generator.name, &generation.generator));
    let generators: Vec<_> = by_name.collect::<BTreeMap<_, _>>().into_iter().collect();
    let built = context.each(&generators, |&(name, generator)| {
        let session = harness.tool(package, generator);
        session.map(|session| (name, session)).map_err(|failure| JuryFault::of(name, failure))
    })?;
    let sessions = BTreeMap::from_iter(built);
    let made = make_all(package, context, &wanted, |test, generation| {
        let Generation { generator, args, file } = &**generation;
        let task = Task::Call { args: args.clone(), stdin: &Blob::EMPTY, file: file.clone() };
        let made = sessions[&generator.name].make(&task);
        let fault =
            |how| Finding::error(&generator.name, format!("to make {}, it {how}", test.name));
        made.map_err(|failure| JuryFault::of(&generator.name, failure))?
            .map_err(|how| JuryFault::Faulty(fault(how)))
    })?;
    made.into_iter().for_each(|(test, input)| package.tests[test].input = input);
    Ok(())
}

pub(super) fn make_answers(
    package: &mut Package,
    harness: &Harness,
    context: Context,
) -> Result<(), JuryFault> {
    let tests = package.tests.iter().enumerate();
    let unsolved = tests.filter(|(_, test)| matches!(test.answer, Some(Data::Solved)));
    let wanted: Vec<_> = unsolved.map(|(index, _)| (index, ())).collect();
    let Some(main) = package.main_solution.filter(|_| !wanted.is_empty()) else { return Ok(()) };
    let (main, limit) = (package.solutions[main].clone(), package.limits.time());
    let blame = |failure| JuryFault::of(&main.path, failure);
    let session =
        context.with_cpu_slot(|| harness.solution(package, &main.source)).map_err(blame)?;
    let made = make_all(package, context, &wanted, |test, ()| {
        let fault = |why| Finding::error(&main.path, format!("on the test {}, {why}", test.name));
        trusted_answer(&*session, test, limit)
            .map_err(blame)?
            .map_err(|why| JuryFault::Faulty(fault(why)))
    })?;
    made.into_iter().for_each(|(test, answer)| package.tests[test].answer = Some(answer));
    Ok(())
}

/// What a trusted `solution` answers to `test`, whose time limit is `limit`, or how it has failed.
pub(crate) fn trusted_answer(
    solution: &(dyn Session + 'static),
    test: &Test,
    limit: Duration,
) -> Result<Result<Vec<u8>, String>, Failure> {
    let question = Test { answer: None, ..test.clone() };
    solution.make(&Task::Answer {
        test: &TestHandle::new(&question),
        time: limit.saturating_mul(PATIENCE),
    })
}

/// Makes a file for each test that is `wanted`, in a folder that lasts as long as the package.
fn make_all<T: Sync>(
    package: &mut Package,
    context: Context,
    wanted: &[(usize, T)],
    make: impl Fn(&Test, &T) -> Result<Vec<u8>, JuryFault> + Sync,
) -> Result<Vec<(usize, Data)>, JuryFault> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let folder = Arc::new(Scratch::new()?);
    package.folders.push(Arc::clone(&folder));
    context.each(wanted, |(test, recipe)| {
        let name = test.to_string();
        folder.write(&name, &make(&package.tests[*test], recipe)?)?;
        Ok((*test, Data::Stored(Source::file(folder.path().join(name)))))
    })
}
