//! Judges solutions one by one as they are handed in, for a process that runs for a long time.
//!
//! A problem's jury is built for its first solution, and kept until one of its files changes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use log::info;

use super::assign::{Assignment, Candidate};
use super::author::author;
use super::board::run_all;
use super::conclude::{Extent, conclude, describe};
use super::hand_ins::HandIn;
use super::jury::{Jury, Unready};
use super::load::{Overrides, load_candidate};
use super::record::{ProblemRecord, SolutionRecord};
use super::schedule::{Entry, Schedule};
use super::stamp::Stamp;
use super::{Error, prepare};
use crate::config::{Config, ConfigError, Folder, Folders};
use crate::package::{Data, Package, Verdict};
use crate::sync::lock;
use crate::testset::Source;
use crate::text::{printable, printable_path, quote};
use crate::toolchain::{Program, Toolchain};
use crate::{problems, testset};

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
    /// The hash of its files' [`Stamp`] before they were read.
    stamp: blake3::Hash,
    /// That of the config's checker, if there is one.
    checker_version: Option<String>,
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
        secret.extend(
            assignment.candidates.iter().flat_map(|problem| places_of(config, &problem.name)),
        );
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
        match jury.unready().map(Unready::finding) {
            Some(it) => Err(format!("{}: {}", it.path, it.message)),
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
    /// if the tests have changed meanwhile. While they are being written, the error is of the kind
    /// [`io::ErrorKind::ResourceBusy`].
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
        let record = run_all(&[entry], schedule).and_then(|mut runs| {
            let Some(mut runs) = runs.pop().flatten() else { return Ok(None) };
            runs.machine_error.take().map(io::Error::other).map_or(Ok(()), Err)?;
            conclude(jury, runs, extent).map(Some)
        });
        let is_judged = matches!(&record, Ok(Some(record))
            if !matches!(record.verdict, Verdict::Skipped | Verdict::JuryError));
        if !is_judged && let Ok(mut kept) = self.juries[index].try_lock() {
            // A jury remembers that a compiler is missing, and that may be mended before a retry.
            *kept = None;
        }
        let (Some(record), stamp) = (record?, self.stamp(index)?) else { return Ok(None) };
        if !prepared.is_current(&stamp) {
            return Ok(None);
        }
        wait_for_writers(jury)?;
        if !is_judged {
            self.require_settled(stamp.fresh(self.config.watch.settle))?;
        }
        let (name, author) = (printable_path(name), self.author_of(name));
        let solution = SolutionRecord { name, author, ..record };
        Ok(Some(Judged { solution, problem: Arc::clone(&prepared.record) }))
    }

    /// `None` after a stop.
    fn prepared(&self, index: usize, schedule: Schedule) -> Result<Option<Arc<Prepared>>, Error> {
        let (mut kept, stamp) = (self.kept(index), self.stamp(index)?);
        if let Some(prepared) = kept.as_ref().filter(|prepared| prepared.is_current(&stamp)) {
            return Ok(Some(Arc::clone(prepared)));
        } else if schedule.stop.is_raised() {
            return Ok(None);
        }
        let settle = self.config.watch.settle;
        self.require_settled(stamp.unfinished(settle))?;
        let mut jury = self.load(&self.assignment.candidates[index]).or_else(|error| {
            // Tests that are being copied in lack some of their answers for a moment.
            self.require_settled(self.stamp(index)?.fresh(settle))?;
            Err(error)
        })?;
        wait_for_writers(&jury)?;
        let (stamp, checker_version) = (stamp.hash(), checker_version(&jury));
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
        let prepare = || {
            let record = Arc::new(describe(&jury));
            Arc::new(Prepared { record, jury, stamp, checker_version })
        };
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

    fn stamp(&self, index: usize) -> io::Result<Stamp> {
        Stamp::of(&places_of(&self.config, &self.assignment.candidates[index].name))
    }

    /// Has the solution wait if there is an `unsettled` file, as a dropped file itself would.
    fn require_settled(&self, unsettled: Option<&PathBuf>) -> io::Result<()> {
        let Some(path) = unsettled else { return Ok(()) };
        let (name, settle) = (printable_path(path), self.config.watch.settle);
        let message = format!("{name} may be unfinished, so it must stay unchanged for {settle:?}");
        Err(io::Error::new(io::ErrorKind::ResourceBusy, message))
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

impl Prepared {
    /// Whether none of the files that it uses has changed. `now` is the stamp of its places.
    fn is_current(&self, now: &Stamp) -> bool {
        self.stamp == now.hash()
            && self.checker_version == checker_version(&self.jury)
            && sources(&self.jury).all(Source::is_unchanged)
    }
}

fn checker_version(jury: &Jury) -> Option<String> {
    jury.configured.as_ref().map(|checker| checker.id().to_string())
}

fn sources(jury: &Jury) -> impl Iterator<Item = &Source> {
    let tests = jury.package.tests.iter();
    tests.flat_map(|test| [&test.input].into_iter().chain(&test.answer)).filter_map(|data| {
        match data {
            Data::Stored(source) => Some(source),
            _ => None,
        }
    })
}

/// A writer may have opened a file, and not yet changed it or not yet finished.
fn wait_for_writers(jury: &Jury) -> io::Result<()> {
    let of_checker = jury.configured.iter().flat_map(|checker| checker.spec.source.named_files());
    let of_tests = sources(jury).filter_map(Source::path);
    testset::wait_for_writers(of_checker.map(PathBuf::as_path).chain(of_tests))
}

/// The files and folders from which a problem takes its tests.
fn places_of(config: &Config, problem: &str) -> Vec<PathBuf> {
    tests_of(config, problem).as_deref().map(testset::places).unwrap_or_default()
}

/// The package or the set that `config` names for a problem.
fn tests_of(config: &Config, problem: &str) -> Option<PathBuf> {
    let (_, table) = config.problem(problem)?;
    Some(config.base().join(table.package.as_ref().or(table.tests.as_ref())?.as_ref()))
}

/// Refuses tests that pupils could read, or that would change with each file that is dropped.
fn keep_tests_apart(config: &Config, folders: &Folders) -> Result<(), ConfigError> {
    for written in config.problems.values().flat_map(|it| it.package.iter().chain(&it.tests)) {
        let places = testset::places(&config.base().join(written.as_ref()));
        let places: Vec<_> = places.iter().flat_map(|place| place.canonicalize()).collect();
        let overlaps = |&folder: &Folder| {
            let is_shared = matches!(folder, Folder::Inbox | Folder::Outbox);
            places.iter().any(|tests| {
                folders[folder].starts_with(tests)
                    || (is_shared && tests.starts_with(&folders[folder]))
            })
        };
        if let Some(folder) = Folder::ALL.into_iter().find(overlaps) {
            let message = format!("these tests overlap the {}; keep them elsewhere", folder.key());
            return Err(config.error(Some(written.span()), &message));
        }
    }
    Ok(())
}
