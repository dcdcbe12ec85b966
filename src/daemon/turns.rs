//! Shares the CPUs among the long jobs in hand, so that none has to wait for the end of another.
//!
//! As many jobs run at once as there are CPUs. One that has had its slice of time stops between two
//! tests, and goes to the back of the line.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::rota::{Rota, Submitter};
use crate::judge::Progress;
use crate::spool::InHand;
use crate::sync::lock;

/// Enough for most solutions to be compiled and judged in one turn.
const SLICE: Duration = Duration::from_secs(2);

pub(super) struct Turns {
    cpus: usize,
    state: Mutex<State>,
}

struct State {
    free: usize,
    jobs: usize,
    /// A waiting job is woken by dropping its end of a channel.
    waiting: Rota<crossbeam_channel::Sender<()>>,
}

/// One job's place among the others, which all of its threads share.
pub(super) struct Turn {
    turns: Arc<Turns>,
    submitter: Submitter,
    /// When its turn began, if it has had one.
    since: Mutex<Option<Instant>>,
    /// Hears of each test, so that the next daemon knows how far the job got.
    pub(super) in_hand: Arc<InHand>,
}

impl Turns {
    pub(super) fn new(cpus: usize) -> Arc<Self> {
        let state = State { free: cpus, jobs: 0, waiting: Rota::default() };
        Arc::new(Self { cpus, state: Mutex::new(state) })
    }

    pub(super) fn join(self: &Arc<Self>, submitter: Submitter, in_hand: Arc<InHand>) -> Turn {
        self.state().jobs += 1;
        Turn { turns: Arc::clone(self), submitter, since: Mutex::default(), in_hand }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    fn hand_on(&mut self) {
        if self.waiting.pop(|_| true).is_none() {
            self.free += 1;
        }
    }
}

impl Turn {
    /// How many threads the job should use: all the CPUs, if it is the only one.
    pub(super) fn threads(&self) -> usize {
        (self.turns.cpus / self.turns.state().jobs).max(1)
    }

    /// Returns once the job may run its next test.
    pub(super) fn wait(&self) {
        let mut since = lock(&self.since);
        if since.is_some_and(|since| since.elapsed() < SLICE) {
            return;
        }
        let (waker, woken) = crossbeam_channel::bounded(0);
        let mut state = self.turns.state();
        if since.is_some() {
            state.hand_on();
        }
        match state.free {
            0 => state.waiting.push(self.submitter, waker),
            _ => {
                state.free -= 1;
                drop(waker);
            }
        }
        drop(state);
        let _ = woken.recv();
        *since = Some(Instant::now());
    }
}

impl Progress for Turn {
    fn expect(&self, _: usize) {
        self.wait();
    }

    fn advance(&self, tests: usize) {
        if tests > 0 {
            self.in_hand.advance(tests);
            self.wait();
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let has_turn = self.since.get_mut().unwrap_or_else(PoisonError::into_inner).is_some();
        let mut state = self.turns.state();
        state.jobs -= 1;
        if has_turn {
            state.hand_on();
        }
    }
}
