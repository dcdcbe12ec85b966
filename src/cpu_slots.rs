//! Shares the CPUs among long jobs, so that none has to wait for the end of another.
//!
//! There is a slot for each CPU, and a job holds one for each task that it runs. Submitters take
//! turns at the free slots. A job that has only one slot gets it back from task to task for a slice
//! of time: if jobs took turns after every task, a whole class would finish as late as its last.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::fair_queue::{FairQueue, Submitter};

/// Enough for most solutions to be compiled and judged in one turn.
const SLICE: Duration = Duration::from_secs(2);

/// How long a slot stays reserved between two tasks. A job that takes longer to come back may be
/// waiting for another job, which must not be kept from running.
const GRACE: Duration = Duration::from_millis(50);

/// The slots of one machine.
#[derive(Clone)]
pub(crate) struct CpuSlots(Arc<Shared>);

struct Shared {
    cpus: usize,
    slice: Duration,
    state: Mutex<State>,
    changed: Condvar,
}

/// One job's right to ask for slots. All the job's threads use it, or clones of it.
#[derive(Clone)]
pub(crate) struct CpuShare(Arc<Member>);

struct Member {
    slots: Arc<Shared>,
    id: u64,
    submitter: Submitter,
}

/// The right to keep one CPU busy, until it is dropped.
#[must_use]
pub(crate) struct CpuSlot {
    share: CpuShare,
    slice_end: Instant,
}

#[derive(Default)]
struct State {
    free: usize,
    /// The last number that a job or a ticket was given.
    last_id: u64,
    jobs: HashMap<u64, Holding>,
    /// The tickets of the threads that wait.
    waiting: FairQueue<u64>,
    /// The tickets that have been given a slot, until their threads wake.
    granted: HashSet<u64>,
}

/// The slots that one job has.
#[derive(Default)]
struct Holding {
    in_use: usize,
    reserved: Option<Reservation>,
}

/// An idle slot that is kept for a job's next task.
struct Reservation {
    slice_end: Instant,
    expires: Instant,
}

impl CpuSlots {
    pub(crate) fn new(cpus: usize) -> Self {
        Self::with_slice(cpus, SLICE)
    }

    fn with_slice(cpus: usize, slice: Duration) -> Self {
        let state = Mutex::new(State { free: cpus, ..State::default() });
        Self(Arc::new(Shared { cpus, slice, state, changed: Condvar::new() }))
    }

    /// Adds a job. It leaves when its share and all its slots are dropped.
    pub(crate) fn share(&self, submitter: Submitter) -> CpuShare {
        let mut state = self.0.state.lock();
        let id = state.new_id();
        state.jobs.insert(id, Holding::default());
        CpuShare(Arc::new(Member { slots: Arc::clone(&self.0), id, submitter }))
    }
}

impl CpuShare {
    /// How many threads the job should start: one for each CPU, if it is the only job.
    pub(crate) fn threads(&self) -> usize {
        let slots = &self.0.slots;
        (slots.cpus / slots.state.lock().jobs.len()).max(1)
    }

    /// Waits for a slot. A thread that holds one must not ask for another, nor wait for a thread
    /// that may be asking: there may be only one.
    pub(crate) fn acquire(&self) -> CpuSlot {
        let Member { slots, id, submitter } = &*self.0;
        let mut state = slots.state.lock();
        let slice_end = if let Some(reservation) = state.holding(*id).reserved.take() {
            reservation.slice_end
        } else {
            let ticket = state.new_id();
            state.waiting.push(*submitter, ticket);
            loop {
                if state.grant_free_slots() {
                    slots.changed.notify_all();
                }
                if state.granted.remove(&ticket) {
                    break Instant::now() + slots.slice;
                }
                match state.next_expiry() {
                    Some(expiry) => _ = slots.changed.wait_until(&mut state, expiry),
                    None => slots.changed.wait(&mut state),
                }
            }
        };
        state.holding(*id).in_use += 1;
        CpuSlot { share: self.clone(), slice_end }
    }
}

