//! Solves whole test sets: finds the tests, judges each one, and writes answers and a report.
//!
//! Inputs are only ever read, and nothing is written outside the output folder.

mod judge;
mod naming;
mod resume;
mod schedule;
mod upload;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use judge::Judge;
use naming::Placed;

use crate::config::Limits;
use crate::engine::Engine;
use crate::job::Stop;
pub(crate) use crate::report::set::OutFolder;
use crate::report::set::{OutError, Part, ProblemUse, Report, Run, Shard, TestResult};
use crate::testset::{self, Kind, Leftovers, Root, TestSet};
use crate::text::printable_path;

pub(crate) struct Options {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) out: PathBuf,
    pub(crate) problem: Option<String>,
    pub(crate) shard: Option<Shard>,
    /// Name each answer as its set's layout would, instead of `*.out`.
    pub(crate) layout_names: bool,
    pub(crate) logs: bool,
    pub(crate) zip: bool,
    /// Solve again what an earlier run has solved.
    pub(crate) force: bool,
    pub(crate) workers: usize,
    pub(crate) sync: bool,
    pub(crate) limits: Limits,
}

/// Why a run has no report. What is wrong with a test is a verdict, never one of these.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Machine(String),
}

impl From<OutError> for Error {
    fn from(error: OutError) -> Self {
        Self::Machine(error.to_string())
    }
}

impl From<testset::Error> for Error {
    fn from(error: testset::Error) -> Self {
        match error {
            testset::Error::Usage(message) => Self::Usage(message),
            testset::Error::Machine(message) => Self::Machine(message),
        }
    }
}

/// Hears of a run as it goes.
pub(crate) trait Progress {
    fn found(&mut self, tests: usize);
    fn judged(&mut self, result: &TestResult);
    /// Tests are held up, and will go on by themselves. Called once for each such spell.
    fn waiting(&mut self, reason: &str);
}

/// What a run has left in the output folder.
pub(crate) struct Finished {
    pub(crate) report: Report,
    pub(crate) page: PathBuf,
    pub(crate) zip: Option<PathBuf>,
    /// The zip of an earlier run, whose answers may be out of date.
    pub(crate) old_zip: Option<PathBuf>,
}

/// Judges every test under `options.paths`. After a `stop`, reports on those that were finished.
pub(crate) fn run(
    engine: Engine,
    options: Options,
    stop: Stop,
    progress: &mut dyn Progress,
) -> Result<Finished, Error> {
    let start = Instant::now();
    let roots = Root::resolve_all(&options.paths)?;
    let TestSet { tests, leftovers, .. } = testset::discover(&options.paths, &Default::default())?;
    if tests.is_empty() {
        return Err(no_tests(&leftovers));
    }
    let mut tests = naming::place(tests, &options);
    naming::keep_apart(&options.out, &roots, &tests)?;
    let part = options.shard.map(|shard| Part { shard, set: fingerprint(&tests, &options) });
    tests.retain(|placed| options.shard.is_none_or(|shard| shard.holds(&placed.test.name)));
    let tests = Arc::<[Placed]>::from(tests);

    let out = OutFolder::open(&options.out, options.shard, options.sync)?;
    if options.zip {
        withdraw_zip(&out, &roots)?;
    }
    out.withdraw_report()?;
    let memos = resume::load(&out)?;
    let judge = Arc::new(Judge { engine, options, out, memos, stop });
    progress.found(tests.len());
    let results = schedule::judge_all(&judge, &tests, progress)?;

    let has_answer =
        |result: &Option<TestResult>| result.as_ref().is_some_and(|r| r.output.is_some());
    let answered: Vec<_> =
        tests.iter().zip(&results).filter(|(_, r)| has_answer(r)).map(|(test, _)| test).collect();
    judge.out.sync_names(answered.iter().map(|placed| placed.answer.as_path()))?;
    let unfinished = results.iter().filter(|result| result.is_none()).count();
    let zip = judge.out.path().join(upload::name(&judge.out));
    let (zip, old_zip) = if judge.options.zip && unfinished == 0 {
        upload::pack(&judge, &answered, &common_top(&roots))?;
        (Some(zip), None)
    } else {
        (None, zip.exists().then_some(zip))
    };

    let report = Report::new(Run {
        tests: results.into_iter().flatten().collect(),
        unfinished,
        seconds: start.elapsed().as_secs_f64(),
        problems: judge.engine.solvers().iter().map(|solver| ProblemUse::of(&**solver)).collect(),
        leftovers,
        part,
    });
    let page = judge.out.write_report(&report)?;
    Ok(Finished { report, page, zip, old_zip })
}

fn no_tests(leftovers: &Leftovers) -> Error {
    Error::Usage(format!(
        "no tests found\n{leftovers}\
         help: a test is named like 01.in, 01.dat, 01 or input1.txt; give any other file by its path"
    ))
}

/// Tells the shards of one run from those of another. It reads the whole set, since an edit often
/// keeps a file's size, and copies on other machines have other times.
fn fingerprint(tests: &[Placed], options: &Options) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(options.problem.as_deref().unwrap_or_default().as_bytes());
    for Placed { test, .. } in tests {
        hasher.update(format!("\n{} {}", test.size(), test.name).as_bytes());
        for source in test.sources() {
            hasher.update(&source.read(options.limits.input_size).unwrap_or_default());
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Removes the last run's zip, unless that is what this run was given to read.
fn withdraw_zip(out: &OutFolder, roots: &[Root]) -> Result<(), Error> {
    let name = upload::name(out);
    let Ok(zip) = out.path().join(&name).canonicalize() else { return Ok(()) };
    if roots.iter().any(|root| root.path.canonicalize().is_ok_and(|path| path == zip)) {
        let zip = printable_path(&zip);
        return Err(Error::Usage(format!("--zip would replace {zip}; choose another --out")));
    }
    Ok(out.remove(&name)?)
}

/// The folder that a lone set's outputs all lie in. Importers want what is inside it.
fn common_top(roots: &[Root]) -> PathBuf {
    match roots {
        [root] if root.kind != Kind::File => root.mirror(&root.path),
        _ => PathBuf::new(),
    }
}
