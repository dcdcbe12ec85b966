//! Remembers the workers that a sender has heard of, also when they have left.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::needs::{Needs, has};
use super::worker_info::WorkerInfo;
use crate::judge::record::WorkerRecord;
use crate::text::printable;
use crate::toolchain::Need;

/// For this long after it was last heard of, a worker may only be restarting.
const RESTART: Duration = Duration::from_secs(30);

/// By a worker's id.
#[derive(Default)]
pub(super) struct Roster(Mutex<BTreeMap<u64, Member>>);

struct Member {
    info: Arc<WorkerInfo>,
    heard: Instant,
    is_present: bool,
    has_worked: bool,
}

impl Roster {
    pub(super) fn set_present(&self, workers: &[Arc<WorkerInfo>]) {
        let (mut members, heard) = (self.0.lock(), Instant::now());
        members.values_mut().for_each(|member| member.is_present = false);
        for info in workers.iter().filter(|worker| worker.takes_orders()).cloned() {
            let has_worked = members.get(&info.id).is_some_and(|member| member.has_worked);
            members.insert(info.id, Member { info, heard, is_present: true, has_worked });
        }
    }

    pub(super) fn note_work(&self, worker: &WorkerInfo) {
        self.0.lock().entry(worker.id).and_modify(|member| member.has_worked = true);
    }

    /// Whether some worker has ever had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        self.0.lock().values().any(|member| has(&member.info, need))
    }

    /// A worker that has ever met `needs`.
    pub(super) fn any(&self, needs: &Needs) -> Option<Arc<WorkerInfo>> {
        self.0
            .lock()
            .values()
            .map(|member| &member.info)
            .find(|info| needs.are_met_by(info))
            .cloned()
    }

    /// The fastest worker that meets `needs`, and is here or may soon be back.
    pub(super) fn fastest(&self, needs: &Needs) -> Option<Arc<WorkerInfo>> {
        let members = self.0.lock();
        let recent =
            members.values().filter(|member| member.is_present || member.heard.elapsed() < RESTART);
        let able = recent.map(|member| &member.info).filter(|info| needs.are_met_by(info));
        able.max_by(|one, other| one.speed.total_cmp(&other.speed)).cloned()
    }

    /// The workers that are here, and `with_departed` also those that did some work and left.
    pub(super) fn records(&self, with_departed: bool) -> Vec<WorkerRecord> {
        let record = |Member { info, .. }: &Member| WorkerRecord {
            name: info.shown_name(),
            speed: info.speed,
            sandbox: info.sandbox.iter().map(|layer| printable(layer.as_bytes())).collect(),
        };
        let counts = |member: &&Member| member.is_present || (with_departed && member.has_worked);
        self.0.lock().values().filter(counts).map(record).collect()
    }
}
