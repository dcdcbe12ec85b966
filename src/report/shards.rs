//! Checks that shards make one whole run, before those of `batch` or `judge` are merged.

use std::collections::BTreeMap;

use crate::fault::UsageError;
use crate::testset::{Shard, ShardRecord};

/// How many missing shards a message names.
const MOST_NAMED: usize = 20;

/// The result of a command that takes `--shard`.
pub(super) trait Sharded {
    /// What messages call it.
    const NOUN: &str;
    /// What different fingerprints mean, in words that follow "are shards of".
    const OTHER_RUNS: &str;

    /// It is `None` for the result of a whole run.
    fn shard(&self) -> Option<&ShardRecord>;
    fn was_stopped(&self) -> bool;
}

/// Checks that `shards` are of one run, and that each of its shards is there once and finished.
/// Each comes with the name of its file.
pub(super) fn check_whole<T: Sharded>(shards: &[(String, T)]) -> Result<(), UsageError> {
    let refuse = |message| Err(UsageError(message));
    let mut first = None;
    let mut files = BTreeMap::new();
    for (file, result) in shards {
        let Some(record) = result.shard() else {
            return refuse(format!("{file} is not the {} of a shard", T::NOUN));
        };
        let (first_file, first_record) = *first.get_or_insert((file, record));
        let (shard, first_shard) = (record.shard, first_record.shard);
        if shard.count != first_shard.count {
            return refuse(format!(
                "{first_file} is shard {first_shard} and {file} is shard {shard}: they are of \
                 different runs"
            ));
        }
        if record.set != first_record.set {
            return refuse(format!("{first_file} and {file} are shards of {}", T::OTHER_RUNS));
        }
        if let Some(other) = files.insert(shard.index, file) {
            return refuse(format!("shard {shard} is there twice: {other} and {file}"));
        }
        if result.was_stopped() {
            return refuse(format!(
                "shard {shard} was stopped before its end; run it again ({file})"
            ));
        }
    }

    let Some((_, record)) = first else { return refuse("there is no shard to merge".to_owned()) };
    let count = record.shard.count;
    let missing = (1..=count).filter(|index| !files.contains_key(index));
    let named: Vec<_> =
        missing.take(MOST_NAMED).map(|index| Shard { index, count }.to_string()).collect();
    match (count as usize).saturating_sub(files.len()) {
        _ if named.is_empty() => Ok(()),
        1 => refuse(format!("shard {} is missing", named[0])),
        lacking if lacking > named.len() => {
            refuse(format!("{lacking} shards are missing, among them {}", named.join(", ")))
        }
        _ => refuse(format!("shards {} are missing", named.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fake {
        record: Option<ShardRecord>,
        was_stopped: bool,
    }

    impl Sharded for Fake {
        const NOUN: &str = "result";
        const OTHER_RUNS: &str = "different things";

        fn shard(&self) -> Option<&ShardRecord> {
            self.record.as_ref()
        }

        fn was_stopped(&self) -> bool {
            self.was_stopped
        }
    }

    /// Each of `shards` is like `1/2`. A `!` after it stands for a stop, and a `?` for another set.
    fn check(shards: &str) -> Result<(), UsageError> {
        let fake = |text: &str| {
            let shard = text.trim_end_matches(['!', '?']).parse().ok();
            let record = shard.map(|shard| ShardRecord { shard, set: text.matches('?').collect() });
            (text.to_owned(), Fake { record, was_stopped: text.ends_with('!') })
        };
        check_whole(&shards.split_whitespace().map(fake).collect::<Vec<_>>())
    }

    #[test]
    fn only_all_the_finished_shards_of_one_run_pass() {
        assert_eq!(check("2/2 1/2"), Ok(()));
        for (shards, reason) in [
            ("", "no shard to merge"),
            ("1/2 whole", "whole is not the result of a shard"),
            ("1/2 2/3", "different runs"),
            ("1/2 2/2?", "shards of different things"),
            ("1/2 1/2", "shard 1/2 is there twice"),
            ("1/2 2/2!", "shard 2/2 was stopped"),
            ("1/2", "shard 2/2 is missing"),
            ("2/3", "shards 1/3, 3/3 are missing"),
            ("1/99", "98 shards are missing, among them 2/99"),
        ] {
            let UsageError(message) = check(shards).unwrap_err();
            assert!(message.contains(reason), "{message}");
        }
    }
}
