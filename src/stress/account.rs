//! Tells a person what a search has found. Every text is printable, and ends its line.

use std::ops::RangeInclusive;

use bytesize::ByteSize;

use super::outcome::{Caveat, Fault, Found, Passed, SearchResult};
use crate::package::Package;
use crate::text::excerpt;

/// How much of an answer, or of an input that the jury failed on, is shown.
const LINES: usize = 12;
const CHARACTERS: usize = 400;

/// The problem, the checker and the limits.
pub(crate) fn heading(package: &Package) -> String {
    let Package { name, limits, .. } = package;
    let (checker, time, memory) =
        (package.checker_in_words(), limits.time(), ByteSize(limits.memory()));
    format!("{name}: compared by {checker}, within {time:?} and {memory}\n")
}

pub(crate) fn of_nothing(outcome: &SearchResult) -> String {
    let Passed { count, bytes, sizes } = &outcome.passed;
    let advice = if outcome.is_exhausted {
        "These were all the tests; a --generator would make more inputs."
    } else {
        "Try a longer --for, or another --seed."
    };
    let span = |range: &RangeInclusive<usize>| match (range.start(), range.end()) {
        (low, high) if low == high => low.to_string(),
        (low, high) => format!("{low} to {high}"),
    };
    let inputs = if *count == 1 { "input" } else { "different inputs" };
    let bytes =
        bytes.as_ref().map(|range| format!(" of {} bytes", span(range))).unwrap_or_default();
    let sizes =
        sizes.as_ref().map(|range| format!(", with n from {}", span(range))).unwrap_or_default();
    format!(
        "No failing input was found among {count} {inputs}{bytes}{sizes}.\n\
         That does not show that the solution is right. {advice}\n"
    )
}

pub(crate) fn before_input(found: &Found, is_interrupted: bool) -> String {
    let which = if is_interrupted { "the best so far" } else { "the smallest that was found" };
    format!("\ninput, {which} ({}):\n", ByteSize(found.failure.candidate.input.len() as u64))
}

pub(crate) fn after_input(Found { failure, caveats }: &Found, repeat: &str) -> String {
    // The input was printed as it is, and may have left its line open.
    let mut text = if failure.candidate.input.ends_with(b"\n") { "" } else { "\n" }.to_owned();
    text += &titled("output", &failure.output);
    if let Some(answer) = &failure.answer {
        text += &titled("answer", &excerpt(answer, LINES, CHARACTERS));
    }
    text += &format!("{}: {}\n\n", failure.verdict, failure.reason.replace('\n', "\n  "));
    text.extend(caveats.iter().map(|caveat| format!("note: {}\n", of_caveat(caveat))));
    text + &format!("to repeat this: {repeat}\n")
}

pub(crate) fn of_fault(fault: &Fault) -> String {
    let mut text = format!("error: {}\n", fault.to_string().replace('\n', "\n  "));
    if let Fault::Jury { input, .. } = fault {
        text.extend(input.iter().map(|input| titled("input", &excerpt(input, LINES, CHARACTERS))));
        text += "This is not the solution's fault.\n";
    }
    text
}

fn of_caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::NoValidator => {
            "this input was not edited, since the result might be illegal; with a \
            --validator, its lines and words could be dropped and its numbers lowered"
                .to_owned()
        }
        Caveat::NoReference => {
            "this input was not edited, since that needs a trusted solution from --against"
                .to_owned()
        }
        Caveat::UnseededGenerator => {
            "the generator gives different inputs for one seed, so this search cannot be repeated"
                .to_owned()
        }
        Caveat::OutOfTime => {
            "the time for shrinking ran out; a longer --shrink-for may get further".to_owned()
        }
        Caveat::OtherVerdict(verdict) => {
            format!("the solution is not deterministic: run again on this input, it got {verdict}")
        }
        Caveat::OtherOutput => {
            "the solution is not deterministic: run again on this input, it wrote something else"
                .to_owned()
        }
        Caveat::PassedOver(fault) => {
            format!("a run was passed over, because {}", fault.to_string().replace('\n', "\n  "))
        }
    }
}

fn titled(title: &str, lines: &str) -> String {
    match lines {
        "" => format!("{title}: none\n"),
        _ => format!("{title}:\n  {}\n", lines.trim_end().replace('\n', "\n  ")),
    }
}
