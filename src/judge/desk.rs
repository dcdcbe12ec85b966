//! Judges solutions one by one as they are handed in, for a process that runs for a long time.
//!
//! A problem's jury is built for its first solution, and kept until one of its files changes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use log::info;
use walkdir::WalkDir;

use super::assign::{Assignment, Candidate};
use super::author::author;
use super::board::run_all;
use super::conclude::{Extent, conclude, describe};
use super::hand_ins::HandIn;
use super::jury::{Jury, Unready};
use super::load::{Overrides, load_candidate};
use super::record::{ProblemRecord, SolutionRecord};
use super::schedule::{Entry, Schedule};
use super::{Error, prepare};
use crate::config::{Config, ConfigError, Folder, Folders};
use crate::package::{Package, Verdict};
use crate::problems;
use crate::sync::lock;
use crate::text::{printable, printable_path, quote};
use crate::toolchain::{Program, Toolchain};

/// The problems of one config.
pub(crate) struct Desk {
    config: Config,
    assignment: Assignment,
    /// What no solution may read.
    secret: Vec<PathBuf>,
    /// One for each candidate of the assignment.
    juries: Vec<Mutex<Option<Arc<Prepared>>>>,
}

/// A jury that is ready for solutions.
struct Prepared {
    jury: Jury,
    record: Arc<ProblemRecord>,
    /// The [`stamp`] of its files before they were read.
    stamp: blake3::Hash,
}

/// A solution's record, and that of its problem.
pub(crate) struct Judged {
    pub(crate) solution: SolutionRecord,
    pub(crate) problem: Arc<ProblemRecord>,
}

impl Desk {
    /// `folders` are those of the daemon, which hold other solutions and their verdicts.
    pub(crate) fn new(config: &Config, folders: &Folders) -> Result<Self, Error> {
        if config.watch.solutions {
            keep_tests_apart(config, folders)?;
        }
        let assignment = Assignment::new(config, None, None, &[])?;
        let mut secret = Vec::from(Folder::ALL.map(|folder| folders[folder].to_owned()));
        secret.extend(assignment.candidates.iter().filter_map(|it| tests_of(config, &it.name)));
        secret.extend(config.path().map(PathBuf::from));
        let juries = assignment.candidates.iter().map(|_| Mutex::default()).collect();
        Ok(Self { config: config.clone(), assignment, secret, juries })
    }

    /// The problem that the solution with this `name` is for. The error says how to name one.
    pub(crate) fn problem_of(&self, name: &Path) -> Result<&str, String> {
        Ok(&self.assignment.candidates[self.index_of(name)?].name)
    }

    /// The own name of the problem that answers to `name`.
    pub(crate) fn problem_called(&self, name: &str) -> Result<&str, String> {
        let mut all = self.assignment.candidates.iter().enumerate();
        let found = all.find(|&(index, _)| self.assignment.is_name_of(index, name));
        found.map(|(_, candidate)| candidate.name.as_str()).ok_or_else(|| {
            format!(
                "unknown problem {}; the known ones are {}",
                quote(name.as_bytes()),
                self.names()
            )
        })
    }

    /// The problems whose tests the config names.
    pub(crate) fn configured_problems(&self) -> impl Iterator<Item = &str> {
        let names = self.assignment.candidates.iter().map(|candidate| candidate.name.as_str());
        names.filter(|name| tests_of(&self.config, name).is_some())
    }

    /// Reads a problem's tests and runs nothing. Returns their number, or why they cannot be used.
    pub(crate) fn check(&self, problem: &str) -> Result<usize, String> {
        let candidate = Candidate { name: self.problem_called(problem)?.to_owned(), tests: None };
        let jury = self.load(&candidate).map_err(|error| error.to_string())?;
        match jury.unready() {
            Some(Unready::Faulty(it) | Unready::Machine(it)) => {
                Err(format!("{}: {}", it.path, it.message))
            }
            None => Ok(jury.package.tests.len()),
        }
    }

    pub(crate) fn author_of(&self, name: &Path) -> String {
        let index = self.assignment.of(name);
        let (name, whole_path) = (name.to_owned(), name.to_owned());
        let hand_in = HandIn { name, whole_path, program: Program::default(), is_on_disk: false };
        author(&hand_in, |word| index.is_some_and(|it| self.assignment.is_name_of(it, word)))
    }

    /// Judges the file `source`, which was handed in as `name`. It returns `None` after a stop, and
    /// if the tests have changed meanwhile.
    ///
    /// It waits for another caller's work only before it first reports progress.
    pub(crate) fn judge(
        &self,
        name: &Path,
        source: &Path,
        schedule: Schedule,
    ) -> Result<Option<Judged>, Error> {
        let index = self.index_of(name).map_err(Error::Usage)?;
        let Some(prepared) = self.prepared(index, schedule)? else { return Ok(None) };
        let (jury, extent) = (&prepared.jury, Extent::Needed);
        let solution = &Program { path: source.to_owned(), ..Program::default() };
        let needed = Box::new(|runs: &[_]| extent.needed(jury, runs));
        let entry = Entry { jury, solution, time: jury.time_limit(), needed };
        let runs = run_all(&[entry], schedule)?.pop().flatten();
        let Some(runs) = runs.filter(|_| self.stamp(index) == prepared.stamp) else {
            return Ok(None);
        };
        let record = conclude(jury, runs, extent)?;
        if matches!(record.verdict, Verdict::Skipped | Verdict::JuryError)
            && let Ok(mut kept) = self.juries[index].try_lock()
        {
            // A jury remembers that a compiler is missing, and that may be mended before a retry.
            *kept = None;
        }
        let (name, author) = (printable_path(name), self.author_of(name));
        let solution = SolutionRecord { name, author, ..record };
        Ok(Some(Judged { solution, problem: Arc::clone(&prepared.record) }))
    }

