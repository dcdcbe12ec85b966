//! Why a package can judge nobody.

use std::io;

use super::task::Failure;
use crate::package::{Finding, Verdict};

#[derive(Clone, Debug)]
pub(crate) enum JuryFault {
    /// One of its programs or tests is at fault.
    Faulty(Finding),
    /// This machine lacks the language of one of its programs.
    NotInstalled(Finding),
    /// This machine has failed.
    Machine(Finding),
    /// The user must say more about it, as these words tell.
    Unclear(String),
    Stopped,
}

impl JuryFault {
    /// A task for the program or the test at `path` has had no outcome.
    pub(crate) fn of(path: &str, failure: Failure) -> Self {
        let finding = Finding::error(path, failure.to_string());
        match failure {
            Failure::Jury(finding) => Self::Faulty(finding),
            Failure::Rejected { .. } | Failure::BadTest(_) => Self::Faulty(finding),
            Failure::NotInstalled(_) => Self::NotInstalled(finding),
            Failure::Machine(_) => Self::Machine(finding),
            Failure::Stopped => Self::Stopped,
        }
    }

    pub(crate) fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Faulty(finding) | Self::NotInstalled(finding) | Self::Machine(finding) => {
                Some(finding)
            }
            Self::Unclear(_) | Self::Stopped => None,
        }
    }

    /// The verdict and the reason for each solution, unless judging is to end.
    pub(super) fn verdict(&self) -> Option<(Verdict, String)> {
        let Finding { path, message, .. } = self.finding()?;
        let verdict =
            if matches!(self, Self::Faulty(_)) { Verdict::JuryError } else { Verdict::Skipped };
        let first_line = message.lines().next().unwrap_or_default();
        Some((verdict, format!("the jury's {path} cannot be used: {first_line}")))
    }
}

/// For a failure that concerns no program in particular.
impl From<Failure> for JuryFault {
    fn from(failure: Failure) -> Self {
        Self::of("package", failure)
    }
}

impl From<io::Error> for JuryFault {
    fn from(error: io::Error) -> Self {
        Failure::Machine(error).into()
    }
}
