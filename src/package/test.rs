//! One test, and what an outcome on it is worth.

use std::path::PathBuf;
use std::sync::Arc;

use super::program::JuryProgram;
use super::verdict::Verdict;
use crate::protocol::{Score, Tokens};
use crate::testset::Source;

#[derive(Clone)]
pub(crate) struct Test {
    /// Printable, as in `secret/small/1`.
    pub(crate) name: Arc<str>,
    /// The printable path of its input, for findings.
    pub(crate) path: String,
    pub(crate) is_sample: bool,
    pub(crate) disclosure: Disclosure,
    pub(crate) input: Data,
    pub(crate) answer: Option<Data>,
    /// Whether its files are read as text, in whatever form an editor has saved them. A package's
    /// files are exact, and keep their bytes.
    pub(crate) is_loose: bool,
    /// How its tokens are compared, if that differs from the package's way.
    pub(crate) tokens: Option<Tokens>,
    /// Further arguments for a checker or interactor that is a program.
    pub(crate) checker_args: Vec<String>,
    /// The arguments for each of the package's validators. A missing list is an empty one.
    pub(crate) validator_args: Vec<Vec<String>>,
    /// The solution's arguments.
    pub(crate) args: Vec<String>,
    /// A folder whose content is copied to where the solution runs.
    pub(crate) files: Option<PathBuf>,
    pub(crate) worth: Worth,
}

/// What a package says that an author may see of a test.
#[derive(Clone, Default)]
pub(crate) struct Disclosure {
    /// Whether the test may be quoted, where that does not follow from its being a sample.
    pub(crate) full_feedback: Option<bool>,
    /// What the statement shows in the place of the input, and of the answer.
    pub(crate) input: Option<Data>,
    pub(crate) answer: Option<Data>,
    /// An example of what an interactor and a solution say to each other.
    pub(crate) interaction: Option<Data>,
}

/// An input or an answer.
#[derive(Clone)]
pub(crate) enum Data {
    Stored(Source),
    Bytes(Arc<[u8]>),
    /// An input that is still to be made.
    Generated(Arc<Generation>),
    /// An answer that the package's main solution is still to make.
    Solved,
}

/// The run of a generator that makes an input.
#[derive(Debug)]
pub(crate) struct Generation {
    pub(crate) generator: JuryProgram,
    pub(crate) args: Vec<String>,
    /// The file that it writes the input to. Without one, it prints the input.
    pub(crate) file: Option<String>,
}

/// How a solution did on one test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TestOutcome {
    pub(crate) verdict: Verdict,
    /// As the checker gave it.
    pub(crate) score: Option<Score>,
}

/// How an outcome on a test becomes a score.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) enum Worth {
    /// The test has no score, and a checker's is ignored.
    Nothing,
    /// A checker must give no score. The test has one only if its group scores single tests.
    Fixed { accepted: Option<f64>, rejected: Option<f64> },
    /// A checker must give the points of an accepted output.
    Given { rejected: f64 },
    /// A checker may give up to these points, or a share of them.
    AtMost(f64),
    /// These points, unless a checker gives others.
    Usually { accepted: f64, rejected: f64 },
    /// These points, of which a checker's points are a percentage.
    Percentage(f64),
    /// These points, of which a checker gives a share.
    Shared(f64),
}

impl Test {
    /// A test with no settings of its own, which is no sample.
    pub(crate) fn new(name: &str, path: String, input: Data, answer: Option<Data>) -> Self {
        Self {
            name: name.into(),
            path,
            is_sample: false,
            disclosure: Disclosure::default(),
            input,
            answer,
            is_loose: false,
            tokens: None,
            checker_args: Vec::new(),
            validator_args: Vec::new(),
            args: Vec::new(),
            files: None,
            worth: Worth::Nothing,
        }
    }

    /// The printable path of its answer in a package, for findings.
    pub(crate) fn answer_path(&self) -> String {
        match self.path.strip_suffix(".in") {
            Some(stem) => format!("{stem}.ans"),
            None => format!("{}.a", self.path),
        }
    }
}

impl Worth {
    /// The verdict and the score of `outcome`, or what the checker did against the rules.
    pub(super) fn of(self, outcome: TestOutcome) -> Result<(Verdict, Option<f64>), String> {
        use Score::{Points, Share};
        let TestOutcome { verdict, score } = outcome;
        let is_strict = matches!(self, Self::Fixed { .. } | Self::Given { .. } | Self::AtMost(_));
        if verdict == Verdict::WrongAnswer && score.is_some() && is_strict {
            return Err("the checker gave a score to an output that it rejected".into());
        }
        if !matches!(verdict, Verdict::Accepted | Verdict::PartialCredit) {
            return Ok((verdict, self.of_failure()));
        }
        let points = match (self, score) {
            (Self::Nothing, _) => return Ok((verdict, None)),
            (Self::Fixed { accepted, .. }, None) => return Ok((verdict, accepted)),
            (Self::Fixed { .. }, Some(_)) => {
                return Err("the checker gave a score, but this test takes none from it".into());
            }
            (Self::Given { .. }, Some(Points(points))) => points,
            (Self::Given { .. }, _) => {
                return Err("the checker accepted the output, but wrote no score.txt".into());
            }
            (Self::AtMost(most), Some(Points(points))) if points > most + 1e-9 => {
                return Err(format!(
                    "the checker gave {points} points, but the test is worth {most}"
                ));
            }
            (Self::AtMost(_) | Self::Usually { .. }, Some(Points(points))) => points,
            (Self::Shared(full), Some(score)) => full * score.share(),
            (Self::Percentage(full), Some(Points(percent))) => full * (percent / 100.0).min(1.0),
            (_, Some(Share(share))) => self.full().unwrap_or(0.0) * share,
            (_, None) if verdict == Verdict::Accepted => self.full().unwrap_or(0.0),
            (_, None) => 0.0,
        };
        // A testlib checker that gives points exits in the same way when it gives all of them.
        let is_full = match (self, score) {
            (_, Some(Share(share))) => share >= 1.0,
            (Self::Percentage(_), Some(Points(percent))) => percent >= 100.0,
            _ => points > 0.0 && self.full().is_some_and(|full| points >= full),
        };
        Ok((if is_full { Verdict::Accepted } else { verdict }, Some(points)))
    }

    pub(super) fn of_failure(self) -> Option<f64> {
        match self {
            Self::Nothing => None,
            Self::Fixed { rejected, .. } => rejected,
            Self::Given { rejected } | Self::Usually { rejected, .. } => Some(rejected),
            Self::AtMost(_) | Self::Percentage(_) | Self::Shared(_) => Some(0.0),
        }
    }

    fn full(self) -> Option<f64> {
        match self {
            Self::Nothing | Self::Given { .. } => None,
            Self::Fixed { accepted, .. } => accepted,
            Self::AtMost(full) | Self::Usually { accepted: full, .. } => Some(full),
            Self::Percentage(full) | Self::Shared(full) => Some(full),
        }
    }
}
