//! Writes our answers into the set itself, under the names that the set would give them.
//!
//! Each appears whole, by a rename. A missing answer never takes the place of any file.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::finished::FinishedTest;
use super::naming::PlannedTest;
use super::options::{Error, WriteAnswers};
use super::warnings::first_and_count;
use crate::job::Checker;
use crate::report::OutFolder;
use crate::report::set::Verdict;
use crate::sys::durable;
use crate::testset::{Test, follow, relative};
use crate::text::printable_path;

/// How many answers share one sync. A kill leaves at most so many hidden files in the set.
const GROUP: usize = 256;

#[derive(Default)]
pub(super) struct Written {
    /// The answers that were written, as paths from the set's own name on.
    pub(super) names: Vec<String>,
    /// Why others were not. Any of these fails the run.
    pub(super) failures: Vec<String>,
}

/// One answer on its way into the set.
struct Wanted<'a> {
    planned: &'a PlannedTest,
    finished: &'a mut FinishedTest,
    name: String,
    path: PathBuf,
}

/// Refuses a set that has tests in an archive, before any work is done.
pub(super) fn refuse_archives(tests: &[Test]) -> Result<(), Error> {
    match tests.iter().find(|test| test.input.path().is_none() && test.input.fault().is_none()) {
        Some(Test { name, .. }) => Err(Error::usage(format!(
            "cannot write answers into an archive, where {name} lies; unpack it, or use --zip"
        ))),
        None => Ok(()),
    }
}

pub(super) fn write<'a>(
    tests: impl Iterator<Item = (&'a PlannedTest, &'a mut FinishedTest)>,
    which: WriteAnswers,
    out: &OutFolder,
    sync: bool,
) -> Result<Written, Error> {
    let mut tests: Vec<_> = tests.collect();
    // If one answer disagrees with a guessed problem, the other guesses of it may be wrong too.
    let doubted = tests.iter().filter(|(_, finished)| finished.may_be_another_problem());
    let doubted: HashSet<_> =
        doubted.map(|(_, finished)| finished.result.problem.clone()).collect();
    tests.retain(|(_, finished)| {
        !(finished.is_guessed && doubted.contains(&finished.result.problem))
    });
    let mut wanted: Vec<_> = tests
        .into_iter()
        .filter_map(|(planned, finished)| want(planned, finished, which))
        .collect();
    let mut written = Written::default();
    let mut in_the_way = Vec::new();
    for group in wanted.chunks_mut(GROUP) {
        let mut staged = Vec::new();
        for wanted in group {
            let ours = out.path().join(&wanted.planned.answer);
            let file = stage(&ours, &wanted.path).map_err(cannot_write(&wanted.path))?;
            staged.extend(file.map(|file| (wanted, file)));
        }
        let folders: HashSet<_> =
            staged.iter().filter_map(|(_, file)| file.parent()).map(PathBuf::from).collect();
        if sync {
            sync_files(&folders, staged.iter().map(|(_, file)| &**file)).map_err(cannot_sync)?;
        }
        for (wanted, file) in staged {
            match publish(file, wanted) {
                Ok(()) => written.names.push(wanted.name.clone()),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    in_the_way.push(wanted.name.clone());
                }
                Err(error) => return Err(cannot_write(&wanted.path)(error)),
            }
        }
        if sync {
            sync_files(&folders, folders.iter().map(PathBuf::as_path)).map_err(cannot_sync)?;
        }
    }
    let failure = |names| format!("{names} could not be written: another file has that name");
    written.failures.extend(first_and_count(in_the_way.iter()).map(failure));
    Ok(written)
}

/// Where the answer to a test should go, if it should.
fn want<'a>(
    planned: &'a PlannedTest,
    finished: &'a mut FinishedTest,
    which: WriteAnswers,
) -> Option<Wanted<'a>> {
    let test = &planned.test;
    // Without a checker, a mismatch says only that the set's answer is not the program's.
    let is_disputed =
        finished.result.verdict == Verdict::Mismatch && finished.checker == Checker::None;
    if finished.result.output.is_none() || (finished.is_rejected() && !is_disputed) {
        return None;
    }
    let (name, path) = match &test.answer {
        Some(_) if which == WriteAnswers::Missing => return None,
        Some(answer) => (answer.name.clone(), answer.source.path()?.to_owned()),
        None => {
            let way = relative(test.mirror.parent()?, &test.answer_mirror);
            (printable_path(&test.answer_mirror), follow(test.input.path()?.parent()?, &way))
        }
    };
    Some(Wanted { planned, finished, name, path })
}

/// A copy of `ours` beside `target`, unless that has the same bytes already.
fn stage(ours: &Path, target: &Path) -> io::Result<Option<TempPath>> {
    let answer = fs::read(ours)?;
    if holds(target, &answer) {
        return Ok(None);
    }
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    let mode = fs::metadata(target).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let temporary =
        tempfile::Builder::new().prefix(".solverd-").permissions(mode).tempfile_in(folder);
    let (mut file, path) = temporary?.into_parts();
    file.write_all(&answer)?;
    durable::close(file)?;
    Ok(Some(path))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|held| held == bytes)
}

fn publish(file: TempPath, Wanted { planned, finished, path, .. }: &mut Wanted) -> io::Result<()> {
    if planned.test.answer.is_some() {
        file.persist(&path)?;
        finished.result.set_replaced();
        return Ok(());
    }
    if let Err(failure) = file.persist_noclobber(&path) {
        let is_taken = path.symlink_metadata().is_ok();
        // A link to a folder makes one file the answer to two tests.
        if is_taken && !holds(path, &fs::read(&failure.path)?) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        // Some file systems can neither link nor rename without replacing.
        if !is_taken {
            failure.path.persist(&path)?;
        }
    }
    finished.result.notes.push("our answer was written into the set".to_owned());
    Ok(())
}

fn sync_files<'a>(
    folders: &HashSet<PathBuf>,
    mut paths: impl ExactSizeIterator<Item = &'a Path>,
) -> io::Result<()> {
    if durable::sync_in_bulk(paths.len(), folders.iter().map(File::open))? {
        Ok(())
    } else {
        paths.try_for_each(|path| File::open(path)?.sync_all())
    }
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::machine(format!("cannot write {}: {error}", printable_path(path)))
}

fn cannot_sync(error: io::Error) -> Error {
    Error::machine(format!("cannot write answers into the set: {error}"))
}
