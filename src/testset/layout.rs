//! The classic layouts: those of Kattis, Polygon, CMS, ejudge and eolymp.
//!
//! They settle what words of role leave open, such as which of `1.ans` and `1.out` is the answer,
//! and what a new answer is called. Users' output names depend on them, so they never change.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Marks a folder as solverd's own output, which is never searched for tests.
pub(crate) const STATE_FOLDER: &str = ".solverd";

/// An extension that the classic layouts give to answers, and the inputs that it can answer.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) answer: &'static str,
    /// Extensions of inputs, of which one may be empty. Where several inputs have the answer's
    /// stem, the first one here gets the answer.
    inputs: [&'static str; 5],
}

/// The most trusted answer comes first: in a Kattis package, an `.out` beside an `.ans` is only an
/// illustration.
pub(super) const ROWS: [Row; 8] = [
    Row { answer: "ans", inputs: ["dat", "DAT", "in", "IN", ""] },
    Row { answer: "a", inputs: ["", "in", "IN", "dat", "DAT"] },
    Row { answer: "out", inputs: ["in", "IN", "dat", "DAT", ""] },
    Row { answer: "sol", inputs: ["in", "IN", "dat", "DAT", ""] },
    Row { answer: "ANS", inputs: ["dat", "DAT", "in", "IN", ""] },
    Row { answer: "A", inputs: ["", "in", "IN", "dat", "DAT"] },
    Row { answer: "OUT", inputs: ["in", "IN", "dat", "DAT", ""] },
    Row { answer: "SOL", inputs: ["in", "IN", "dat", "DAT", ""] },
];

/// Extensions of inputs that say what kind of file it is, and so are no part of the test's name.
const FILE_TYPES: [&str; 5] = ["txt", "in", "inp", "dat", "i"];

/// Where Kattis and Polygon packages keep files that are wrong on purpose.
const COUNTEREXAMPLES: [&str; 7] = [
    "data/bad",
    "data/invalid_input",
    "data/invalid_inputs",
    "data/invalid_answer",
    "data/invalid_output",
    "tests/validator-tests",
    "tests/checker-tests",
];

/// What a file's name says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    /// A test if an answer lies beside it, and otherwise a `Makefile` or the like.
    Bare,
    Answer,
    Other,
}

pub(super) fn role(path: &Path) -> Role {
    let name = path.file_name().unwrap_or_default();
    match extension(path) {
        None if name.as_bytes().iter().all(u8::is_ascii_digit) => Role::Input,
        None => Role::Bare,
        Some(extension) if is_one_of(extension, &["in", "dat"]) => Role::Input,
        Some(extension) if row_of(extension).is_some() => Role::Answer,
        Some(_) if cms_number(path, "input").is_some() => Role::Input,
        Some(_) if cms_number(path, "output").is_some() => Role::Answer,
        Some(_) => Role::Other,
    }
}

/// The `01` of `clubs.01` is part of the name, and no extension.
pub(super) fn extension(path: &Path) -> Option<&OsStr> {
    path.extension().filter(|end| !end.as_bytes().iter().all(u8::is_ascii_digit))
}

/// `input` without its [`extension`].
pub(super) fn stem(input: &Path) -> PathBuf {
    with_extension(input, "")
}

/// `input` with `new` in the place of its [`extension`].
fn with_extension(input: &Path, new: &str) -> PathBuf {
    match extension(input) {
        Some(_) => input.with_extension(new),
        None => input.with_added_extension(new),
    }
}

/// Whether a file or folder is of no interest to anybody, and not worth a mention.
pub(super) fn is_litter(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b".") || name == "__MACOSX"
}

/// Whether `path` lies in a folder of files that exist to test a validator or a checker.
pub(super) fn is_counterexample(path: &Path) -> bool {
    path.ancestors().any(|folder| COUNTEREXAMPLES.iter().any(|name| folder.ends_with(name)))
}

/// A quick test that every [counterexample](is_counterexample) passes, and few other paths do.
pub(super) fn may_be_counterexample(path: &Path) -> bool {
    let path = path.as_os_str().as_bytes();
    memchr::memchr_iter(b'/', path).any(|slash| {
        let (above, below) = (&path[..slash], &path[slash + 1..]);
        [&b"bad"[..], b"invalid_"].iter().any(|start| below.starts_with(start))
            || above.ends_with(b"-tests")
    })
}

