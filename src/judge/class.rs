//! Judges what a class has handed in: any number of solutions, to any number of problems.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::Vacant;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::assign::Assignment;
use super::author::author;
use super::board::run_all;
use super::conclude::{Extent, conclude, describe};
use super::hand_ins::{self, HandIn, HandIns};
use super::jury::Jury;
use super::load::{Overrides, load_candidate};
use super::record::{Judgement, SolutionRecord};
use super::schedule::{Entry, Schedule};
use super::{Error, prepare};
use crate::config::Config;
use crate::package::{Checker, Data, Verdict};
use crate::testset;
use crate::text::{printable_path, shell_word};
use crate::toolchain::Toolchain;

/// A failing input of more bytes than this is too large to work through by hand.
const LARGE_TEST: u64 = 200;

/// What to judge.
pub(crate) struct Request {
    /// Source files, programs, and folders or archives of them.
    pub(crate) solutions: Vec<PathBuf>,
    pub(crate) problem: Option<String>,
    pub(crate) tests: Option<PathBuf>,
    pub(crate) overrides: Overrides,
    pub(crate) extent: Extent,
    /// The output folder, whose reports quote answers.
    pub(crate) out: PathBuf,
}

/// The solutions, each with its problem. Nothing has been run yet.
pub(crate) struct Class {
    toolchain: Arc<Toolchain>,
    hand_ins: HandIns,
    assignment: Assignment,
    /// By the index of their candidate.
    juries: BTreeMap<usize, Jury>,
    extent: Extent,
}

impl Class {
    pub(crate) fn gather(config: &Config, request: Request) -> Result<Self, Error> {
        let Request { solutions, problem, tests, overrides, extent, out } = request;
        let written =
            config.problems.values().flat_map(|table| table.package.iter().chain(&table.tests));
        let mut of_jury: Vec<_> = written.map(|path| config.base().join(path.as_ref())).collect();
        of_jury.extend(tests.iter().chain(overrides.programs()).chain([&out]).cloned());
        let of_jury: Vec<_> = of_jury.iter().flat_map(|path| testset::places(path)).collect();
        let toolchain = Arc::new(Toolchain::new(config, [&of_jury[..], &solutions].concat())?);

        let hand_ins = hand_ins::find(&toolchain, &solutions, &of_jury)?;
        if hand_ins.solutions.is_empty() {
            let skipped = hand_ins
                .skipped
                .iter()
                .take(10)
                .map(|it| format!("\n  {}: {}", it.name, it.reason));
            return Err(Error::Usage(format!("no solutions found{}", skipped.collect::<String>())));
        }
        let paths: Vec<_> = hand_ins.solutions.iter().map(|it| it.whole_path.as_path()).collect();
        let assignment = Assignment::new(config, problem.as_deref(), tests.as_deref(), &paths)?;
        let mut juries = BTreeMap::new();
        for index in paths.iter().filter_map(|path| assignment.of(path)) {
            if let Vacant(place) = juries.entry(index) {
                let jury =
                    load_candidate(&toolchain, config, &assignment.candidates[index], &overrides)?;
                place.insert(jury).require_usable_tests()?;
            }
        }
        if juries.is_empty() {
            return Err(Error::Usage(format!(
                "cannot tell which problem to judge\nhelp: {}",
                assignment.advice()
            )));
        }
        Ok(Self { toolchain, hand_ins, assignment, juries, extent })
    }

