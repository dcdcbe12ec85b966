//! What is stored about an answered test, so that a later run need not solve it again.
//!
//! This is a stored format: a field may be added if it has a default, and none may be renamed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::job::{Comparison, Trace};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) problem: String,
    pub(super) input_hash: String,
    pub(super) answer_hash: String,
    pub(super) conditions: Conditions,
    pub(super) work: Work,
    pub(super) compared: Option<Compared>,
}

/// What an answer depends on besides its input and its problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Conditions {
    /// That of the solver which really ran.
    pub(super) version: String,
    pub(super) time_limit: Duration,
}

/// What solving a test took, and what the solver had to say.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: Option<f64>,
    pub(super) peak_memory_bytes: Option<u64>,
    pub(super) worker: Option<String>,
    pub(super) bounds: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// How the set's answer stood to ours.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Compared {
    pub(super) expected_hash: String,
    pub(super) comparison: Comparison,
}

impl Work {
    pub(super) fn of(trace: &Trace) -> Self {
        let seconds = |time: Duration| time.as_nanos() as f64 / 1e9;
        Self {
            seconds: seconds(trace.solving_time()),
            cpu_seconds: trace.usage.map(|usage| seconds(usage.cpu_time)),
            peak_memory_bytes: trace.usage.map(|usage| usage.peak_memory_bytes),
            worker: trace.worker.clone(),
            bounds: trace.bounds.clone(),
            notes: trace.notes.clone(),
        }
    }
}
