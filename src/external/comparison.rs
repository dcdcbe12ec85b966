//! Turns a difference in tokens, or a checker's ruling, into the [`Comparison`] that `batch` reports.

use crate::fault::MachineError;
use crate::job::Comparison;
use crate::protocol::{Decision, Ruling, Score, Tokens};

/// How much of a checker's message stands in the one line that says why a test failed.
const LONGEST_SUMMARY: usize = 2000;

const SUBJECT: &str = "the checker ";
const PARTIAL: &str = "gave partial credit, ";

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

/// `check` asks the checker about an output.
pub(super) fn compare_by_checker(
    check: impl Fn(&[u8]) -> Result<Ruling, MachineError>,
    ours: &[u8],
    expected: &[u8],
) -> Result<Comparison, MachineError> {
    let (ruling, accepted) = (check(ours)?, accepted(ours, expected));
    // Points have no stated maximum, so the set's own answer is the measure.
    let are_fewer_than_the_sets = |points: f64| -> Result<_, MachineError> {
        let theirs = if accepted == Comparison::Match { None } else { check(expected)?.score };
        Ok(matches!(theirs, Some(Score::Points(theirs)) if points < theirs))
    };
    let is_partial = match (&ruling.decision, ruling.score) {
        (Decision::JuryFailure(how), _) => return Ok(Comparison::Failed(reason(how, &ruling))),
        (Decision::Wrong, _) => {
            return Ok(Comparison::Mismatch(reason("rejected the program's answer", &ruling)));
        }
        (_, Some(Score::Share(share))) => share < 1.0,
        (Decision::Accepted, Some(Score::Points(points))) => are_fewer_than_the_sets(points)?,
        (Decision::Partial, Some(Score::Points(points @ (1.0 | 100.0)))) => {
            // With no answer to go by, 1 point may be one of a hundred.
            (expected.is_empty() && accepted != Comparison::Match && points == 1.0)
                || are_fewer_than_the_sets(points)?
        }
        (decision, _) => *decision == Decision::Partial,
    };
    Ok(match ruling.score.filter(|_| is_partial) {
        Some(score) => Comparison::Mismatch(reason(&format!("{PARTIAL}{score}"), &ruling)),
        None => accepted,
    })
}

/// The score of an answer that got partial credit. A [`Comparison`] travels to and from workers of
/// the first release and is stored by resume, so its text is the only place for one.
pub(crate) fn partial_credit(comparison: &Comparison) -> Option<f64> {
    let Comparison::Mismatch(text) = comparison else { return None };
    text.strip_prefix(SUBJECT)?.strip_prefix(PARTIAL)?.split(' ').next()?.parse().ok()
}

/// One line that says what the checker `did`, and below it the whole message if that did not fit.
fn reason(did: &str, ruling: &Ruling) -> String {
    let lines = ruling.lines();
    let said: Vec<_> = lines.iter().map(|line| line.trim()).filter(|it| !it.is_empty()).collect();
    let summary: String = said.join(" ").chars().take(LONGEST_SUMMARY).collect();
    match lines.join("\n") {
        whole if whole.is_empty() => format!("{SUBJECT}{did}"),
        whole if whole == summary => format!("{SUBJECT}{did}: {summary}"),
        whole => format!("{SUBJECT}{did}: {summary}\n{whole}"),
    }
}
