//! Remembers the workers that a sender has heard of, also when they have left.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::needs::{Needs, has};
use super::offer::Offer;
use crate::judge::record::WorkerRecord;
use crate::sync::lock;
use crate::text::printable;
use crate::toolchain::Need;

/// For this long after it was last heard of, a worker may only be restarting.
const RESTART: Duration = Duration::from_secs(30);

/// By a worker's id.
#[derive(Default)]
pub(super) struct Roster(Mutex<BTreeMap<u64, Member>>);

struct Member {
    offer: Arc<Offer>,
    heard: Instant,
    is_present: bool,
    has_worked: bool,
}

impl Roster {
    pub(super) fn set_present(&self, workers: &[Arc<Offer>]) {
        let (mut members, heard) = (lock(&self.0), Instant::now());
        members.values_mut().for_each(|member| member.is_present = false);
        for offer in workers.iter().filter(|it| it.takes_errands()).cloned() {
            let has_worked = members.get(&offer.id).is_some_and(|it| it.has_worked);
            members.insert(offer.id, Member { offer, heard, is_present: true, has_worked });
        }
    }

    pub(super) fn note_work(&self, worker: &Offer) {
        lock(&self.0).entry(worker.id).and_modify(|member| member.has_worked = true);
    }

    /// Whether some worker has ever had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        lock(&self.0).values().any(|member| has(&member.offer, need))
    }

    /// A worker that has ever met `needs`.
    pub(super) fn any(&self, needs: &Needs) -> Option<Arc<Offer>> {
        lock(&self.0).values().map(|it| &it.offer).find(|it| needs.are_met_by(it)).cloned()
    }

    /// The fastest worker that meets `needs`, and is here or may soon be back.
    pub(super) fn fastest(&self, needs: &Needs) -> Option<Arc<Offer>> {
        let members = lock(&self.0);
        let recent = members.values().filter(|it| it.is_present || it.heard.elapsed() < RESTART);
        let able = recent.map(|member| &member.offer).filter(|offer| needs.are_met_by(offer));
        able.max_by(|one, other| one.speed.total_cmp(&other.speed)).cloned()
    }

    /// The workers that are here, and `with_departed` also those that did some work and left.
    pub(super) fn records(&self, with_departed: bool) -> Vec<WorkerRecord> {
        let record = |Member { offer, .. }: &Member| WorkerRecord {
            name: offer.shown_name(),
            speed: offer.speed,
            sandbox: offer.sandbox.iter().map(|layer| printable(layer.as_bytes())).collect(),
        };
        let counts = |it: &&Member| it.is_present || (with_departed && it.has_worked);
        lock(&self.0).values().filter(counts).map(record).collect()
    }
}