impl Drop for CpuSlot {
    fn drop(&mut self) {
        let Member { slots, id, .. } = &*self.share.0;
        let (mut state, now) = (slots.state.lock(), Instant::now());
        let holding = state.holding(*id);
        holding.in_use -= 1;
        if holding.in_use == 0 && holding.reserved.is_none() && now < self.slice_end {
            holding.reserved =
                Some(Reservation { slice_end: self.slice_end, expires: now + GRACE });
        } else {
            state.free += 1;
            state.grant_free_slots();
        }
        slots.changed.notify_all();
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let mut state = self.slots.state.lock();
        if state.jobs.remove(&self.id).is_some_and(|holding| holding.reserved.is_some()) {
            state.free += 1;
            self.slots.changed.notify_all();
        }
    }
}

impl State {
    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn holding(&mut self, job: u64) -> &mut Holding {
        self.jobs.entry(job).or_default()
    }

    /// Gives the slots that are free or no longer reserved to those who wait. Tells whether any did.
    fn grant_free_slots(&mut self) -> bool {
        let (now, granted_before) = (Instant::now(), self.granted.len());
        for holding in self.jobs.values_mut() {
            if holding.reserved.take_if(|reservation| reservation.expires <= now).is_some() {
                self.free += 1;
            }
        }
        while self.free > 0
            && let Some((_, ticket)) = self.waiting.pop(|_| true)
        {
            self.free -= 1;
            self.granted.insert(ticket);
        }
        self.granted.len() > granted_before
    }

    fn next_expiry(&self) -> Option<Instant> {
        self.jobs.values().filter_map(|holding| Some(holding.reserved.as_ref()?.expires)).min()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;

    use super::*;

    const FOR_EVER: Duration = Duration::from_secs(3600);

    /// Calls `ask`, which has another thread ask for a slot, and returns once that is in the queue.
    fn until_queued(slots: &CpuSlots, ask: impl FnOnce()) {
        let before = slots.0.state.lock().last_id;
        ask();
        while slots.0.state.lock().last_id == before {
            thread::yield_now();
        }
    }

    #[test]
    fn no_more_tasks_run_than_there_are_cpus() {
        let (slots, running) = (CpuSlots::new(2), AtomicUsize::new(0));
        let shares = ["anna", "ben", "cleo"].map(|author| slots.share(Submitter::of(author)));
        thread::scope(|scope| {
            for share in shares.iter().chain(&shares) {
                scope.spawn(|| {
                    for _ in 0..20 {
                        let _slot = share.acquire();
                        assert!(running.fetch_add(1, Ordering::SeqCst) < 2);
                        thread::yield_now();
                        running.fetch_sub(1, Ordering::SeqCst);
                    }
                });
            }
        });
        drop(shares);
        assert_eq!(slots.0.state.lock().free, 2);
    }

    #[test]
    fn submitters_take_turns_once_a_slice_is_over() {
        let (slots, order) = (CpuSlots::with_slice(1, Duration::ZERO), &Mutex::new(Vec::new()));
        let first = slots.share(Submitter::of("first")).acquire();
        thread::scope(|scope| {
            for author in ["max1", "max2", "anna"] {
                let share = slots.share(Submitter::of(author));
                let task = move || {
                    let _slot = share.acquire();
                    order.lock().push(author);
                };
                until_queued(&slots, || drop(scope.spawn(task)));
            }
            drop(first);
        });
        assert_eq!(*order.lock(), ["max1", "anna", "max2"]);
    }

    #[test]
    fn a_job_keeps_one_slot_between_its_tasks_and_no_more() {
        let slots = CpuSlots::with_slice(2, FOR_EVER);
        let share = slots.share(Submitter::of("anna"));
        let (first, second) = (share.acquire(), share.acquire());
        let slice_end = second.slice_end;
        drop((first, second));
        assert_eq!(slots.0.state.lock().free, 1);
        assert_eq!(share.acquire().slice_end, slice_end);
    }

    #[test]
    fn a_job_that_does_not_come_back_loses_its_slot() {
        let slots = CpuSlots::with_slice(1, FOR_EVER);
        let [idle, other] = ["anna", "ben"].map(|author| slots.share(Submitter::of(author)));
        drop(idle.acquire());
        drop(other.acquire());
    }
}