    /// The same on any machine that has the same solutions, tests and limits.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[self.extent as u8]);
        for HandIn { name, program, .. } in &self.hand_ins.solutions {
            hasher
                .update(name.as_os_str().as_encoded_bytes())
                .update(program.content_hash().as_bytes());
        }
        for jury in self.juries.values() {
            hasher.update(jury.portable_fingerprint().as_bytes());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// Judges the solutions whose names are `wanted`. After a stop, the others are `unfinished`.
    pub(crate) fn judge(
        mut self,
        wanted: impl Fn(&str) -> bool,
        schedule: Schedule,
    ) -> Result<Judgement, Error> {
        let start = Instant::now();
        let mut judgement = Judgement::new(schedule.own_sandbox(&self.toolchain)?);
        if schedule.force {
            self.toolchain.cache.forget();
        }
        for jury in self.juries.values_mut() {
            prepare::complete(jury, schedule)?;
            jury.try_protocol(schedule)?;
        }
        self.hand_ins.solutions.retain(|solution| wanted(&printable_path(&solution.name)));
        let programs = self.hand_ins.solutions.iter().map(|hand_in| &hand_in.program);
        self.toolchain.expect(programs, schedule.workers);

        let extent = self.extent;
        let entries = self.hand_ins.solutions.iter().filter_map(|hand_in| {
            let jury = &self.juries[&self.assignment.of(&hand_in.whole_path)?];
            let needed = Box::new(move |runs: &[_]| extent.needed(jury, runs));
            Some(Entry { jury, solution: &hand_in.program, time: jury.time_limit(), needed })
        });
        let mut all_runs = run_all(&entries.collect::<Vec<_>>(), schedule)?.into_iter();
        for hand_in in &self.hand_ins.solutions {
            let Some(index) = self.assignment.of(&hand_in.whole_path) else {
                judgement.solutions.push(self.unassigned(hand_in));
                continue;
            };
            let Some(runs) = all_runs.next().flatten() else {
                judgement.unfinished += 1;
                continue;
            };
            let jury = &self.juries[&index];
            judgement.machine_failed |= matches!(runs.not_run, Some((Verdict::Skipped, _)));
            let record = conclude(jury, runs, extent)?;
            judgement.solutions.push(SolutionRecord {
                name: printable_path(&hand_in.name),
                author: author(hand_in, |name| self.assignment.is_name_of(index, name)),
                notes: stress_advice(jury, hand_in, &record).into_iter().collect(),
                ..record
            });
        }
        judgement.problems = self.juries.values().map(describe).collect();
        judgement.skipped = std::mem::take(&mut self.hand_ins.skipped);
        judgement.stopped = judgement.unfinished > 0;
        judgement.set_workers(schedule.cluster.map(|pool| pool.records()));
        judgement.seconds = start.elapsed().as_secs_f64();
        Ok(judgement)
    }

    fn unassigned(&self, hand_in: &HandIn) -> SolutionRecord {
        SolutionRecord {
            name: printable_path(&hand_in.name),
            author: author(hand_in, |_| false),
            problem: None,
            language: self.toolchain.language_of(&hand_in.program),
            verdict: Verdict::Skipped,
            score: None,
            reason: Some(format!("its path names no problem\n{}", self.assignment.advice())),
            failing_test: None,
            origin: None.into(),
            expected: None,
            as_expected: None,
            notes: Vec::new(),
            groups: Vec::new(),
            tests: Vec::new(),
        }
    }
}

/// The command that makes a large failing test of a built-in problem small.
fn stress_advice(jury: &Jury, hand_in: &HandIn, record: &SolutionRecord) -> Option<String> {
    let Checker::BuiltIn(problem) = jury.package.checker else { return None };
    let is_its_own_fault = record.verdict != Verdict::JuryError;
    let failing =
        record.failing_test.as_ref().filter(|_| is_its_own_fault && hand_in.is_on_disk)?;
    let test = jury.package.tests.iter().find(|test| test.name == *failing)?;
    let (size, from) = match &test.input {
        Data::Bytes(bytes) => (bytes.len() as u64, Path::new(&*test.name)),
        Data::Stored(source) => (source.size(), source.path()?),
        _ => return None,
    };
    let word = |path: &Path| {
        // A program must not take it for a flag.
        let is_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        shell_word(Path::new(if is_like_a_flag { "." } else { "" }).join(path).as_os_str())
    };
    let (solution, problem, from) = (word(&hand_in.program.path), problem.name(), word(from));
    let mut command = format!("solverd stress {solution} --problem {problem} --from {from}");
    let limits = &jury.package.limits;
    command.extend(limits.time.map(|time| format!(" --time {}ms", time.as_millis())));
    command.extend(limits.memory_bytes.map(|bytes| format!(" --memory {}KiB", bytes >> 10)));
    (size > LARGE_TEST).then(|| format!("to get a small input that it fails on: {command}"))
}
