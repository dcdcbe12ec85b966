//! Turns what a checker makes of a program's answer into the [`Comparison`] that `batch` reports.

use crate::checking::Assessment;
use crate::job::Comparison;
use crate::protocol::{Decision, Ruling, Score, Tokens};

/// How much of a checker's message stands in the one line that says why a test failed.
const LONGEST_SUMMARY: usize = 2000;

/// Compares a program's answer with the set's, where there is no checker.
#[cfg(feature = "cluster")]
pub(crate) fn compare_tokens(tokens: &Tokens, ours: &[u8], expected: &[u8]) -> Comparison {
    let difference = tokens.first_difference(ours, expected);
    of(difference.map_or(Assessment::Right, Assessment::Differs), ours, expected)
}

/// `assessment` is that of `ours`, with `expected` as the jury's answer.
pub(super) fn of(assessment: Assessment, ours: &[u8], expected: &[u8]) -> Comparison {
    let accepted = || {
        if ours == expected || Tokens::default().first_difference(ours, expected).is_none() {
            Comparison::Match
        } else {
            Comparison::Equivalent
        }
    };
    match assessment {
        Assessment::Right => accepted(),
        Assessment::Differs(difference) => {
            let (token, (ours, expected)) = (difference.token, difference.words());
            Comparison::Mismatch(format!(
                "token {token} differs: the program gave {ours}, and the set has {expected}"
            ))
        }
        Assessment::Malformed(why) | Assessment::Wrong(why) => {
            Comparison::Mismatch(why.to_string())
        }
        Assessment::Undecided(fault) => Comparison::Failed(fault.to_string()),
        Assessment::Ruled(ruling) => match (&ruling.decision, ruling.score.map(Score::share)) {
            (Decision::JuryFailure(how), _) => Comparison::Failed(reason(how, &ruling)),
            (Decision::Wrong, _) => {
                Comparison::Mismatch(reason("rejected the program's answer", &ruling))
            }
            (_, Some(share)) if share < 1.0 => {
                let given = ruling.points.map_or(Score::Share(share), Score::Points);
                let (did, score) =
                    (format!("gave partial credit, {given}"), ruling.points.unwrap_or(share));
                Comparison::Partial { score, reason: reason(&did, &ruling) }
            }
            _ => accepted(),
        },
    }
}

/// One line that says what the checker `did`, and below it the whole message if that did not fit.
fn reason(did: &str, ruling: &Ruling) -> String {
    let lines = ruling.lines();
    let said: Vec<_> =
        lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect();
    let summary: String = said.join(" ").chars().take(LONGEST_SUMMARY).collect();
    match lines.join("\n") {
        whole if whole.is_empty() => format!("the checker {did}"),
        whole if whole == summary => format!("the checker {did}: {summary}"),
        whole => format!("the checker {did}: {summary}\n{whole}"),
    }
}
