//! The workers that a sender has read of in their bucket, also when they have left.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use futures_util::future::try_join_all;

use super::needs::WorkerInfo;
use super::streams::Streams;
use super::{Error, other_release};
use crate::judge::record::WorkerRecord;
use crate::text::printable;

#[derive(Default)]
pub(super) struct Roster {
    /// By a worker's id.
    members: BTreeMap<u64, Member>,
    /// Why the bucket could not be read the last time.
    pub(super) outage: Option<String>,
    /// Words about a worker of another release.
    pub(super) mismatch: Option<String>,
}

struct Member {
    info: Arc<WorkerInfo>,
    is_present: bool,
    has_worked: bool,
}

/// The entries that have not expired.
pub(super) async fn read(streams: &Streams) -> Result<Vec<bytes::Bytes>, Error> {
    let bucket = &streams.workers;
    let subjects: Vec<_> = bucket.stream.info_with_subjects(">").await?.try_collect().await?;
    let keys = subjects.iter().filter_map(|(subject, _)| subject.strip_prefix(&bucket.prefix));
    Ok(try_join_all(keys.map(|key| bucket.get(key))).await?.into_iter().flatten().collect())
}

impl Roster {
    pub(super) fn update(&mut self, entries: &[bytes::Bytes]) {
        (self.outage, self.mismatch) = (None, None);
        self.members.values_mut().for_each(|member| member.is_present = false);
        for entry in entries {
            if let Some(words) = other_release::in_words("worker", entry) {
                self.mismatch = Some(words);
            } else if let Ok(info) = serde_json::from_slice::<WorkerInfo>(entry) {
                let has_worked = self.members.get(&info.id).is_some_and(|member| member.has_worked);
                self.members
                    .insert(info.id, Member { info: info.into(), is_present: true, has_worked });
            }
        }
    }

    pub(super) fn note_work(&mut self, info: &Arc<WorkerInfo>) {
        let new = || Member { info: Arc::clone(info), is_present: true, has_worked: true };
        self.members.entry(info.id).or_insert_with(new).has_worked = true;
    }

    pub(super) fn present(&self) -> impl Iterator<Item = &Arc<WorkerInfo>> {
        self.members.values().filter(|member| member.is_present).map(|member| &member.info)
    }

    pub(super) fn is_present(&self, id: u64) -> bool {
        self.members.get(&id).is_some_and(|member| member.is_present)
    }

    pub(super) fn ever_seen(&self) -> impl Iterator<Item = &Arc<WorkerInfo>> {
        self.members.values().map(|member| &member.info)
    }

    /// The workers that run solutions, and `with_departed` also those that did some work and left.
    pub(super) fn records(&self, with_departed: bool) -> Vec<WorkerRecord> {
        let record = |Member { info, .. }: &Member| WorkerRecord {
            name: info.shown_name(),
            speed: info.speed,
            sandbox: info.sandbox.iter().map(|layer| printable(layer.as_bytes())).collect(),
        };
        let counts = |member: &&Member| member.is_present || (with_departed && member.has_worked);
        let judging = self.members.values().filter(|member| member.info.runs_solutions());
        judging.filter(counts).map(record).collect()
    }
}
