//! Ways to make an input simpler, which `stress` tries in turn.

use std::ops::Range;
use std::sync::Arc;

/// One kind of change to one input, such as dropping clubs, which can be made to any of its parts.
///
/// The result need not be legal, or even simpler. Whoever applies an edit checks both.
pub(crate) struct Edit {
    /// The number of parts that it can change.
    pub(crate) parts: usize,
    /// Whether it can change a run of parts at once.
    pub(crate) takes_runs: bool,
    apply: Box<dyn Fn(Range<usize>) -> Vec<u8> + Sync>,
}

impl Edit {
    /// An edit that changes any run of the `parts` of `input`.
    pub(crate) fn of_runs<T: Send + Sync + 'static>(
        input: &Arc<T>,
        parts: usize,
        apply: impl Fn(&T, Range<usize>) -> Vec<u8> + Sync + 'static,
    ) -> Self {
        let input = Arc::clone(input);
        Self { parts, takes_runs: true, apply: Box::new(move |run| apply(&input, run)) }
    }

    /// An edit that changes one of the `parts` of `input` at a time.
    pub(crate) fn of_each<T: Send + Sync + 'static>(
        input: &Arc<T>,
        parts: usize,
        apply: impl Fn(&T, usize) -> Vec<u8> + Sync + 'static,
    ) -> Self {
        let of_runs = Self::of_runs(input, parts, move |input, run| apply(input, run.start));
        Self { takes_runs: false, ..of_runs }
    }

    /// The input with these `parts` changed. There must be at least one.
    pub(crate) fn apply(&self, parts: Range<usize>) -> Vec<u8> {
        (self.apply)(parts)
    }
}

/// The `items` before and after `run`.
pub(crate) fn without<T: Clone>(items: &[T], run: Range<usize>) -> Vec<T> {
    [&items[..run.start], &items[run.end..]].concat()
}

#[cfg(test)]
mod tests {
    use crate::problems::all;

    #[test]
    fn explored_inputs_are_legal_and_each_edit_can_keep_them_so() {
        for problem in all() {
            let mut legal_results = Vec::new();
            for seed in 0..40 {
                let input = problem.explore(seed, 1 + seed as usize % 7);
                assert_eq!(problem.validate(&input), Ok(()), "{}", input.escape_ascii());
                let edits = problem.edits(&input);
                legal_results.resize(edits.len(), 0);
                for (edit, legal) in edits.iter().zip(&mut legal_results) {
                    let parts = (0..edit.parts).step_by(1 + edit.parts / 6);
                    let results = parts.map(|part| edit.apply(part..part + 1));
                    let is_new = |result: &Vec<u8>| *result != input;
                    *legal += results
                        .filter(is_new)
                        .filter(|result| problem.validate(result).is_ok())
                        .count();
                }
            }
            assert!(!legal_results.is_empty());
            assert!(!legal_results.contains(&0), "{}: {legal_results:?}", problem.name());
        }
    }
}
