//! Names each test's outputs, so that no two clash and none lands in a test set.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::options::{Error, Options};
use crate::testset::{Root, Source, Test, layout};
use crate::text::printable_path;

/// A test and where its results go, relative to the output folder.
pub(super) struct PlannedTest {
    pub(super) test: Test,
    pub(super) answer: PathBuf,
    pub(super) log: Option<PathBuf>,
}

/// Names depend on the whole set and on nothing else, so all shards agree on them.
pub(super) fn plan(tests: Vec<Test>, options: &Options) -> Vec<PlannedTest> {
    let mut taken = Taken::default();
    for test in &tests {
        taken.reserve_folders_of(&test.mirror);
    }
    let plan_one = |test: Test| {
        let wish = if options.layout_names {
            test.answer_mirror.clone()
        } else {
            test.stem.with_added_extension("out")
        };
        let answer = taken.claim(wish, &test.mirror);
        let log =
            options.logs.then(|| taken.claim(test.stem.with_added_extension("log"), &test.mirror));
        PlannedTest { test, answer, log }
    };
    tests.into_iter().map(plan_one).collect()
}

/// Renames outputs whose names differ only in letter case, for a folder that takes those for one.
/// Returns a warning if there were any.
pub(super) fn rename_case_clashes(tests: &mut [PlannedTest]) -> Option<String> {
    let mut taken = Taken { folds_case: true, ..Taken::default() };
    tests.iter().for_each(|planned| taken.reserve_folders_of(&planned.test.mirror));
    let mut warning = None;
    for PlannedTest { test, answer, log } in tests {
        for path in std::iter::once(answer).chain(log) {
            let free = taken.claim(path.clone(), &test.mirror);
            if free != *path && warning.is_none() {
                let (old, new) = (printable_path(path), printable_path(&free));
                warning = Some(format!(
                    "the output folder ignores letter case, so outputs that would share a name \
                     were given others, such as {new} for {old}"
                ));
            }
            *path = free;
        }
    }
    warning
}

#[derive(Default)]
struct Taken {
    paths: HashSet<PathBuf>,
    folds_case: bool,
}

impl Taken {
    /// Takes `path`, and says whether it was free.
    fn take(&mut self, path: &Path) -> bool {
        self.paths.insert(if self.folds_case {
            path.to_string_lossy().to_uppercase().to_lowercase().into()
        } else {
            path.to_owned()
        })
    }

    fn reserve_folders_of(&mut self, file: &Path) {
        for folder in file.ancestors().skip(1) {
            if !self.take(folder) {
                break;
            }
        }
    }

    /// `1.out` if that is free, else `1.in.out`, `1.in.2.out` and so on.
    fn claim(&mut self, wish: PathBuf, input: &Path) -> PathBuf {
        let extension = wish.extension().unwrap_or_default().to_owned();
        let mut path = wish;
        let mut attempt = 0;
        while !self.take(&path) {
            attempt += 1;
            path = input.to_owned();
            if attempt > 1 {
                path.add_extension(attempt.to_string());
            }
            path.add_extension(&extension);
        }
        path
    }
}

/// Refuses an output folder in which an answer could replace a set's own, or pass for one later.
pub(super) fn refuse_folder_with_tests(
    out: &Path,
    roots: &[Root],
    planned: &[PlannedTest],
) -> Result<(), Error> {
    let Ok(real_out) = out.canonicalize() else { return Ok(()) };
    let crowded = |folder: &Path| {
        let folder = printable_path(folder);
        Err(Error::usage(format!(
            "{folder} holds tests, and answers must not mix with them; choose another --out"
        )))
    };

    // A later search would skip the output folder, and with it these files.
    let sources = planned.iter().flat_map(|planned| planned.test.sources());
    for root in roots.iter().filter(|root| root.is_folder()) {
        let real_root = root.path.canonicalize().unwrap_or_default();
        let Ok(inner) = real_out.strip_prefix(real_root) else { continue };
        let inner = root.path.join(inner);
        let is_within = |s: &Source| s.path().is_some_and(|path| path.starts_with(&inner));
        if sources.clone().any(is_within) {
            return crowded(out);
        }
    }

    let own_folders: HashSet<_> =
        sources.filter_map(Source::path).filter_map(Path::parent).collect();
    let own_folders: HashSet<_> =
        own_folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let is_own =
        |folder: &Path| folder.canonicalize().is_ok_and(|real| own_folders.contains(&real));
    // Where the set names its answers like inputs, as in `out/1.in`, our answers from an earlier
    // run would pass for tests. There we look only for the test itself.
    let ambiguous: HashSet<_> = (planned.iter())
        .map(|planned| &planned.test.answer_mirror)
        .filter(|answer| layout::is_named_like_input(answer))
        .filter_map(|answer| answer.parent())
        .collect();
    let mut seen = HashSet::new();
    for PlannedTest { test, answer, .. } in planned {
        let folder = answer.parent().unwrap_or(answer);
        let has_tests = || {
            out.join(&test.mirror).is_file()
                || (!ambiguous.contains(folder) && layout::holds_tests(&out.join(folder)))
        };
        if seen.insert(folder) && (is_own(&out.join(folder)) || has_tests()) {
            return crowded(&out.join(folder));
        }
    }
    Ok(())
}
