//! Joins the reports of shards into the report that one run over the whole set would have given.

use std::collections::BTreeMap;

use super::{Leftovers, Part, ProblemUse, Report, Run, Shard};
use crate::text::{natural_key, printable};

/// Merges reports, each given with the name of its file. The error says why they are no whole.
pub(crate) fn merge(reports: Vec<(String, Report)>) -> Result<Report, String> {
    check_whole(&reports)?;
    let problems = common_problems(&reports)?;
    let (mut tests, mut seconds, mut leftovers) = (Vec::new(), 0.0_f64, Leftovers::default());
    for (_, report) in reports {
        tests.extend(report.tests);
        seconds = seconds.max(report.summary.seconds);
        // Each shard searched the whole set, so each saw the same leftovers.
        let Report { skipped, answers_without_input, .. } = report;
        leftovers = Leftovers { skipped, answers_without_input };
    }
    tests.sort_by_cached_key(|test| natural_key(&test.name));
    Ok(Report::new(Run { tests, unfinished: 0, seconds, problems, leftovers, part: None }))
}

/// Holds the reports to be of one run, with each of its shards there once and finished.
fn check_whole(reports: &[(String, Report)]) -> Result<(), String> {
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
fn common_problems(reports: &[(String, Report)]) -> Result<Vec<ProblemUse>, String> {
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
