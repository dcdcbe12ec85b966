//! Joins the judgements of shards into the one that a single run would have given.

use crate::fault::UsageError;
use crate::judge::record::{Judgement, ProblemRecord, VERSION};
use crate::report::shards::{Sharded, check_whole};
use crate::testset::ShardRecord;
use crate::text::natural_key;

impl Sharded for Judgement {
    const NOUN: &str = "judgement";
    const OTHER_RUNS: &str = "different solutions, tests or limits";

    fn shard(&self) -> Option<&ShardRecord> {
        self.shard.as_ref()
    }

    fn was_stopped(&self) -> bool {
        self.stopped
    }
}

/// Each shard comes with the name of its file. The error says why they are not one whole run.
pub(crate) fn merge(shards: Vec<(String, Judgement)>) -> Result<Judgement, UsageError> {
    if let Some((file, other)) = shards.iter().find(|(_, shard)| shard.version != VERSION) {
        return Err(UsageError(format!(
            "{file} has format version {}, and this solverd reads {VERSION}",
            other.version
        )));
    }
    check_whole(&shards)?;
    let mut shards = shards.into_iter().map(|(_, judgement)| judgement);
    let mut whole = shards.next().expect("a whole run has at least one shard");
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
                        .filter(|finding| !known.findings.contains(finding))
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
fn require_same_conditions(one: &ProblemRecord, other: &ProblemRecord) -> Result<(), UsageError> {
    let differences = [
        ("time limits", one.time_limit_seconds != other.time_limit_seconds),
        ("memory limits", one.memory_limit_bytes != other.memory_limit_bytes),
        ("full marks", one.max_score != other.max_score),
        ("checkers", one.checker != other.checker),
        ("tests", one.tests != other.tests),
    ];
    match differences.into_iter().find(|&(_, differs)| differs) {
        Some((what, _)) => {
            Err(UsageError(format!("the shards judged {} with different {what}", one.name)))
        }
        None => Ok(()),
    }
}
