//! Holds packages to what they say of themselves.

mod checker;
mod expectations;
mod inspection;
mod memo;
mod solutions;
mod validator;
mod verification;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::Error;
use super::board::run_all;
use super::jury::Jury;
use super::packages::packages_in;
use super::record::Judgement;
use super::schedule::Schedule;
use crate::config::Config;
use crate::text::printable_path;
use crate::toolchain::Toolchain;
pub(super) use validator::{Question, Validator};
use verification::Verification;

/// So many packages share each step, which keeps the workers busy to its end. There is a bound
/// because each holds open files and the tests that were made for it.
const PACKAGES_AT_ONCE: usize = 16;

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
        for jury in &self.juries {
            hasher.update(jury.portable_fingerprint().as_bytes());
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
        let mut judgement = Judgement::new(schedule.own_sandbox(&self.toolchain)?);
        judgement.is_verification = true;
        if schedule.force {
            self.toolchain.cache.forget();
        }
        let mut packages =
            self.juries.into_iter().map(|jury| Verification::new(jury, &wanted)).peekable();
        while packages.peek().is_some() {
            let mut batch: Vec<_> = packages.by_ref().take(PACKAGES_AT_ONCE).collect();
            build_ahead(&self.toolchain, &batch, schedule)?;
            batch.iter_mut().try_for_each(|it| it.prepare(schedule))?;
            run_solutions(&mut batch, schedule)?;
            batch.into_iter().try_for_each(|it| it.conclude(&mut judgement))?;
        }
        judgement.stopped = schedule.stop.is_raised();
        judgement.set_workers(schedule.cluster.map(|pool| pool.records()));
        judgement.seconds = start.elapsed().as_secs_f64();
        Ok(judgement)
    }
}

/// Compiles the programs of all `packages` into the cache, so that no worker waits for another's build
/// at the start of each step. Whoever needs a program later hears of its errors.
fn build_ahead(
    toolchain: &Toolchain,
    packages: &[Verification],
    schedule: Schedule,
) -> io::Result<()> {
    if toolchain.cache.folder().is_err() || schedule.cluster.is_some() {
        return Ok(());
    }
    let mut programs: Vec<_> = packages.iter().flat_map(Verification::programs).collect();
    toolchain.expect(programs.iter(), schedule.workers);
    // The first build that can use a precompiled header makes it. So that one leads, and is
    // followed by those which would gain nothing by waiting for it.
    programs.sort_by_cached_key(|program| toolchain.can_use_header(program));
    if let Some(leader) = programs.pop_if(|program| toolchain.can_use_header(program)) {
        programs.insert(0, leader);
    }
    schedule.each(&programs, |program| Ok(toolchain.build(program).is_ok())).map(drop)
}

/// Runs the solutions of all `packages` that have not been run to infer a time limit.
fn run_solutions(packages: &mut [Verification], schedule: Schedule) -> io::Result<()> {
    let mut due: Vec<_> = packages.iter_mut().flat_map(Verification::due).collect();
    // Those that should be too slow take longest, and the others can fill the time beside them.
    due.sort_by_key(|(labelled, _)| !labelled.should_be_too_slow());
    let entries: Vec<_> = due.iter().map(|(labelled, _)| labelled.entry()).collect();
    for ((_, place), runs) in due.into_iter().zip(run_all(&entries, schedule)?) {
        *place = runs;
    }
    Ok(())
}
