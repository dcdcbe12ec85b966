//! Joins the judgements of shards into the one that a single run would have given.

use std::collections::BTreeMap;

use super::record::{Judgement, ProblemRecord, VERSION};
use crate::text::natural_key;

/// Each comes with the name of its file. The error says why they are not one whole run.
pub(crate) fn merge(shards: Vec<(String, Judgement)>) -> Result<Judgement, String> {
    check_whole(&shards)?;
    let mut shards = shards.into_iter().map(|(_, judgement)| judgement);
    let mut whole = shards.next().ok_or("there is no shard to merge")?;
    for shard in shards {
        whole.seconds = whole.seconds.max(shard.seconds);
        whole.sandbox.retain(|layer| shard.sandbox.contains(layer));
        whole.machine_failed |= shard.machine_failed;
        for worker in shard.workers.into_iter().flatten() {
            let known = whole.workers.get_or_insert_default();
            known.retain(|known| known.name != worker.name);
            known.push(worker);
        }
        whole.solutions.extend(shard.solutions);
        for problem in shard.problems {
            match whole.problems.iter_mut().find(|known| known.name == problem.name) {
                Some(known) => {
                    require_same_conditions(known, &problem)?;
                    let new: Vec<_> = problem
                        .findings
                        .into_iter()
                        .filter(|it| !known.findings.contains(it))
                        .collect();
                    known.findings.extend(new);
                }
                None => whole.problems.push(problem),
            }
        }
    }
    whole.solutions.sort_by_cached_key(|solution| natural_key(&solution.name));
    Ok(Judgement { shard: None, ..whole })
}

/// The fingerprint of a shard is taken before a time limit is inferred, so that may still differ.
fn require_same_conditions(one: &ProblemRecord, other: &ProblemRecord) -> Result<(), String> {
    let differences = [
        ("time limits", one.time_limit_seconds != other.time_limit_seconds),
        ("memory limits", one.memory_limit_bytes != other.memory_limit_bytes),
        ("full marks", one.max_score != other.max_score),
        ("checkers", one.checker != other.checker),
        ("tests", one.tests != other.tests),
    ];
    match differences.into_iter().find(|&(_, differs)| differs) {
        Some((what, _)) => Err(format!("the shards judged {} with different {what}", one.name)),
        None => Ok(()),
    }
}

fn check_whole(shards: &[(String, Judgement)]) -> Result<(), String> {
    let (mut model, mut files) = (None, BTreeMap::new());
    for (file, judgement) in shards {
        if judgement.version != VERSION {
            return Err(format!(
                "{file} has format version {}, and this solverd reads {VERSION}",
                judgement.version
            ));
        }
        let shard =
            judgement.shard.as_ref().ok_or(format!("{file} is not the judgement of a shard"))?;
        let (model_file, model) = *model.get_or_insert((file, shard));
        let (index, count) = (shard.index, shard.count);
        if (count, &shard.set) != (model.count, &model.set) {
            return Err(format!(
                "{model_file} and {file} are shards of different solutions, tests or limits"
            ));
        } else if let Some(other) = files.insert(index, file) {
            return Err(format!("shard {index}/{count} is there twice: {other} and {file}"));
        } else if judgement.stopped {
            return Err(format!(
                "shard {index}/{count} was stopped before its end; run it again ({file})"
            ));
        }
    }
    let count = model.map_or(0, |(_, shard)| shard.count);
    match (1..=count).find(|index| !files.contains_key(index)) {
        Some(index) => Err(format!("shard {index}/{count} is missing")),
        None => Ok(()),
    }
}
