//! What a sender remembers of its jobs, and how it counts the workers that die with one.
//!
//! The server counts deliveries, but those include each time that a worker had no room for a job. So
//! a death is a job that another worker begins, after the first has neither replied nor handed it back.

use std::collections::HashMap;

use bytes::Bytes;
use crossbeam_channel::{Receiver, Sender};

use super::wire::{Note, Permission};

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
    /// The id of the worker that has begun it.
    worker: Option<u64>,
    results: Sender<Bytes>,
}

impl Jobs {
    /// Gives a new job its number, and the channel on which its result will come.
    pub(super) fn open(&mut self, content: blake3::Hash) -> (u64, Receiver<Bytes>) {
        let (results, receiver) = crossbeam_channel::bounded(1);
        self.sent += 1;
        self.open.insert(self.sent, OpenJob { content, worker: None, results });
        (self.sent, receiver)
    }

    /// Forgets a job. If it was begun and no worker is left, then its worker died with it.
    pub(super) fn close(&mut self, number: u64, are_workers_gone: bool) {
        if let Some(job) =
            self.open.remove(&number).filter(|job| job.worker.is_some() && are_workers_gone)
        {
            *self.deaths.entry(job.content).or_default() += 1;
        }
    }

    /// The number of each job that has been begun, with the id of its worker.
    pub(super) fn begun(&self) -> Vec<(u64, u64)> {
        self.open.iter().filter_map(|(&number, job)| Some((number, job.worker?))).collect()
    }

    pub(super) fn answer(&mut self, note: &Note) -> Permission {
        let (Note::Begin { number, worker, .. } | Note::HandBack { number, worker }) = *note;
        let Some(job) = self.open.get_mut(&number) else { return Permission::Unwanted };
        job.worker.take_if(|last| *last == worker);
        let Note::Begin { is_alone, .. } = *note else { return Permission::Unwanted };
        // The server hands a job on only when its worker has fallen silent.
        if job.worker.take().is_some() {
            *self.deaths.entry(job.content).or_default() += 1;
        }
        match self.deaths.get(&job.content) {
            Some(FATAL_DEATHS..) => Permission::Unwanted,
            Some(_) if !is_alone => Permission::OnlyAlone,
            _ => {
                job.worker = Some(worker);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a job is fatal after ten workers have begun it, each of which `hands_back` or not.
    fn is_fatal(hands_back: bool) -> bool {
        let (mut jobs, content) = (Jobs::default(), blake3::hash(b""));
        let (number, _replies) = jobs.open(content);
        for worker in 0..10 {
            jobs.answer(&Note::Begin { number, worker, is_alone: true });
            if hands_back {
                jobs.answer(&Note::HandBack { number, worker });
            }
        }
        jobs.take_if_fatal(content)
    }

    #[test]
    fn only_a_worker_that_falls_silent_counts_as_dead() {
        assert_eq!([is_fatal(false), is_fatal(true)], [true, false]);
    }
}
