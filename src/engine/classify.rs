//! Decides which problem a file is. The first way that applies decides; see [`ChosenBy`].
//!
//! Only the last way, the content, needs the file to be text.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Engine;
use crate::job::{Cause, Choice, ChosenBy, Job, Refusal};
use crate::problems;
use crate::text::{Diagnostic, Labels, Text, readable};

/// The index of the job's solver, and what chose it.
pub(super) fn classify(engine: &Engine, job: &Job) -> Result<(usize, ChosenBy), Diagnostic> {
    if let Some(name) = job.problem {
        return Ok((engine.index(name).map_err(Diagnostic::new)?, ChosenBy::Flag));
    }
    let labels = Labels::of(job.bytes);
    if let Some(solver) = by_header(engine, &labels)? {
        return Ok((solver, ChosenBy::Header));
    }
    if let Some((glob, solver)) = engine.rules.iter().find(|(glob, _)| glob.matches(job.name)) {
        return Ok((*solver, ChosenBy::Rule(glob.as_str().to_owned())));
    }
    if let Some(chosen) = by_path(engine, job.name) {
        return Ok(chosen);
    }
    let titled = labels.title().and_then(|title| engine.names.find(&title));
    if let Some(solver) = titled.filter(|&solver| solver < problems::all().count()) {
        return Ok((solver, ChosenBy::Title));
    }
    Ok((by_content(engine, job.bytes)?, ChosenBy::Content))
}

/// Adds to the refusal of a named file that the name may be what is wrong.
pub(super) fn doubt(mut refusal: Refusal, choice: &Choice, job: &Job) -> Refusal {
    if refusal.cause != Cause::Malformed || choice.by == ChosenBy::Content {
        return refusal;
    }
    let Ok(text) = Text::decode(job.bytes) else { return refusal };
    let Choice { problem, by } = choice;
    let other = super::contain(|| {
        problems::all().find(|other| other.name() != problem && other.recognise(&text).is_ok())
    });
    if let Ok(Some(other)) = other {
        let other = other.name();
        refusal.diagnostic = refusal.diagnostic.with_help(format!(
            "it was read as {problem} because of {by}, but it would fit {other}"
        ));
    }
    refusal
}

fn by_header(engine: &Engine, labels: &Labels) -> Result<Option<usize>, Diagnostic> {
    let mut chosen = None;
    for header in labels.headers() {
        let solver = engine.index(&header.name);
        let solver =
            solver.map_err(|why| labels.error_at(&header, why, "expected a known name"))?;
        let first = *chosen.get_or_insert(solver);
        if first != solver {
            let [first, second] = [first, solver].map(|solver| engine.solvers[solver].name());
            let message = format!("one header names {first}, and another names {second}");
            return Err(labels.error_at(&header, message, "expected one header"));
        }
    }
    Ok(chosen)
}

/// The file's name, or else that of the nearest folder that names a problem.
fn by_path(engine: &Engine, path: &Path) -> Option<(usize, ChosenBy)> {
    let named = |name: &OsStr| engine.names.find_word(&readable(name.as_bytes()));
    // Every file in an inbox ends in `.in`, so that says nothing of this one.
    let is_input = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("in"));
    if let Some(solver) = named(if is_input { path.file_stem() } else { path.file_name() }?) {
        return Some((solver, ChosenBy::FileName));
    }
    let mut folders = path.ancestors().skip(1).map_while(Path::file_name);
    Some((folders.find_map(named)?, ChosenBy::FolderName))
}

fn by_content(engine: &Engine, file: &[u8]) -> Result<usize, Diagnostic> {
    let text = Text::decode(file)?;
    let verdicts: Vec<_> =
        problems::all().map(|problem| (problem.name(), problem.recognise(&text))).collect();
    let fitting: Vec<_> = (0..verdicts.len()).filter(|&index| verdicts[index].1.is_ok()).collect();
    let refusal = match fitting[..] {
        [only] => return Ok(only),
        [] => {
            let misfits = verdicts.iter().filter_map(|(name, verdict)| {
                Some(format!("as {name} it fails {}", verdict.as_ref().err()?.located()))
            });
            let message = "cannot tell which problem this is: its content fits none";
            misfits.fold(Diagnostic::new(message), Diagnostic::with_help)
        }
        _ => {
            let names: Vec<_> = fitting.iter().map(|&index| verdicts[index].0).collect();
            let names = names.join(" and ");
            Diagnostic::new(format!("cannot tell which problem this is: its content fits {names}"))
        }
    };
    Err(refusal.with_help(format!(
        "name one of {} in a first line `# problem: NAME`, in the name of the file or its folder, \
         in the config's [[rules]], or with --problem",
        engine.known_names()
    )))
}
