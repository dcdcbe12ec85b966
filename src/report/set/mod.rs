//! The report on a test set: the JSON that programs read, and its views for people.
//!
//! Field names are promised for ever. A new field may be added; any other change needs a new
//! [`VERSION`].

mod merge;
mod out;
mod page;
mod result;
mod shard;
mod text;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub(crate) use merge::merge;
pub(crate) use out::{OutError, OutFolder, Staged};
pub(crate) use page::page;
pub(crate) use result::{TestResult, Verdict};
pub(crate) use shard::Shard;

use crate::job::Solver;
use crate::testset::{Leftovers, Skipped};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    version: u32,
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Part>,
    problems: Vec<ProblemUse>,
    tests: Vec<TestResult>,
    /// Groups of tests whose inputs are the same bytes.
    duplicates: Vec<Vec<String>>,
    skipped: Vec<Skipped>,
    answers_without_input: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Summary {
    tests: usize,
    /// Every verdict, also those that no test got.
    #[serde(flatten)]
    verdicts: BTreeMap<Verdict, usize>,
    reused: usize,
    /// Tests that were never reached because the run was stopped. They are counted nowhere else.
    unfinished: usize,
    seconds: f64,
}

/// The facts that a report is made from.
pub(crate) struct Run {
    /// In natural order.
    pub(crate) tests: Vec<TestResult>,
    pub(crate) unfinished: usize,
    pub(crate) seconds: f64,
    /// Those that no test belongs to are left out of the report.
    pub(crate) problems: Vec<ProblemUse>,
    pub(crate) leftovers: Leftovers,
    pub(crate) part: Option<Part>,
}

/// Which shard of which set a report covers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    #[serde(flatten)]
    pub(crate) shard: Shard,
    /// The same in all the shards of one run.
    pub(crate) set: String,
}

/// A problem, and how thoroughly the set tests it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProblemUse {
    name: String,
    version: String,
    tests: usize,
    bounds: Vec<String>,
    unreached_bounds: Vec<String>,
}

impl Report {
    pub(crate) fn new(run: Run) -> Self {
        let Run { tests, unfinished, seconds, problems, leftovers, part } = run;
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
            shard: part,
            problems: problems.into_iter().filter_map(|problem| problem.among(&tests)).collect(),
            duplicates: duplicates(&tests),
            tests,
            skipped: leftovers.skipped,
            answers_without_input: leftovers.answers_without_input,
        }
    }

    /// Reads what [`Report::to_json`] wrote. The error says what the text is instead.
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

    pub(crate) fn has_failures(&self) -> bool {
        self.tests.iter().any(|test| test.verdict.is_failure())
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.summary.unfinished == 0
    }
}

impl ProblemUse {
    pub(crate) fn of(solver: &dyn Solver) -> Self {
        let (name, version, bounds) = (solver.name().to_owned(), solver.version(), solver.bounds());
        Self { name, version, tests: 0, unreached_bounds: bounds.clone(), bounds }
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
