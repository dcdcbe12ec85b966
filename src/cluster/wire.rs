//! What goes over the server, and under which subjects.
//!
//! The version is in every subject, every stream's name and every parcel, so releases that differ
//! in it do not meet. Within a version, fields may be added but never changed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::job::{Comparison, Refusal, Trace};

pub(super) const VERSION: u32 = 1;

/// The work queue, with a consumer for each problem.
pub(super) const JOBS: &str = "SOLVERD_V1_JOBS";
pub(super) const JOBS_SUBJECTS: &str = "solverd.v1.jobs";

/// Results, and the chunks of whatever is too large for one message.
pub(super) const DATA: &str = "SOLVERD_V1_DATA";
pub(super) const DATA_SUBJECTS: &str = "solverd.v1.data";

/// A job whose worker has been silent for this long goes to another.
pub(super) const ACK_WAIT: Duration = Duration::from_secs(5);

/// One job of one running `watch` or `batch`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct JobId {
    pub(super) sender: u64,
    pub(super) number: u64,
}

/// A job names a problem, by its subject, and never a command. Its parts travel with it.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) id: JobId,
    pub(super) work: Work,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Work {
    /// The one part is the input.
    Solve,
    /// The parts are the input, our answer and the set's.
    Compare,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The one part is the answer.
    Solved(Trace),
    Refused(Trace, Refusal),
    Compared(Comparison),
    /// The worker is unwell, which says nothing of the job.
    Unable(String),
}

/// A worker's question to a job's sender, just before it begins.
#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub(super) number: u64,
    pub(super) is_alone: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Leave {
    Go,
    /// A worker has died with this job in hand, so it must be the only one.
    OnlyAlone,
    Unwanted,
}

impl JobId {
    /// The subject of one of this job's messages in [`DATA`].
    pub(super) fn data(&self, what: &str) -> String {
        format!("{DATA_SUBJECTS}.{}.{}.{what}", self.sender, self.number)
    }

    /// The subject of this job in [`JOBS`], given its problem's [`token`].
    pub(super) fn queued(&self, token: &str) -> String {
        format!("{JOBS_SUBJECTS}.{}.{}.{token}", self.sender, self.number)
    }

    /// The job to which a message in either stream belongs.
    pub(super) fn of(subject: &str) -> Option<Self> {
        let mut tokens = subject.split('.').skip(3);
        Some(Self { sender: tokens.next()?.parse().ok()?, number: tokens.next()?.parse().ok()? })
    }
}

pub(super) fn results(sender: u64) -> String {
    format!("{DATA_SUBJECTS}.{sender}.*.result")
}

/// Where a sender answers a [`Start`].
pub(super) fn start(sender: u64) -> String {
    format!("solverd.v1.start.{sender}")
}

/// Where a sender answers with the numbers of the jobs that it waits for.
pub(super) fn wanted(sender: u64) -> String {
    format!("solverd.v1.wanted.{sender}")
}

pub(super) fn jobs(problem: &str) -> String {
    format!("{JOBS_SUBJECTS}.*.*.{}", token(problem))
}

/// Where each worker that has `problem` answers with its version of it.
pub(super) fn workers(problem: &str) -> String {
    format!("solverd.v1.workers.{}", token(problem))
}

/// A problem's name in the characters that subjects and consumers may have.
pub(super) fn token(problem: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    problem.to_lowercase().bytes().map(escape).collect()
}
