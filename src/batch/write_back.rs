//! Writes our answers into the set itself, under the names that the set would give them.
//!
//! Each appears whole, by a rename. A missing answer never takes the place of any file.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::finished::FinishedTest;
use super::naming::PlannedTest;
use super::options::{Error, WriteAnswers};
use super::warnings::first_and_count;
use crate::atomic_file::Draft;
use crate::job::CheckerUse;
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
    /// Our answer, in the output folder.
    ours: PathBuf,
    /// What the report calls its place in the set, and the path of that place.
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
        .filter_map(|(planned, finished)| want(planned, finished, which, out))
        .collect();
    let mut written = Written::default();
    let mut in_the_way = Vec::new();
    for group in wanted.chunks_mut(GROUP) {
        let mut staged = Vec::new();
        for wanted in group {
            let file = stage(&wanted.ours, &wanted.path).map_err(cannot_write(&wanted.path))?;
            staged.extend(file.map(|file| (wanted, file)));
        }
        let folders: HashSet<_> =
            staged.iter().filter_map(|(_, file)| file.path().parent()).map(PathBuf::from).collect();
        if sync {
            sync_files(&folders, staged.iter().map(|(_, file)| file.path()))
                .map_err(cannot_sync)?;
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
    out: &OutFolder,
) -> Option<Wanted<'a>> {
    let test = &planned.test;
    // Without a checker, a mismatch says only that the set's answer is not the program's.
    let is_disputed =
        finished.result.verdict == Verdict::Mismatch && finished.checker == CheckerUse::None;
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
    Some(Wanted { planned, finished, ours: out.path().join(&planned.answer), name, path })
}

/// A copy of `ours` beside `target`, unless that has the same bytes already.
fn stage(ours: &Path, target: &Path) -> io::Result<Option<Draft>> {
    let answer = fs::read(ours)?;
    if holds(target, &answer) {
        return Ok(None);
    }
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    let draft = Draft::write(target, &answer)?;
    Ok(Some(match fs::metadata(target) {
        Ok(old) => draft.with_mode(old.permissions().mode()),
        Err(_) => draft,
    }))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|held| held == bytes)
}

fn publish(draft: Draft, wanted: &mut Wanted) -> io::Result<()> {
    let Wanted { planned, finished, ours, path, .. } = wanted;
    if planned.test.answer.is_some() {
        draft.publish()?;
        finished.result.set_replaced();
        return Ok(());
    }
    match draft.publish_new() {
        // A link to a folder can make one file the answer to two tests.
        Err(error) if error.kind() == ErrorKind::AlreadyExists && holds(path, &fs::read(ours)?) => {
        }
        published => published?,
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
