//! What goes over the server, and under which subjects.
//!
//! The version is in every subject, every stream's name and every parcel, so releases that differ
//! in it do not meet. Within a version, fields may be added but never changed.

use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use crate::job::{Comparison, Refusal, Trace};
use crate::text::printable;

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
    /// If it is there, a worker that has another version of the problem declines the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) version: Option<String>,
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
    /// The one part is the checker's whole message, where the comparison holds only a summary.
    Compared(Comparison),
    /// The worker cannot do the job just now, through no fault of the job.
    Unable(String),
}

/// What a sender asks the workers that have a problem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    /// They answer with an empty string, as the first release does to any question it does not know.
    Presence,
    Version,
    Checker,
}

/// A worker's question to a job's sender, just before it begins.
#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub(super) number: u64,
    pub(super) is_alone: bool,
}

/// The sender's answer to a [`Start`].
#[derive(Serialize, Deserialize)]
pub(super) enum Permission {
    Go,
    /// A worker has died with this job in hand, so it must be the only one.
    OnlyAlone,
    Unwanted,
}

impl Question {
    pub(super) fn of(payload: &[u8]) -> Self {
        match payload {
            b"true" => Self::Version,
            br#""checker""# => Self::Checker,
            _ => Self::Presence,
        }
    }
}

impl Serialize for Question {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Presence => to.serialize_bool(false),
            Self::Version => to.serialize_bool(true),
            Self::Checker => to.serialize_str("checker"),
        }
    }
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

/// Where each worker that has `problem` answers a [`Question`].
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

/// Takes a checker's whole message off a comparison, of which the first release expects one line.
pub(super) fn split_message(mut comparison: Comparison) -> (Comparison, Vec<u8>) {
    let mut message = Vec::new();
    if let Comparison::Mismatch(text) | Comparison::Failed(text) = &mut comparison
        && let Some(end) = text.find('\n')
    {
        message = text.split_off(end).into_bytes();
    }
    (comparison, message)
}

/// Undoes [`split_message`].
pub(super) fn join_message(mut comparison: Comparison, message: &[u8]) -> Comparison {
    if let Comparison::Mismatch(text) | Comparison::Failed(text) = &mut comparison {
        let lines: Vec<_> = message.split(|&byte| byte == b'\n').map(printable).collect();
        text.push_str(&lines.join("\n"));
    }
    comparison
}
