//! What became of one test.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::job::{Cause, Comparison, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// Answered, and the set has no answer to compare.
    Solved,
    Match,
    Equivalent,
    ExpectedWrong,
    Mismatch,
    /// The input was turned away.
    Refused,
    /// The solving or the comparing went wrong.
    Failed,
}

impl Verdict {
    pub(super) const ALL: [Self; 7] = [
        Self::Solved,
        Self::Match,
        Self::Equivalent,
        Self::ExpectedWrong,
        Self::Mismatch,
        Self::Refused,
        Self::Failed,
    ];

    pub(crate) fn is_failure(self) -> bool {
        !matches!(self, Self::Solved | Self::Match | Self::Equivalent)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Serde writes a variant to a formatter as its name, so the two cannot drift apart.
        self.serialize(f)
    }
}

/// One entry of a report's `tests`. Every text in it is printable.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TestResult {
    pub(crate) name: String,
    pub(crate) problem: Option<String>,
    pub(crate) verdict: Verdict,
    /// For a failure, one line that says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Cause>,
    /// The whole diagnostic, with the offending line of the input or of the set's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) excerpt: Option<String>,
    /// Our answer, relative to the output folder.
    pub(crate) output: Option<String>,
    /// The set's answer.
    pub(crate) expected: Option<String>,
    pub(crate) bytes: u64,
    /// `None` for an input that was refused unread.
    pub(crate) blake3: Option<String>,
    pub(crate) seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cpu_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peak_memory_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) worker: Option<String>,
    /// The statement's bounds that the input reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) bounds: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// Whether the answer is that of an earlier run.
    pub(crate) reused: bool,
}

impl TestResult {
    /// The result before any comparison, and with no files named but the input.
    pub(crate) fn new(
        name: &str,
        bytes: u64,
        hash: Option<blake3::Hash>,
        outcome: &Outcome,
    ) -> Self {
        let Outcome { choice, trace, result } = outcome;
        let refusal = result.as_ref().err();
        Self {
            name: name.to_owned(),
            problem: choice.as_ref().map(|choice| choice.problem.clone()),
            verdict: match refusal {
                None => Verdict::Solved,
                Some(refusal) if refusal.cause.is_bad_input() => Verdict::Refused,
                Some(_) => Verdict::Failed,
            },
            reason: refusal.map(|refusal| refusal.diagnostic.to_string()),
            cause: refusal.map(|refusal| refusal.cause),
            excerpt: refusal.map(|refusal| refusal.diagnostic.render(name)),
            output: None,
            expected: None,
            bytes,
            blake3: hash.map(|hash| hash.to_hex().to_string()),
            seconds: trace.total_time().as_nanos() as f64 / 1e9,
            cpu_seconds: trace.usage.map(|usage| usage.cpu_time.as_nanos() as f64 / 1e9),
            peak_memory_bytes: trace.usage.map(|usage| usage.peak_memory_bytes),
            worker: trace.worker.clone(),
            bounds: trace.bounds.clone(),
            notes: trace.notes.clone(),
            reused: false,
        }
    }

    /// Gives an answered test its verdict. `None` says that the set has no answer to it.
    pub(crate) fn set_comparison(&mut self, comparison: Option<Comparison>) {
        self.excerpt = None;
        (self.verdict, self.reason) = match comparison {
            None => (Verdict::Solved, None),
            Some(Comparison::Match) => (Verdict::Match, None),
            Some(Comparison::Equivalent) => (Verdict::Equivalent, None),
            Some(Comparison::ExpectedWrong(how)) => {
                let file = self.expected.as_deref().unwrap_or_default();
                self.excerpt = Some(how.render(file));
                (Verdict::ExpectedWrong, Some(how.summary(file)))
            }
            Some(Comparison::Mismatch(how)) => (Verdict::Mismatch, Some(how)),
            Some(Comparison::Failed(why)) => (Verdict::Failed, Some(why)),
        };
    }
}
