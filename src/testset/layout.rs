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

/// Most trusted first: in a Kattis package an `.out` beside an `.ans` is only an illustration.
pub(super) const ANSWER_EXTENSIONS: [&str; 8] =
    ["ans", "a", "out", "sol", "ANS", "A", "OUT", "SOL"];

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
        Some(extension) if is_one_of(extension, &ANSWER_EXTENSIONS) => Role::Answer,
        Some(_) if cms_number(path, "input").is_some() => Role::Input,
        Some(_) if cms_number(path, "output").is_some() => Role::Answer,
        Some(_) => Role::Other,
    }
}

/// The `01` of `clubs.01` is part of the name, and no extension.
pub(crate) fn extension(path: &Path) -> Option<&OsStr> {
    path.extension().filter(|end| !end.as_bytes().iter().all(u8::is_ascii_digit))
}

/// `input` with `new` in the place of its [`extension`].
pub(crate) fn with_extension(input: &Path, new: impl AsRef<OsStr>) -> PathBuf {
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

/// The answers to `input` that exist, most trusted first, among those with one of `extensions`.
pub(super) fn answers(
    input: &Path,
    extensions: &[&str],
    exists: impl Fn(&Path) -> bool + Copy,
) -> impl Iterator<Item = PathBuf> {
    let cms = cms_answer(input).into_iter().flat_map(|answer| {
        let beside = input.with_file_name(answer.file_name().unwrap_or_default());
        [answer, beside]
    });
    let by_stem = extensions.iter().map(|extension| with_extension(input, extension));
    let candidates = cms.chain(answers_by_full_name(input, extensions)).chain(by_stem);
    candidates.filter(move |answer| exists(answer) && owns(input, answer, exists))
}

/// `1.in.out` and the like, which no other input can mean.
fn answers_by_full_name(input: &Path, extensions: &[&str]) -> impl Iterator<Item = PathBuf> {
    let extensions = extension(input).into_iter().flat_map(move |_| extensions);
    extensions.map(|extension| input.with_added_extension(extension))
}

/// Whether a candidate `answer` is that of `input`, rather than of another input with its stem.
///
/// It goes to the input whose layout names answers so, unless that has one by its full name.
fn owns(input: &Path, answer: &Path, exists: impl Fn(&Path) -> bool) -> bool {
    let claimants = match answer.extension().unwrap_or_default().to_ascii_lowercase().as_bytes() {
        b"a" => ["", "in", "IN", "dat", "DAT"],
        b"ans" => ["dat", "DAT", "in", "IN", ""],
        b"out" | b"sol" => ["in", "IN", "dat", "DAT", ""],
        _ => return true,
    };
    let stem = answer.with_extension("");
    !claimants
        .iter()
        .map(|extension| stem.with_added_extension(extension))
        .take_while(|rival| rival.as_os_str() != input.as_os_str())
        .any(|rival| {
            exists(&rival)
                && !answers_by_full_name(&rival, &ANSWER_EXTENSIONS).any(|own| exists(&own))
        })
}

/// The name that the layout of `input` gives to its answer.
///
/// `example` is an answer from the same set, which settles what the input's name leaves open.
pub(crate) fn answer_name(input: &Path, example: Option<&Path>) -> PathBuf {
    let shown = example.and_then(Path::extension).filter(|e| is_one_of(e, &ANSWER_EXTENSIONS));
    if let Some(extension) = shown {
        return with_extension(input, extension);
    }
    let is_kattis = input.iter().any(|folder| folder == "sample" || folder == "secret");
    let usual = match extension(input) {
        None => "a",
        Some(extension) if is_kattis || extension.eq_ignore_ascii_case("dat") => "ans",
        Some(_) => "out",
    };
    cms_answer(input).unwrap_or_else(|| with_extension(input, usual))
}

/// Whether an answer that is written in `folder` could pass for that of a test there, or nearby.
pub(crate) fn holds_tests(folder: &Path) -> bool {
    let has_inputs = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
            let path = entry.path();
            let is_input = match role(&path) {
                Role::Input => true,
                Role::Bare => answers(&path, &ANSWER_EXTENSIONS, Path::is_file).next().is_some(),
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
    Some(match folder.ends_with("input") {
        true => folder.with_file_name("output").join(name),
        false => folder.join(name),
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
