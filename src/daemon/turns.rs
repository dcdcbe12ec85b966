//! Has a solution take turns at the CPUs between two tests.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::cpu_slots::{CpuShare, CpuSlot};
use crate::judge::Progress;
use crate::spool::InHand;

/// One job's place among the others, which all of its threads share.
pub(super) struct Turn {
    share: CpuShare,
    slot: Mutex<Option<CpuSlot>>,
    /// Hears of each test, so that the next daemon knows how far the job got.
    pub(super) in_hand: Arc<InHand>,
}

impl Turn {
    pub(super) fn new(share: CpuShare, in_hand: Arc<InHand>) -> Self {
        Self { share, slot: Mutex::default(), in_hand }
    }

    pub(super) fn threads(&self) -> usize {
        self.share.threads()
    }

    /// Returns once the job may run its next test.
    fn wait(&self) {
        let mut slot = self.slot.lock();
        drop(slot.take());
        *slot = Some(self.share.acquire());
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
