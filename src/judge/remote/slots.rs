//! Shares the workers' slots among a sender's threads. Those who wait are served in their order.
//!
//! Slots only balance the load. A worker queues what it gets beyond its slots, from any sender.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::needs::Needs;
use super::worker_info::WorkerInfo;

/// A worker that fails at once would otherwise take the orders from those that work.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Slots(Mutex<State>);

#[derive(Default)]
struct State {
    workers: Vec<Arc<WorkerInfo>>,
    /// By a worker's id.
    taken: HashMap<u64, usize>,
    /// By a worker's id: when it last failed, and its words.
    failures: HashMap<u64, (Instant, String)>,
    waiting: Vec<(Arc<Needs>, Sender<Arc<WorkerInfo>>)>,
}

/// The right to give one worker one order after another.
pub(crate) struct Slot {
    slots: Arc<Slots>,
    pub(crate) worker: Arc<WorkerInfo>,
}

/// A place in the line for a slot.
pub(super) struct Ticket<'a> {
    slots: &'a Arc<Slots>,
    channel: (Sender<Arc<WorkerInfo>>, Receiver<Arc<WorkerInfo>>),
}

impl Slots {
    pub(super) fn set_workers(&self, workers: Vec<Arc<WorkerInfo>>) {
        let mut state = self.0.lock();
        state.workers = workers;
        state.failures.retain(|_, (since, _)| since.elapsed() < REST_AFTER_FAILURE);
        state.hand_out();
    }

    /// Gives `worker` no orders for a while.
    pub(super) fn rest(&self, worker: &WorkerInfo, why: String) {
        self.0.lock().failures.insert(worker.id, (Instant::now(), why));
    }

    /// The workers that meet `needs`, each with the words of its failure if it is resting.
    pub(super) fn able(&self, needs: &Needs) -> Vec<(Arc<WorkerInfo>, Option<String>)> {
        let state = self.0.lock();
        let failure =
            |worker: &WorkerInfo| state.failures.get(&worker.id).map(|(_, why)| why.clone());
        let able = state.workers.iter().filter(|worker| needs.are_met_by(worker));
        able.map(|worker| (Arc::clone(worker), failure(worker))).collect()
    }

    pub(super) fn queue<'a>(self: &'a Arc<Self>, needs: &Arc<Needs>) -> Ticket<'a> {
        let (channel, mut state) = (crossbeam_channel::bounded(1), self.0.lock());
        state.waiting.push((Arc::clone(needs), channel.0.clone()));
        state.hand_out();
        Ticket { slots: self, channel }
    }

    /// A slot that nobody waits for, on a worker that `is_welcome`.
    pub(super) fn spare(
        self: &Arc<Self>,
        is_welcome: impl Fn(&WorkerInfo) -> bool,
    ) -> Option<Slot> {
        self.0.lock().take(is_welcome).map(|worker| Slot { slots: Arc::clone(self), worker })
    }
}

impl State {
    fn hand_out(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|(needs, channel)| {
            self.take(|worker| needs.are_met_by(worker))
                .map(|worker| channel.send(worker))
                .is_none()
        });
        self.waiting = waiting;
    }

    /// Takes a slot on the worker that has the most free ones.
    fn take(&mut self, is_welcome: impl Fn(&WorkerInfo) -> bool) -> Option<Arc<WorkerInfo>> {
        let free = |worker: &WorkerInfo| {
            worker.slots.saturating_sub(*self.taken.get(&worker.id).unwrap_or(&0))
        };
        let is_open = |worker: &&Arc<WorkerInfo>| {
            free(worker) > 0 && !self.failures.contains_key(&worker.id) && is_welcome(worker)
        };
        let worker =
            Arc::clone(self.workers.iter().filter(is_open).max_by_key(|worker| free(worker))?);
        *self.taken.entry(worker.id).or_default() += 1;
        Some(worker)
    }
}

impl Ticket<'_> {
    pub(super) fn wait(&self, longest: Duration) -> Option<Slot> {
        let worker = self.channel.1.recv_timeout(longest).ok()?;
        Some(Slot { slots: Arc::clone(self.slots), worker })
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.slots.0.lock().waiting.retain(|(_, channel)| !channel.same_channel(&self.channel.0));
        // A slot that came at the last moment must be given back.
        drop(self.wait(Duration::ZERO));
    }
}

impl Slot {
    /// Whether somebody who has no slot at all could use this one.
    pub(crate) fn is_wanted(&self) -> bool {
        self.slots.0.lock().waiting.iter().any(|(needs, _)| needs.are_met_by(&self.worker))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut state = self.slots.0.lock();
        state.taken.entry(self.worker.id).and_modify(|taken| *taken -= 1);
        state.hand_out();
    }
}
