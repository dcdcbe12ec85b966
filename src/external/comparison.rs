//! Turns a difference in tokens, or a checker's ruling, into the [`Comparison`] that `batch` reports.

use crate::job::Comparison;
use crate::protocol::{Decision, Ruling, Score, Tokens};

/// How much of a checker's message stands in the one line that says why a test failed.
const LONGEST_SUMMARY: usize = 2000;

/// Compares a program's answer with the set's, where there is no checker.
pub(crate) fn compare_tokens(tokens: &Tokens, ours: &[u8], expected: &[u8]) -> Comparison {
    match tokens.first_difference(ours, expected) {
        None if *tokens == Tokens::default() => Comparison::Match,
        None => accepted(ours, expected),
        Some(difference) => {
            let (token, (ours, expected)) = (difference.token, difference.words());
            Comparison::Mismatch(format!(
                "token {token} differs: the program gave {ours}, and the set has {expected}"
            ))
        }
    }
}

fn accepted(ours: &[u8], expected: &[u8]) -> Comparison {
    match Tokens::default().first_difference(ours, expected) {
        None => Comparison::Match,
        Some(_) => Comparison::Equivalent,
    }
}

pub(super) fn from_ruling(ruling: &Ruling, ours: &[u8], expected: &[u8]) -> Comparison {
    let partial =
        |score| Comparison::Mismatch(reason(&format!("gave partial credit, {score}"), ruling));
    match (&ruling.decision, ruling.score) {
        (Decision::JuryFailure(how), _) => Comparison::Failed(reason(how, ruling)),
        (Decision::Wrong, _) => {
            Comparison::Mismatch(reason("rejected the program's answer", ruling))
        }
        // Points have no stated maximum, so they count as full only for the set's own answer.
        (Decision::Partial, Some(Score::Points(1.0 | 100.0)))
            if accepted(ours, expected) == Comparison::Match =>
        {
            Comparison::Match
        }
        (Decision::Partial, Some(score)) | (_, Some(score @ Score::Share(..1.0))) => partial(score),
        _ => accepted(ours, expected),
    }
}

/// One line that says what the checker `did`, and below it the whole message if that did not fit.
fn reason(did: &str, ruling: &Ruling) -> String {
    let lines = ruling.lines();
    let said: Vec<_> = lines.iter().map(|line| line.trim()).filter(|it| !it.is_empty()).collect();
    let summary: String = said.join(" ").chars().take(LONGEST_SUMMARY).collect();
    match lines.join("\n") {
        whole if whole.is_empty() => format!("the checker {did}"),
        whole if whole == summary => format!("the checker {did}: {summary}"),
        whole => format!("the checker {did}: {summary}\n{whole}"),
    }
}
