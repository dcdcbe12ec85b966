//! The verdicts on solutions and on their tests.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The serialised names are stored and printed, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Verdict {
    #[serde(rename = "AC")]
    Accepted,
    #[serde(rename = "PC")]
    PartialCredit,
    #[serde(rename = "WA")]
    WrongAnswer,
    #[serde(rename = "TLE")]
    TimeLimit,
    #[serde(rename = "MLE")]
    MemoryLimit,
    #[serde(rename = "OLE")]
    OutputLimit,
    #[serde(rename = "RTE")]
    RuntimeError,
    #[serde(rename = "CE")]
    CompileError,
    /// The jury's checker, interactor, answer or test is at fault, and never the solution.
    #[serde(rename = "JE")]
    JuryError,
    #[serde(rename = "SKIP")]
    Skipped,
}

impl Verdict {
    /// The nearest of the verdicts that Kattis's labels and graders know.
    pub(super) fn as_kattis(self) -> Self {
        match self {
            Self::MemoryLimit | Self::OutputLimit => Self::RuntimeError,
            Self::PartialCredit => Self::WrongAnswer,
            other => other,
        }
    }

    /// The verdict that a Kattis grader or `submissions.yaml` writes as `code`.
    pub(super) fn from_kattis(code: &str) -> Option<Self> {
        Some(match code {
            "AC" => Self::Accepted,
            "WA" => Self::WrongAnswer,
            "TLE" => Self::TimeLimit,
            "MLE" => Self::MemoryLimit,
            "OLE" => Self::OutputLimit,
            "RTE" => Self::RuntimeError,
            "JE" => Self::JuryError,
            _ => return None,
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