    /// `None` after a stop.
    fn prepared(&self, index: usize, schedule: Schedule) -> Result<Option<Arc<Prepared>>, Error> {
        let (mut kept, stamp) = (self.kept(index), self.stamp(index));
        if let Some(prepared) = kept.as_ref().filter(|prepared| prepared.stamp == stamp) {
            return Ok(Some(Arc::clone(prepared)));
        } else if schedule.stop.is_raised() {
            return Ok(None);
        }
        let mut jury = self.load(&self.assignment.candidates[index])?;
        let layers = schedule.own_sandbox(&jury.toolchain)?.join(", ");
        let layers = match (schedule.cluster, &*layers) {
            (Some(_), _) => "the workers'",
            (None, "") => "off",
            (None, layers) => layers,
        };
        let Package { name, tests, limits, .. } = &jury.package;
        info!("loaded the problem {name}; tests: {}; sandbox: {layers}", tests.len());
        if limits.time.is_none() && limits.timing.is_some() {
            info!(
                "timing the jury's solutions of {name} first; `cpu_time` in the config skips this"
            );
        }
        prepare::complete(&mut jury, schedule)?;
        let prepare = || Arc::new(Prepared { record: Arc::new(describe(&jury)), jury, stamp });
        *kept = (!schedule.stop.is_raised()).then(prepare);
        Ok(kept.clone())
    }

    fn load(&self, candidate: &Candidate) -> Result<Jury, Error> {
        let toolchain = Arc::new(Toolchain::new(&self.config, self.secret.clone())?);
        let jury = load_candidate(&toolchain, &self.config, candidate, &Overrides::default());
        jury.and_then(|jury| jury.require_usable_tests().map(|()| jury)).map_err(
            |error| match error {
                // The advice names flags of `solverd judge`.
                Error::Usage(why) => Error::Usage(why.split("\nhelp: ").take(1).collect()),
                other => other,
            },
        )
    }

    fn kept(&self, index: usize) -> MutexGuard<'_, Option<Arc<Prepared>>> {
        lock(&self.juries[index])
    }

    fn stamp(&self, index: usize) -> blake3::Hash {
        stamp(tests_of(&self.config, &self.assignment.candidates[index].name).as_deref())
    }

    fn index_of(&self, name: &Path) -> Result<usize, String> {
        let advice = || format!("its path names no problem; the known ones are {}", self.names());
        self.assignment.of(name).ok_or_else(advice)
    }

    /// The names of the problems that have tests.
    fn names(&self) -> String {
        let names = self.assignment.candidates.iter().map(|candidate| candidate.name.as_str());
        let has_tests =
            |name: &&str| tests_of(&self.config, name).is_some() || problems::find(name).is_some();
        printable(names.filter(has_tests).collect::<Vec<_>>().join(", ").as_bytes())
    }
}

/// The package or the set that `config` names for a problem.
fn tests_of(config: &Config, problem: &str) -> Option<PathBuf> {
    let (_, table) = config.problem(problem)?;
    Some(config.base().join(table.package.as_ref().or(table.tests.as_ref())?.as_ref()))
}

/// Refuses tests that pupils could read, or that would change with each file that is dropped.
fn keep_tests_apart(config: &Config, folders: &Folders) -> Result<(), ConfigError> {
    for written in config.problems.values().flat_map(|it| it.package.iter().chain(&it.tests)) {
        let Ok(tests) = config.base().join(written.as_ref()).canonicalize() else { continue };
        let overlaps = |&folder: &Folder| {
            let is_shared = matches!(folder, Folder::Inbox | Folder::Outbox);
            folders[folder].starts_with(&tests)
                || (is_shared && tests.starts_with(&folders[folder]))
        };
        if let Some(folder) = Folder::ALL.into_iter().find(overlaps) {
            let message = format!("these tests overlap the {}; keep them elsewhere", folder.key());
            return Err(config.error(Some(written.span()), &message));
        }
    }
    Ok(())
}

/// A hash that changes when a file at or below `path` is written, added or removed.
fn stamp(path: Option<&Path>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    let walk = |path| WalkDir::new(path).follow_links(true).sort_by_file_name();
    for entry in path.into_iter().flat_map(walk).flatten() {
        let Some(file) = entry.path().metadata().ok().filter(|it| it.is_file()) else { continue };
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        hasher.update(entry.path().as_os_str().as_encoded_bytes());
        hasher
            .update(&file.size().to_le_bytes())
            .update(times.map(i64::to_le_bytes).as_flattened());
    }
    hasher.finalize()
}
