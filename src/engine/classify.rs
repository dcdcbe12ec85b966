//! Decides which problem a file is. The first way that applies decides; see [`ChosenBy`].
//!
//! Only the last way, the content, needs the file to be text.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Engine, SolverId};
use crate::job::{Cause, Choice, ChosenBy, Job, Outcome, contain};
use crate::problems;
use crate::text::{Diagnostic, Labels, Text, readable};

/// The job's solver, and what chose it.
pub(super) fn classify(engine: &Engine, job: &Job) -> Result<(SolverId, ChosenBy), Diagnostic> {
    if let Some(name) = job.problem {
        return Ok((engine.find(name).map_err(Diagnostic::new)?, ChosenBy::Flag));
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
    if let Some(solver) =
        titled.filter(|&solver| engine.built_in.iter().any(|&(id, _)| id == solver))
    {
        return Ok((solver, ChosenBy::Title));
    }
    Ok((by_content(engine, job.bytes)?, ChosenBy::Content))
}

/// If a name chose the problem and the input is malformed, says which other problem it would fit.
pub(crate) fn suggest_another_problem(mut outcome: Outcome, job: &Job) -> Outcome {
    let (Some(Choice { problem, by }), Err(refusal)) = (&outcome.choice, &mut outcome.result)
    else {
        return outcome;
    };
    if refusal.cause == Cause::Malformed
        && *by != ChosenBy::Content
        && let Ok(text) = Text::decode(job.bytes)
        && let mut others = problems::all().filter(|other| other.name() != problem)
        && let Ok(Some(other)) = contain(|| others.find(|other| other.recognise(&text).is_ok()))
    {
        let other = other.name();
        let help = format!("it was read as {problem} because of {by}, but it would fit {other}");
        refusal.diagnostic = refusal.diagnostic.clone().with_help(help);
    }
    outcome
}

fn by_header(engine: &Engine, labels: &Labels) -> Result<Option<SolverId>, Diagnostic> {
    let mut chosen = None;
    for header in labels.headers() {
        let solver = engine.find(&header.name);
        let solver =
            solver.map_err(|why| labels.error_at(&header, why, "expected a known name"))?;
        let first = *chosen.get_or_insert(solver);
        if first != solver {
            let [first, second] = [first, solver].map(|solver| engine[solver].name());
            let message = format!("one header names {first}, and another names {second}");
            return Err(labels.error_at(&header, message, "expected one header"));
        }
    }
    Ok(chosen)
}

/// The file's name, or else that of the nearest folder that names a problem.
fn by_path(engine: &Engine, path: &Path) -> Option<(SolverId, ChosenBy)> {
    let named = |name: &OsStr| engine.names.find_word(&readable(name.as_bytes()));
    // Every file in an inbox ends in `.in`, so that says nothing of this one.
    let is_input = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("in"));
    if let Some(solver) = named(if is_input { path.file_stem() } else { path.file_name() }?) {
        return Some((solver, ChosenBy::FileName));
    }
    let mut folders = path.ancestors().skip(1).map_while(Path::file_name);
    Some((folders.find_map(named)?, ChosenBy::FolderName))
}

fn by_content(engine: &Engine, file: &[u8]) -> Result<SolverId, Diagnostic> {
    let text = Text::decode(file)?;
    let (mut fitting, mut misfits) = (Vec::new(), Vec::new());
    for &(id, problem) in &engine.built_in {
        match problem.recognise(&text) {
            Ok(()) => fitting.push(id),
            Err(why) => misfits.push((problem.name(), why)),
        }
    }
    let refusal = match fitting[..] {
        [only] => return Ok(only),
        [] => {
            let misfits =
                misfits.iter().map(|(name, why)| format!("as {name} it fails {}", why.located()));
            let message = "cannot tell which problem this is: its content fits none";
            misfits.fold(Diagnostic::new(message), Diagnostic::with_help)
        }
        _ => {
            let names: Vec<_> = fitting.iter().map(|&id| engine[id].name()).collect();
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
