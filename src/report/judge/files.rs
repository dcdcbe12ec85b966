//! Writes a judgement to its output folder: the JSON, the pages, the standings and the texts.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::feedback::author_text;
use super::page::page;
use super::standings::Standings;
use super::wording::problem_of;
use crate::config::Feedback;
use crate::fault::MachineError;
use crate::judge::record::{Judgement, SolutionRecord};
use crate::report::OutFolder;

/// The folder of the authors' texts.
const TEXTS: &str = "solutions";

/// Removes what the last run wrote, which must not speak for a run that dies.
pub(crate) fn withdraw(out: &OutFolder) -> Result<(), MachineError> {
    let names = names(out);
    let last = fs::read(out.path().join(&names[0])).ok();
    let last = last.and_then(|json| serde_json::from_slice::<Judgement>(&json).ok());
    for name in last.iter().flat_map(text_names) {
        let _ = out.remove(&name);
        let folders = name.ancestors().skip(1).filter(|folder| folder.starts_with(TEXTS));
        let _ = folders.map(|folder| out.path().join(folder)).try_for_each(fs::remove_dir);
    }
    names.iter().try_for_each(|name| out.remove(name))
}

/// Returns the path of the page.
pub(crate) fn write(
    out: &OutFolder,
    judgement: &Judgement,
    feedback: Feedback,
) -> Result<PathBuf, MachineError> {
    let mut texts = Vec::new();
    for (solution, name) in judgement.solutions.iter().zip(text_names(judgement)) {
        let problem = problem_of(judgement, solution);
        texts.push(out.stage(&name, author_text(solution, problem, feedback).as_bytes())?);
    }
    out.publish(&texts)?;

    let (names, standings) = (names(out), Standings::of(judgement));
    let (json, report) = (judgement.to_json(), page(judgement));
    let (table, csv) = (standings.page(None), standings.csv());
    out.write_results(&names, [json.as_bytes(), report.as_bytes(), table.as_bytes(), &csv])?;
    Ok(out.path().join(&names[1]))
}

fn names(out: &OutFolder) -> [PathBuf; 4] {
    [("judge", "json"), ("report", "html"), ("standings", "html"), ("standings", "csv")]
        .map(|(stem, extension)| out.own_name(stem, extension))
}

/// A name for each solution's text that any file system takes, and tells from the others.
fn text_names(judgement: &Judgement) -> Vec<PathBuf> {
    let stem = |solution: &SolutionRecord| {
        // Two packages may each have an `accepted/a.cpp`.
        let package = solution
            .problem
            .as_deref()
            .filter(|_| judgement.is_verification && judgement.problems.len() > 1);
        let own = Path::new(package.unwrap_or_default()).join(&solution.name);
        let parts = own.components().filter(|part| matches!(part, Component::Normal(_)));
        let parts: Vec<_> =
            parts.map(|part| portable(&part.as_os_str().to_string_lossy())).collect();
        format!("{TEXTS}/{}", parts.join("/"))
    };
    let stems: Vec<_> = judgement.solutions.iter().map(stem).collect();
    let folders = stems.iter().flat_map(|stem| Path::new(stem).ancestors().skip(1));
    let mut taken: HashSet<_> =
        folders.map(|folder| folder.to_string_lossy().to_lowercase()).collect();
    let name = |stem: &String| {
        let numbered = (2..).map(|number| format!("{stem}.{number}.txt"));
        let mut names = [format!("{stem}.txt")].into_iter().chain(numbered);
        names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default().into()
    };
    stems.iter().map(name).collect()
}

fn portable(name: &str) -> String {
    const LONGEST: usize = 240;
    name[..name.floor_char_boundary(LONGEST)]
        .replace(['\\', ':', '*', '?', '"', '<', '>', '|'], "_")
}
