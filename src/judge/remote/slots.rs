//! Shares the workers' slots among a sender's threads. Those who wait are served in their order.
//!
//! Slots only balance the load. A worker queues what it gets beyond its slots, from any sender.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::needs::Needs;
use super::offer::Offer;
use crate::sync::lock;

/// A worker that fails at once would otherwise take the errands from those that work.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Slots(Mutex<State>);

#[derive(Default)]
struct State {
    workers: Vec<Arc<Offer>>,
    /// By a worker's id.
    taken: HashMap<u64, usize>,
    /// By a worker's id: when it last failed, and its words.
    failures: HashMap<u64, (Instant, String)>,
    waiting: Vec<(Arc<Needs>, Sender<Arc<Offer>>)>,
}

/// The right to give one worker one errand after another.
pub(crate) struct Slot<'a> {
    slots: &'a Slots,
    pub(crate) worker: Arc<Offer>,
}

/// A place in the line for a slot.
pub(super) struct Ticket<'a> {
    slots: &'a Slots,
    channel: (Sender<Arc<Offer>>, Receiver<Arc<Offer>>),
}

impl Slots {
    pub(super) fn set_workers(&self, workers: Vec<Arc<Offer>>) {
        let mut state = lock(&self.0);
        state.workers = workers;
        state.failures.retain(|_, (since, _)| since.elapsed() < REST_AFTER_FAILURE);
        state.hand_out();
    }

    /// Gives `worker` no errands for a while.
    pub(super) fn rest(&self, worker: &Offer, why: String) {
        lock(&self.0).failures.insert(worker.id, (Instant::now(), why));
    }

    /// The workers that meet `needs`, each with the words of its failure if it is resting.
    pub(super) fn able(&self, needs: &Needs) -> Vec<(Arc<Offer>, Option<String>)> {
        let state = lock(&self.0);
        let failure = |worker: &Offer| state.failures.get(&worker.id).map(|(_, why)| why.clone());
        let able = state.workers.iter().filter(|worker| needs.are_met_by(worker));
        able.map(|worker| (Arc::clone(worker), failure(worker))).collect()
    }

    pub(super) fn queue(&self, needs: &Arc<Needs>) -> Ticket<'_> {
        let (channel, mut state) = (crossbeam_channel::bounded(1), lock(&self.0));
        state.waiting.push((Arc::clone(needs), channel.0.clone()));
        state.hand_out();
        Ticket { slots: self, channel }
    }

    /// A slot that nobody waits for, on a worker that `is_welcome`.
    pub(super) fn spare(&self, is_welcome: impl Fn(&Offer) -> bool) -> Option<Slot<'_>> {
        lock(&self.0).take(is_welcome).map(|worker| Slot { slots: self, worker })
    }
}

impl State {
    fn hand_out(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|(needs, channel)| {
            self.take(|it| needs.are_met_by(it)).map(|worker| channel.send(worker)).is_none()
        });
        self.waiting = waiting;
    }

    /// Takes a slot on the worker that has the most free ones.
    fn take(&mut self, is_welcome: impl Fn(&Offer) -> bool) -> Option<Arc<Offer>> {
        let free = |it: &Offer| it.slots.saturating_sub(*self.taken.get(&it.id).unwrap_or(&0));
        let is_open = |it: &&Arc<Offer>| {
            free(it) > 0 && !self.failures.contains_key(&it.id) && is_welcome(it)
        };
        let worker = Arc::clone(self.workers.iter().filter(is_open).max_by_key(|it| free(it))?);
        *self.taken.entry(worker.id).or_default() += 1;
        Some(worker)
    }
}

impl<'a> Ticket<'a> {
    pub(super) fn wait(&self, longest: Duration) -> Option<Slot<'a>> {
        let worker = self.channel.1.recv_timeout(longest).ok()?;
        Some(Slot { slots: self.slots, worker })
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.slots.0).waiting.retain(|(_, channel)| !channel.same_channel(&self.channel.0));
        // A slot that came at the last moment must be given back.
        drop(self.wait(Duration::ZERO));
    }
}

impl Slot<'_> {
    /// Whether somebody who has no slot at all could use this one.
    pub(crate) fn is_wanted(&self) -> bool {
        lock(&self.slots.0).waiting.iter().any(|(needs, _)| needs.are_met_by(&self.worker))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.slots.0);
        state.taken.entry(self.worker.id).and_modify(|taken| *taken -= 1);
        state.hand_out();
    }
}
