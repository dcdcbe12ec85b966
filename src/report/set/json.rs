//! The report on a test set, as the JSON that programs read.
//!
//! Field names are promised for ever. A new field may be added; any other change needs a new
//! [`VERSION`].

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::result::{TestResult, Verdict};
use crate::testset::{Leftovers, ShardRecord, Skipped};

const VERSION: u32 = 1;

const LOST_ANSWERS: &str = "the run fails, since files that look like answers found no test while \
                            tests have no answer; --inputs and --answers say how they pair";

/// The fields that have a default are missing from the reports of the first release.
#[derive(Serialize, Deserialize)]
pub(crate) struct SetReport {
    version: u32,
    pub(super) summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) shard: Option<ShardRecord>,
    /// The names of the folders, archives and files that were given.
    #[serde(default)]
    pub(super) sets: Vec<String>,
    time: Option<Timestamp>,
    /// How many of our answers were held against the set's, or given to a checker.
    #[serde(default)]
    pub(super) compared: usize,
    #[serde(default)]
    pub(super) patterns: Vec<String>,
    #[serde(default)]
    pub(super) warnings: Vec<String>,
    /// Whether the exit code is not 0, for another reason than a stop.
    #[serde(default)]
    fails: bool,
    /// The answers that were written into the set, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) written: Option<Vec<String>>,
    pub(super) problems: Vec<ProblemUse>,
    pub(super) tests: Vec<TestResult>,
    /// Groups of tests whose inputs are the same bytes.
    pub(super) duplicates: Vec<Vec<String>>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) answers_without_input: Vec<String>,
}

/// No field may be added here: the first release's `merge` would take it for a verdict.
#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) tests: usize,
    /// Every verdict, also those that no test got.
    #[serde(flatten)]
    pub(super) verdicts: BTreeMap<Verdict, usize>,
    pub(super) reused: usize,
    /// Tests that were never reached because the run was stopped. They are counted nowhere else.
    pub(super) unfinished: usize,
    pub(super) seconds: f64,
}

/// The facts that a report is made from.
pub(crate) struct Run {
    /// In natural order.
    pub(crate) tests: Vec<TestResult>,
    pub(crate) unfinished: usize,
    pub(crate) seconds: f64,
    /// Those that no test belongs to are left out of the report.
    pub(crate) problems: Vec<ProblemUse>,
    pub(crate) shard: Option<ShardRecord>,
    pub(crate) about: About,
}

/// What a report says about the set as a whole.
#[derive(Default)]
pub(crate) struct About {
    pub(crate) sets: Vec<String>,
    pub(crate) patterns: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) leftovers: Leftovers,
    /// Whether answers found no test while tests found no answer.
    pub(crate) has_lost_answers: bool,
    /// Whether one of the warnings fails the run.
    pub(crate) has_other_failure: bool,
    pub(crate) written: Option<Vec<String>>,
}

/// A problem, and how thoroughly the set tests it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProblemUse {
    pub(super) name: String,
    pub(super) version: String,
    tests: usize,
    bounds: Vec<String>,
    pub(super) unreached_bounds: Vec<String>,
}

impl SetReport {
    pub(crate) fn new(run: Run) -> Self {
        let Run { tests, unfinished, seconds, problems, shard, about } = run;
        let About { sets, patterns, mut warnings, leftovers, written, .. } = about;
        if about.has_lost_answers && !warnings.iter().any(|warning| warning == LOST_ANSWERS) {
            warnings.insert(0, LOST_ANSWERS.to_owned());
        }
        let has_failing_test = tests.iter().any(|test| test.verdict.is_failure());
        let count = |verdict| tests.iter().filter(|test| test.verdict == verdict).count();
        let summary = Summary {
            tests: tests.len(),
            verdicts: Verdict::ALL.into_iter().map(|verdict| (verdict, count(verdict))).collect(),
            reused: tests.iter().filter(|test| test.reused).count(),
            unfinished,
            seconds,
        };
        Self {
            version: VERSION,
            summary,
            shard,
            sets,
            time: Timestamp::from_second(Timestamp::now().as_second()).ok(),
            compared: tests.iter().filter(|test| test.verdict.is_comparison()).count(),
            patterns,
            warnings,
            fails: has_failing_test || about.has_lost_answers || about.has_other_failure,
            written,
            problems: problems.into_iter().filter_map(|problem| problem.among(&tests)).collect(),
            duplicates: duplicates(&tests),
            tests,
            skipped: leftovers.skipped,
            answers_without_input: leftovers.answers_without_input,
        }
    }

    /// Reads what [`SetReport::to_json`] wrote. The error says what the text is instead.
    pub(crate) fn from_json(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let foreign = |error| format!("it is not a report of solverd batch ({error})");
        match serde_json::from_slice::<Versioned>(json).map_err(foreign)?.version {
            VERSION => serde_json::from_slice(json).map_err(foreign),
            other => {
                Err(format!("its format is version {other}, and this solverd reads {VERSION}"))
            }
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every map in a report has strings for keys") + "\n"
    }

    pub(crate) fn fails(&self) -> bool {
        self.fails
    }

    /// Why the one archive that was given could not be opened, if that is all there is to report.
    pub(crate) fn why_unopened(&self) -> Option<&str> {
        match (&self.sets[..], &self.tests[..]) {
            ([set], [test]) if *test.name == **set => test.reason.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.summary.unfinished == 0
    }
}

impl ProblemUse {
    pub(crate) fn new(name: &str, version: String, bounds: Vec<String>) -> Self {
        Self { name: name.to_owned(), version, tests: 0, unreached_bounds: bounds.clone(), bounds }
    }

    /// Its use by `tests`, if any.
    fn among(self, tests: &[TestResult]) -> Option<Self> {
        let own = tests.iter().filter(|test| test.problem.as_ref() == Some(&self.name));
        let answered = own.clone().filter(|test| test.output.is_some());
        let reached: HashSet<_> = answered.flat_map(|test| &test.bounds).collect();
        let unreached = self.bounds.iter().filter(|bound| !reached.contains(bound));
        let (tests, unreached_bounds) = (own.count(), unreached.cloned().collect());
        (tests > 0).then_some(Self { tests, unreached_bounds, ..self })
    }
}

fn duplicates(tests: &[TestResult]) -> Vec<Vec<String>> {
    let mut by_hash = HashMap::<&str, Vec<usize>>::new();
    for (index, test) in tests.iter().enumerate() {
        if let Some(hash) = &test.blake3 {
            by_hash.entry(hash).or_default().push(index);
        }
    }
    let mut groups: Vec<_> = by_hash.into_values().filter(|group| group.len() > 1).collect();
    groups.sort_unstable();
    let names = |group: Vec<usize>| group.into_iter().map(|i| tests[i].name.clone()).collect();
    groups.into_iter().map(names).collect()
}
