//! The verdict on one solution, as the outbox holds it. The JSON's field names are promised for ever.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::judge::{author_text, redacted};
use crate::config::Feedback;
use crate::judge::Judged;
use crate::judge::record::{ProblemRecord, SolutionRecord, VERSION};

/// One entry of the `solutions` of `judge.json`, with all that the standings need besides.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredVerdict {
    version: u32,
    #[serde(flatten)]
    pub(crate) solution: SolutionRecord,
    /// Its entry of `problems`, without the findings and the excerpts.
    pub(crate) conditions: ProblemRecord,
    pub(crate) time: Timestamp,
}

impl StoredVerdict {
    /// The text and the JSON for the author. Neither holds anything that `feedback` keeps secret.
    pub(crate) fn render(Judged { solution, problem }: &Judged, feedback: Feedback) -> [String; 2] {
        let (findings, excerpts) = Default::default();
        let stored = Self {
            version: VERSION,
            solution: redacted(solution, Some(problem), feedback),
            conditions: ProblemRecord { findings, excerpts, ..ProblemRecord::clone(problem) },
            time: Timestamp::now(),
        };
        let json = serde_json::to_string(&stored).expect("a record has only text for keys");
        [author_text(solution, Some(problem), feedback), json + "\n"]
    }

    /// Reads what the standings need, if `json` is a verdict.
    pub(crate) fn read(json: &[u8]) -> Option<Self> {
        let mut stored = serde_json::from_slice::<Self>(json).ok()?;
        stored.solution.tests = Vec::new();
        (stored.version == VERSION).then_some(stored)
    }
}