/// The answers to `input` that exist, most trusted first, by the CMS layout and by `rows`.
pub(super) fn answers(
    input: &Path,
    rows: &[Row],
    exists: impl Fn(&Path) -> bool + Copy,
) -> impl Iterator<Item = PathBuf> {
    let cms = cms_answer(input).into_iter().flat_map(|answer| {
        let beside = input.with_file_name(answer.file_name().unwrap_or_default());
        [answer, beside]
    });
    let by_stem = rows.iter().map(|row| with_extension(input, row.answer));
    let candidates = cms.chain(answers_by_full_name(input, rows)).chain(by_stem);
    candidates.filter(move |answer| exists(answer) && owns(input, answer, exists))
}

/// `1.in.out` and the like, which no other input can mean.
fn answers_by_full_name(input: &Path, rows: &[Row]) -> impl Iterator<Item = PathBuf> {
    let rows = extension(input).into_iter().flat_map(move |_| rows);
    rows.map(|row| input.with_added_extension(row.answer))
}

/// Whether a candidate `answer` is that of `input`, rather than of another input with its stem.
///
/// It goes to the first input in its row, unless that input has an answer by its full name.
fn owns(input: &Path, answer: &Path, exists: impl Fn(&Path) -> bool) -> bool {
    let Some(row) = answer.extension().and_then(row_of) else { return true };
    let stem = answer.with_extension("");
    !row.inputs
        .iter()
        .map(|extension| stem.with_added_extension(extension))
        .take_while(|rival| rival.as_os_str() != input.as_os_str())
        .any(|rival| exists(&rival) && !answers_by_full_name(&rival, &ROWS).any(|own| exists(&own)))
}

fn row_of(answer_extension: &OsStr) -> Option<&'static Row> {
    ROWS.iter().find(|row| answer_extension.eq_ignore_ascii_case(row.answer))
}

/// The name that the layout of `input` usually gives to its answer.
pub(super) fn usual_answer(input: &Path) -> PathBuf {
    let is_kattis = input.iter().any(|folder| folder == "sample" || folder == "secret");
    let usual = match extension(input) {
        None => "a",
        Some(extension) if is_kattis || extension.eq_ignore_ascii_case("dat") => "ans",
        Some(_) => "out",
    };
    cms_answer(input).unwrap_or_else(|| with_extension(input, usual))
}

/// Whether the extension of `input` only tells its type. The `1a` of `x.in.1a` names the test.
pub(super) fn has_file_type(input: &Path) -> bool {
    input.extension().is_some_and(|extension| is_one_of(extension, &FILE_TYPES))
}

/// Whether the classic layouts take a file of this name for an input, with or without an answer.
pub(crate) fn is_named_like_input(path: &Path) -> bool {
    role(path) == Role::Input
}

/// Whether an answer that is written in `folder` could pass for that of a test there, or nearby.
pub(crate) fn holds_tests(folder: &Path) -> bool {
    let has_inputs = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
            let path = entry.path();
            let is_input = match role(&path) {
                Role::Input => true,
                Role::Bare => answers(&path, &ROWS, Path::is_file).next().is_some(),
                Role::Answer | Role::Other => false,
            };
            is_input && path.is_file()
        })
    };
    has_inputs(folder)
        || (folder.ends_with("output") && has_inputs(&folder.with_file_name("input")))
}

/// `output/output7.txt` for `input/input7.txt`.
fn cms_answer(input: &Path) -> Option<PathBuf> {
    let name = format!("output{}.txt", cms_number(input, "input")?);
    let folder = input.parent()?;
    Some(if folder.ends_with("input") {
        folder.with_file_name("output").join(name)
    } else {
        folder.join(name)
    })
}

/// The `7` of `input7.txt`, with any separator before it. It may be empty.
fn cms_number<'a>(path: &'a Path, prefix: &str) -> Option<&'a str> {
    let number = path.file_name()?.to_str()?.strip_prefix(prefix)?.strip_suffix(".txt")?;
    number.bytes().all(|byte| byte.is_ascii_digit() || b"_-.".contains(&byte)).then_some(number)
}

fn is_one_of(extension: &OsStr, extensions: &[&str]) -> bool {
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
