//! Joins the reports of shards into the report that one run over the whole set would have given.

use std::collections::{BTreeMap, HashSet};
use std::path::{self, Path};

use super::json::{About, Part, ProblemUse, Run, SetReport};
use super::shard::Shard;
use crate::testset::{Leftovers, follow, relative};
use crate::text::{natural_key, printable};

/// Merges reports, each given with the name of its file. The error says why they do not make one run.
pub(crate) fn merge(reports: Vec<(String, SetReport)>) -> Result<SetReport, String> {
    check_whole(&reports)?;
    let problems = common_problems(&reports)?;
    let (mut tests, mut seconds, mut about) = (Vec::new(), 0.0_f64, About::default());
    for (_, report) in reports {
        let SetReport { skipped, answers_without_input, .. } = report;
        tests.extend(report.tests);
        seconds = seconds.max(report.summary.seconds);
        // Each shard searched the whole set, so each saw the same leftovers.
        about.leftovers = Leftovers { skipped, answers_without_input };
        add_new(&mut about.sets, report.sets);
        add_new(&mut about.patterns, report.patterns);
        add_new(&mut about.warnings, report.warnings);
    }
    tests.sort_by_cached_key(|test| natural_key(&test.name));
    about.has_lost_answers = !about.leftovers.answers_without_input.is_empty()
        && tests.iter().any(|test| test.expected.is_none());
    Ok(SetReport::new(Run { tests, unfinished: 0, seconds, problems, part: None, about }))
}

impl SetReport {
    /// Makes the links of a report that was read from `file` start at the folder `out`.
    pub(crate) fn move_links(&mut self, file: &Path, out: &Path) {
        let real = |path: &Path| path.canonicalize().or_else(|_| path::absolute(path));
        let (Ok(mut folder), Ok(out)) = (real(file), real(out)) else { return };
        folder.pop();
        if folder == out {
            return;
        }
        let moved = |link: &Option<String>| {
            let target = follow(&folder, link.as_ref()?.as_ref());
            relative(&out, &target).into_os_string().into_string().ok()
        };
        for test in &mut self.tests {
            test.input_link = moved(&test.input_link);
            test.expected_link = moved(&test.expected_link);
            test.output_link = moved(&test.output);
        }
    }
}

fn add_new(texts: &mut Vec<String>, more: Vec<String>) {
    let known: HashSet<_> = texts.iter().cloned().collect();
    texts.extend(more.into_iter().filter(|text| !known.contains(text)));
}

/// Checks that the reports are of one run, with each of its shards there once and finished.
fn check_whole(reports: &[(String, SetReport)]) -> Result<(), String> {
    let mut first: Option<(&str, &Part)> = None;
    let mut files = BTreeMap::new();
    for (file, report) in reports {
        let part = report.shard.as_ref().ok_or(format!("{file} is not the report of a shard"))?;
        let (model_file, model) = *first.get_or_insert((file, part));
        let shard = part.shard;
        if shard.count != model.shard.count {
            let model = model.shard;
            return Err(format!(
                "{model_file} is shard {model} and {file} is shard {shard}: they are of different runs"
            ));
        }
        if part.set != model.set {
            return Err(format!(
                "{model_file} and {file} are shards of different sets, or ran with another --problem"
            ));
        }
        if let Some(other) = files.insert(shard.index, file) {
            return Err(format!("shard {shard} is there twice: {other} and {file}"));
        }
        if !report.is_complete() {
            return Err(format!("shard {shard} was stopped before its end; run it again ({file})"));
        }
    }

    let count = first.ok_or("there is no shard to merge")?.1.shard.count;
    let missing = (1..=count).filter(|index| !files.contains_key(index));
    let missing: Vec<_> =
        missing.take(20).map(|index| Shard { index, count }.to_string()).collect();
    match (count as usize).saturating_sub(files.len()) {
        _ if missing.is_empty() => Ok(()),
        1 => Err(format!("shard {} is missing", missing[0])),
        lacking if lacking > missing.len() => {
            Err(format!("{lacking} shards are missing, among them {}", missing.join(", ")))
        }
        _ => Err(format!("shards {} are missing", missing.join(", "))),
    }
}

/// The problems of all the shards, which must agree on how each was solved.
fn common_problems(reports: &[(String, SetReport)]) -> Result<Vec<ProblemUse>, String> {
    let mut problems = BTreeMap::new();
    for (file, report) in reports {
        for problem in &report.problems {
            let (model_file, model) = *problems.entry(&problem.name).or_insert((file, problem));
            if model.version != problem.version {
                let name = printable(problem.name.as_bytes());
                return Err(format!("{model_file} and {file} used different versions of {name}"));
            }
        }
    }
    Ok(problems.into_values().map(|(_, problem)| problem.clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::set::TestResult;

    #[test]
    fn links_follow_a_report_into_another_folder() {
        let test = TestResult {
            input_link: Some("../../set/1.in".into()),
            output: Some("set/1.out".into()),
            ..TestResult::default()
        };
        let (problems, about) = Default::default();
        let run =
            Run { tests: vec![test], unfinished: 0, seconds: 0.0, problems, part: None, about };
        let mut report = SetReport::new(run);
        report.move_links("/none/shards/1/report.json".as_ref(), "/none/all".as_ref());
        let TestResult { input_link, output_link, .. } = &report.tests[0];
        assert_eq!(input_link.as_deref(), Some("../set/1.in"));
        assert_eq!(output_link.as_deref(), Some("../shards/1/set/1.out"));
    }
}
