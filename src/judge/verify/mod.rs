//! Holds packages to what they say of themselves.

mod checker;
mod expectations;
mod inspection;
mod junk;
mod memo;
mod solutions;
mod validator;

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::conclude::describe;
use super::jury::{Jury, Loaded, Unready};
use super::packages::packages_in;
use super::record::{Judgement, ProblemRecord};
use super::schedule::{Schedule, run_all};
use super::{Error, prepare, time_limit};
use crate::config::Config;
use crate::package::{Finding, JurySolution, Verdict};
use crate::text::printable_path;
use crate::toolchain::Toolchain;
use solutions::Trial;

/// Packages that have been read. Nothing has been run yet.
pub(crate) struct Contest {
    toolchain: Arc<Toolchain>,
    juries: Vec<Jury>,
}

impl Contest {
    /// Each of `paths` is a package, or a folder or an archive of them.
    pub(crate) fn gather(config: &Config, paths: &[PathBuf]) -> Result<Self, Error> {
        let toolchain = Arc::new(Toolchain::new(config, paths.to_vec())?);
        let mut juries: Vec<Jury> = Vec::new();
        for path in paths {
            let shown = printable_path(path);
            path.metadata()
                .map_err(|error| Error::Usage(format!("cannot read {shown}: {error}")))?;
            let packages = packages_in(path)?;
            if packages.is_empty() {
                return Err(Error::Usage(format!(
                    "{shown} is no package, and holds none\n\
                     help: a package is a folder with a problem.yaml or a problem.xml"
                )));
            }
            for package in packages {
                let mut jury = package.read(&toolchain)?;
                // Records find their problem by its name.
                let name = jury.package.name.clone();
                for copy in 2.. {
                    if juries.iter().all(|other| other.package.name != jury.package.name) {
                        break;
                    }
                    jury.package.name = format!("{name} ({copy})");
                }
                juries.push(jury);
            }
        }
        Ok(Self { toolchain, juries })
    }

    /// The same on any machine that has the same packages.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for Jury { package, .. } in &self.juries {
            hasher.update(package.name.as_bytes());
            for solution in &package.solutions {
                hasher
                    .update(solution.name.as_bytes())
                    .update(solution.source.content_hash().as_bytes());
            }
            for test in package.tests.iter().flat_map(Loaded::read) {
                hasher.update(test.fingerprint().as_bytes());
            }
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// Does the work that is `wanted`, which is asked about each package's name and each
    /// `package/solution`. After a stop, the other solutions are `unfinished`.
    pub(crate) fn verify(
        self,
        wanted: impl Fn(&str) -> bool,
        schedule: Schedule,
    ) -> io::Result<Judgement> {
        let start = Instant::now();
        let mut judgement = Judgement::new(self.toolchain.sandbox_layers()?);
        judgement.is_verification = true;
        for jury in self.juries {
            judgement.add_verified(jury, &wanted, schedule)?;
        }
        judgement.stopped = schedule.stop.is_raised();
        judgement.seconds = start.elapsed().as_secs_f64();
        Ok(judgement)
    }
}

impl Judgement {
    fn add_verified(
        &mut self,
        mut jury: Jury,
        wanted: impl Fn(&str) -> bool,
        schedule: Schedule,
    ) -> io::Result<()> {
        let name = jury.package.name.clone();
        let is_wanted = |solution: &JurySolution| wanted(&format!("{name}/{}", solution.name));
        let own: Vec<_> = jury.package.solutions.iter().map(is_wanted).collect();
        build_ahead(&jury, &own, schedule)?;
        prepare::make_tests(&mut jury, schedule)?;
        let mut findings = match wanted(&name) && !schedule.stop.is_raised() {
            true if jury.ready().is_ok() => inspection::inspect(&jury, schedule)?,
            true => inspection::inspect_inputs(&jury, schedule)?,
            false => Vec::new(),
        };
        let timed = time_limit::infer(&mut jury, schedule)?;

        let jury = &jury;
        let trials = jury.package.solutions.iter().map(|solution| Trial { jury, solution });
        let trials: Vec<_> =
            trials.zip(timed).zip(own).filter_map(|(it, own)| own.then_some(it)).collect();
        let untimed = trials.iter().filter(|(_, runs)| runs.is_none());
        let entries: Vec<_> = untimed.map(|(trial, _)| trial.entry()).collect();
        let mut later = run_all(&entries, schedule)?.into_iter();
        let (mut skipped, mut blamed) = (Vec::new(), HashSet::new());
        for (trial, runs) in trials {
            let Some(runs) = runs.or_else(|| later.next().flatten()) else {
                self.unfinished += 1;
                continue;
            };
            let (record, found) = trial.conclude(runs)?;
            skipped.extend((record.verdict == Verdict::Skipped).then_some(&trial.solution.name));
            self.solutions.push(record);
            // Every solution may meet the same fault of a checker or a group, which is said once.
            let is_news =
                |it: &Finding| it.path == trial.solution.path || blamed.insert(it.path.clone());
            findings
                .extend(found.into_iter().filter(is_news).chain(oversize(jury, trial.solution)));
        }

        let mut accepted = jury.package.solutions.iter().filter(|it| it.is_accepted()).peekable();
        let first = accepted.peek().copied().filter(|_| jury.unready().is_none());
        if let Some(first) = first.filter(|_| accepted.all(|it| skipped.contains(&&it.name))) {
            findings.push(Finding::error(
                &first.path,
                "no accepted solution can be run on this machine",
            ));
            self.machine_failed = true;
        }
        self.machine_failed |= matches!(jury.unready(), Some(Unready::Machine(_)));
        let described = describe(jury);
        let findings = [described.findings, findings].concat();
        self.problems.push(ProblemRecord { findings, ..described });
        Ok(())
    }
}

/// Compiles a package's programs into the cache all at once, so that no worker waits for another
/// at the start of each step. Whoever needs a program hears of its errors.
fn build_ahead(jury: &Jury, own: &[bool], schedule: Schedule) -> io::Result<()> {
    if jury.toolchain.cache.folder().is_err() {
        return Ok(());
    }
    type Build<'a> = Box<dyn Fn() -> bool + Sync + 'a>;
    let mut builds: Vec<Build> = vec![Box::new(|| jury.ready().is_ok())];
    for validator in &jury.package.validators {
        builds.push(Box::new(|| jury.build(validator).is_ok()));
    }
    for (solution, _) in jury.package.solutions.iter().zip(own).filter(|(_, own)| **own) {
        builds.push(Box::new(|| jury.build_solution(&solution.source).is_ok()));
    }
    schedule.each(&builds, |build| Ok(build())).map(drop)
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
