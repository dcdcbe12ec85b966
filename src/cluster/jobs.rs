//! What a sender remembers of its jobs, and how it counts the workers that die with one.
//!
//! The server counts deliveries, but those include each time that a worker had no room for a job. So
//! a death is a job that is begun again while its sender has had no reply.

use std::collections::HashMap;

use bytes::Bytes;
use crossbeam_channel::{Receiver, Sender};

use super::wire::{Permission, Start};

/// A job that this many workers began and none finished is refused.
pub(super) const FATAL_DEATHS: u32 = 5;

#[derive(Default)]
pub(super) struct Jobs {
    sent: u64,
    open: HashMap<u64, OpenJob>,
    /// By the hash of a job's content, so that the count outlives the job's being sent again.
    deaths: HashMap<blake3::Hash, u32>,
}

struct OpenJob {
    content: blake3::Hash,
    is_started: bool,
    results: Sender<Bytes>,
}

impl Jobs {
    /// Gives a new job its number, and the channel on which its result will come.
    pub(super) fn open(&mut self, content: blake3::Hash) -> (u64, Receiver<Bytes>) {
        let (results, receiver) = crossbeam_channel::bounded(1);
        self.sent += 1;
        self.open.insert(self.sent, OpenJob { content, is_started: false, results });
        (self.sent, receiver)
    }

    /// Forgets a job. If it was begun and no worker is left, then its worker died with it.
    pub(super) fn close(&mut self, number: u64, are_workers_gone: bool) {
        if let Some(job) =
            self.open.remove(&number).filter(|job| job.is_started && are_workers_gone)
        {
            *self.deaths.entry(job.content).or_default() += 1;
        }
    }

    pub(super) fn is_any_started(&self) -> bool {
        self.open.values().any(|job| job.is_started)
    }

    pub(super) fn is_started(&self, number: u64) -> bool {
        self.open.get(&number).is_some_and(|job| job.is_started)
    }

    /// Answers a worker that is about to begin a job.
    pub(super) fn permit(&mut self, start: &Start) -> Permission {
        let Some(job) = self.open.get_mut(&start.number) else { return Permission::Unwanted };
        // The server hands a job on only when its worker has fallen silent.
        if std::mem::take(&mut job.is_started) {
            *self.deaths.entry(job.content).or_default() += 1;
        }
        match self.deaths.get(&job.content) {
            Some(FATAL_DEATHS..) => Permission::Unwanted,
            Some(_) if !start.is_alone => Permission::OnlyAlone,
            _ => {
                job.is_started = true;
                Permission::Go
            }
        }
    }

    /// Passes a result on. One that comes twice or late is dropped.
    pub(super) fn deliver(&self, number: u64, result: Bytes) {
        if let Some(job) = self.open.get(&number) {
            let _ = job.results.try_send(result);
        }
    }

    pub(super) fn forget_deaths(&mut self, content: blake3::Hash) {
        self.deaths.remove(&content);
    }

    /// Whether too many workers have died with this job. If so, the count starts over.
    pub(super) fn take_if_fatal(&mut self, content: blake3::Hash) -> bool {
        let is_fatal = self.deaths.get(&content).is_some_and(|&deaths| deaths >= FATAL_DEATHS);
        is_fatal && self.deaths.remove(&content).is_some()
    }
}
