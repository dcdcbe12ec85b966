//! Makes a failing input as simple as edits can, in big steps first.
//!
//! First all but a few parts are dropped, then all but twice as many, and so on, since a small input
//! is quick to try. Then an edit is tried on all of its parts at once, then on halves, on quarters
//! and so on. All edits get a quick try before any gets a thorough one. Every decision counts
//! attempts and never time, so the result depends on the input alone, unless the time runs out.

use std::cmp::Ordering;
use std::ops::Range;

use crate::problems::edit::Edit;

/// At each length of run, an edit is tried on about this many bytes of input in all.
const BYTES_PER_LENGTH: usize = 1 << 18;
const FEWEST_TRIES: usize = 4;

/// An edit of an input of this size is given up if the first few lengths of run lead nowhere.
const LARGE: usize = 4 << 10;
const FIRST_LENGTHS: usize = 6;

/// With fewer parts than this, halving gets anywhere as quickly as climbing.
const MANY_PARTS: usize = 12;
/// After doubling, these percentages of the parts are kept. Each is a fifth more than the last.
const FINE_STEPS: [usize; 3] = [59, 70, 84];

/// How hard an edit is tried for as long as it has not helped.
#[derive(Clone, Copy)]
struct Effort {
    /// How many lengths of run are tried, and how many runs of each length.
    lengths: usize,
    runs: usize,
}

const QUICK: Effort = Effort { lengths: 3, runs: 2 };
const THOROUGH: Effort = Effort { lengths: usize::MAX, runs: usize::MAX };

/// What is being shrunk.
pub(super) trait Shrinking {
    /// The simplest input that is known to fail.
    fn best(&self) -> &[u8];

    fn edits(&self) -> Vec<Edit>;

    /// Finds the first of `count` candidates that is legal, [simpler](is_simpler) than the best, and
    /// fails as that does. It becomes the best, and its number is returned.
    fn improve(
        &mut self,
        count: usize,
        candidate: &(dyn Fn(usize) -> Vec<u8> + Sync),
    ) -> Option<usize>;

    /// Whether the time is up.
    fn is_over(&self) -> bool;
}

/// Applies edits until none of them helps.
pub(super) fn shrink(subject: &mut impl Shrinking) {
    let mut edits = subject.edits();
    for kind in 0..edits.len() {
        climb(subject, &mut edits, kind);
    }
    for effort in [QUICK, THOROUGH] {
        let (mut kind, mut fruitless) = (0, 0);
        while fruitless < edits.len() && !subject.is_over() {
            kind %= edits.len();
            let kinds = edits.len();
            fruitless = if descend(subject, &mut edits, kind, effort) { 0 } else { fruitless + 1 };
            // If kinds have come or gone, going on could pass over those that drop the most.
            kind = if edits.len() == kinds { kind + 1 } else { 0 };
        }
    }
}

/// Keeps ever more of the parts at either end, if the edit of this `kind` drops the rest.
///
/// A solution that is too slow passes small inputs quickly, but takes the whole limit on each that
/// it fails. Coming from below, few of those are needed to get within a fifth of the least size.
fn climb(subject: &mut impl Shrinking, edits: &mut Vec<Edit>, kind: usize) {
    let doubling = |parts| {
        std::iter::successors(Some(1), move |kept| Some(2 * kept))
            .take_while(move |&kept| kept < parts)
    };
    for is_fine in [false, true] {
        let Some(edit) = edits.get(kind).filter(|edit| edit.takes_runs && edit.parts >= MANY_PARTS)
        else {
            return;
        };
        let parts = edit.parts;
        if subject.is_over() || 2 * edit.apply(1..parts).len() > subject.best().len() {
            return;
        }
        let kept: Vec<_> = if is_fine {
            FINE_STEPS.map(|percent| parts * percent / 100).into()
        } else {
            doubling(parts).collect()
        };
        let runs: Vec<_> = kept.iter().flat_map(|&kept| [kept..parts, 0..parts - kept]).collect();
        if subject.improve(runs.len(), &|number| edit.apply(runs[number].clone())).is_some() {
            *edits = subject.edits();
        }
    }
}

/// Tries the edit of this `kind` on ever shorter runs, keeps `edits` up to date, and says whether
/// that helped.
fn descend(
    subject: &mut impl Shrinking,
    edits: &mut Vec<Edit>,
    kind: usize,
    effort: Effort,
) -> bool {
    let longest = if edits[kind].takes_runs { edits[kind].parts.max(1) } else { 1 };
    let halve = |&length: &usize| (length > 1).then(|| length.div_ceil(2));
    let mut has_helped = false;
    for (tried, length) in std::iter::successors(Some(longest), halve).enumerate() {
        let is_large = subject.best().len() >= LARGE;
        if !has_helped && (tried == effort.lengths || tried == FIRST_LENGTHS && is_large) {
            break;
        }
        // Going from the end to the start, a change leaves the parts still to come in their places.
        let mut end = usize::MAX;
        while let Some(edit) = edits.get(kind).filter(|edit| edit.takes_runs || length == 1) {
            let tries = (BYTES_PER_LENGTH / subject.best().len().max(1)).max(FEWEST_TRIES);
            let tries = if has_helped { tries } else { tries.min(effort.runs) };
            let runs = runs(end.min(edit.parts), length, tries);
            let candidate = |number: usize| edit.apply(runs[number].clone());
            let Some(number) = subject.improve(runs.len(), &candidate) else { break };
            (end, has_helped) = (runs[number].start, true);
            *edits = subject.edits();
        }
    }
    has_helped
}

/// The runs of `length` that cover `0..end`, the last first. If there are more than `most`, they
/// are picked evenly from one end to the other.
fn runs(end: usize, length: usize, most: usize) -> Vec<Range<usize>> {
    let all = end.div_ceil(length);
    let picked = all.min(most);
    let run = |pick: usize| {
        let end = end - pick * (all - 1) / (picked - 1).max(1) * length;
        end.saturating_sub(length)..end
    };
    (0..picked).map(run).collect()
}

/// Whether `input` has fewer words than `other`, or else fewer bytes, or else smaller words. No
/// input can get simpler for ever, so shrinking ends.
pub(super) fn is_simpler(input: &[u8], other: &[u8]) -> bool {
    let size = |input| (words(input).count(), input.len());
    let by_value = |input| words(input).map(|word| (word.len(), word));
    size(input).cmp(&size(other)).then_with(|| by_value(input).cmp(by_value(other)))
        == Ordering::Less
}

fn words(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests;
