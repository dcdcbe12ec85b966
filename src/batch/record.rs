//! What is stored about an answered test, so that a later run need not solve it again.
//!
//! This is a stored format: a field may be added if it has a default, and none may be renamed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::job::{Comparison, Trace};
use crate::problems;
use crate::text::Labels;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) problem: String,
    pub(super) input_hash: String,
    pub(super) answer_hash: String,
    pub(super) conditions: Conditions,
    pub(super) work: Work,
    pub(super) compared: Option<Compared>,
    #[serde(skip)]
    pub(super) is_from_version_1: bool,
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

impl Record {
    /// Reads a line of version 1. Its verdict is dropped, since answers were then read less well.
    pub(super) fn from_version_1(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Line {
            result: Solved,
            /// Such as `0.1.0, within 60s`.
            conditions: String,
            answer_hash: String,
        }
        #[derive(Deserialize)]
        struct Solved {
            name: String,
            problem: String,
            blake3: String,
            #[serde(flatten)]
            work: Work,
        }
        let Line { result, conditions, answer_hash } = serde_json::from_slice(line).ok()?;
        let Solved { name, problem, blake3: input_hash, work } = result;
        let (version, time_limit) = conditions.rsplit_once(", within ")?;
        let conditions = Conditions { version: version.into(), time_limit: duration(time_limit)? };
        let (compared, is_from_version_1) = (None, true);
        Some(Self {
            name,
            problem,
            input_hash,
            answer_hash,
            conditions,
            work,
            compared,
            is_from_version_1,
        })
    }

    /// Whether version 1 may have answered something else than what `input` is now read as. It
    /// skipped titles that held data, split `1,002`, and kept every `problem:` line from a program.
    pub(super) fn may_have_misread(&self, input: &[u8]) -> bool {
        let is_plain = || {
            input.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b' ' | b'\r' | b'\n'))
                && !input.windows(3).any(|it| matches!(it, [b' ', b'0', b'0'..=b'9']))
        };
        self.is_from_version_1
            && match problems::find(&self.problem) {
                Some(_) => !is_plain(),
                None => Labels::of(input).headers().next().is_some(),
            }
    }
}

/// Reads a duration as version 1 wrote it, such as `1.5s` or `200µs`.
fn duration(text: &str) -> Option<Duration> {
    let units = [("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)];
    let (number, unit) =
        units.into_iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_durations_of_version_1_are_read_exactly() {
        for (text, nanos) in [
            ("60s", 60_000_000_000),
            ("1.1s", 1_100_000_000),
            ("300ms", 300_000_000),
            ("7µs", 7000),
        ] {
            assert_eq!(duration(text), Some(Duration::from_nanos(nanos)));
        }
    }
}
