//! One package on its way through `verify`: what to build and run for it, and what was found.

use std::collections::{BTreeMap, HashSet};
use std::io;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::inspection;
use super::solutions::LabelledSolution;
use crate::judge::conclude::describe;
use crate::judge::jury::{Jury, Unready};
use crate::judge::record::{Judgement, ProblemRecord};
use crate::judge::schedule::{Runs, Schedule};
use crate::judge::{prepare, time_limit};
use crate::package::{Checker, Data, Finding, JurySolution, Verdict};
use crate::toolchain::Program;

pub(super) struct Verification {
    jury: Jury,
    /// Whether this shard checks the package's tests, validators and checker.
    is_inspected: bool,
    /// This shard's solutions by their index in the package, each with its runs once it has them.
    solutions: BTreeMap<usize, Option<Runs>>,
    findings: Vec<Finding>,
}

impl Verification {
    /// `wanted` is asked about the package's name and about each `package/solution`.
    pub(super) fn new(jury: Jury, wanted: impl Fn(&str) -> bool) -> Self {
        let package = &jury.package;
        let solutions = package.solutions.iter().enumerate();
        let solutions =
            solutions.filter(|(_, it)| wanted(&format!("{}/{}", package.name, it.name)));
        let solutions = solutions.map(|(index, _)| (index, None)).collect();
        Self { is_inspected: wanted(&package.name), solutions, findings: Vec::new(), jury }
    }

    /// The programs that the later steps will build.
    pub(super) fn programs(&self) -> Vec<Program> {
        let package = &self.jury.package;
        let checker = match &package.checker {
            Checker::Program(checker) => Some(checker),
            _ => None,
        };
        let generators = package.tests.iter().filter_map(|test| match &test.input {
            Data::Generated(generation) => Some(&generation.generator),
            _ => None,
        });
        let validators = package.validators.iter().chain(&package.answer_validators);
        let of_jury = (checker.into_iter().chain(&package.interactor).chain(&package.grader))
            .chain(generators)
            .chain(validators.filter(|_| self.is_inspected));
        let mut seen = HashSet::new();
        let of_jury = of_jury.filter(|it| seen.insert(&it.name)).map(|it| it.source.clone());
        let solutions = self.solutions.keys().map(|&index| &package.solutions[index].source);
        of_jury.chain(solutions.map(|source| self.jury.with_included(source))).collect()
    }

    /// Makes and inspects the tests, and infers the time limit if the package states none.
    pub(super) fn prepare(&mut self, schedule: Schedule) -> io::Result<()> {
        let jury = &mut self.jury;
        if schedule.stop.is_raised() {
            return Ok(());
        }
        jury.join(schedule);
        // No test is made for a jury whose checker does not compile.
        let _ = jury.ready();
        prepare::make_tests(jury, schedule)?;
        if self.is_inspected && !schedule.stop.is_raised() {
            self.findings = match jury.ready() {
                Ok(()) => inspection::inspect(jury, schedule)?,
                Err(_) => inspection::inspect_inputs(jury, schedule)?,
            };
        }
        let mut timed = time_limit::infer(jury, schedule)?;
        for (&index, runs) in &mut self.solutions {
            *runs = timed[index].take();
        }
        Ok(())
    }

    /// The solutions that have yet to run, each with the place for its runs.
    pub(super) fn due(
        &mut self,
    ) -> impl Iterator<Item = (LabelledSolution<'_>, &mut Option<Runs>)> {
        let jury = &self.jury;
        let due = self.solutions.iter_mut().filter(|(_, runs)| runs.is_none());
        due.map(move |(&index, runs)| (LabelledSolution::new(jury, index), runs))
    }

    /// Adds the package and its solutions to `judgement`. One without runs is unfinished.
    pub(super) fn conclude(self, judgement: &mut Judgement) -> io::Result<()> {
        let Self { jury, solutions, mut findings, .. } = self;
        let (mut skipped, mut blamed) = (Vec::new(), HashSet::new());
        for (index, runs) in solutions {
            let Some(runs) = runs else {
                judgement.unfinished += 1;
                continue;
            };
            judgement.machine_failed |= runs.machine_error.is_some();
            let labelled = LabelledSolution::new(&jury, index);
            let (record, found) = labelled.conclude(runs)?;
            skipped.extend((record.verdict == Verdict::Skipped).then_some(&labelled.solution.name));
            judgement.solutions.push(record);
            // Every solution may meet the same fault of a checker or a group, which is said once.
            let is_new =
                |it: &Finding| it.path == labelled.solution.path || blamed.insert(it.path.clone());
            findings.extend(found.into_iter().filter(is_new));
            findings.extend(oversize(&jury, labelled.solution));
        }

        let mut accepted = jury.package.solutions.iter().filter(|it| it.is_accepted()).peekable();
        let first = accepted.peek().copied().filter(|_| jury.unready().is_none());
        if let Some(first) = first.filter(|_| accepted.all(|it| skipped.contains(&&it.name))) {
            let message = "no accepted solution can be run on this machine";
            findings.push(Finding::error(&first.path, message));
            judgement.machine_failed = true;
        }
        judgement.machine_failed |=
            matches!(jury.unready(), Some(Unready::NotInstalled(_) | Unready::Machine(_)));
        let described = describe(&jury);
        let findings = [described.findings, findings].concat();
        judgement.problems.push(ProblemRecord { findings, ..described });
        Ok(())
    }
}

/// An error if `solution` is larger than the package allows.
fn oversize(jury: &Jury, solution: &JurySolution) -> Option<Finding> {
    let files = WalkDir::new(&solution.source.path).into_iter().flatten();
    let size =
        files.flat_map(|file| file.path().metadata()).filter(|it| it.is_file()).map(|it| it.len());
    let limit = jury.package.limits.code_bytes.filter(|&limit| size.sum::<u64>() > limit)?;
    let limit = ByteSize(limit).display().iec();
    Some(Finding::error(&solution.path, format!("is larger than the code limit of {limit}")))
}
