//! What a generator is asked to make, and the test sets that are lists of such requests.

use std::ops::RangeInclusive;

use super::Problem;

/// The shape that every problem has, in which the seed also chooses the structure of the input.
pub(crate) const MIXED: &str = "mixed";

/// Everything on which the bytes of a generated input depend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe<'a> {
    pub(crate) seed: u64,
    /// One of [`Problem::shapes`].
    pub(crate) shape: &'a str,
    /// The number of keys, employees or clubs. The default is the statement's largest.
    pub(crate) size: Option<usize>,
    /// The value of [`Problem::second_dimension`]. The default depends on the shape.
    pub(crate) second: Option<usize>,
}

impl Recipe<'_> {
    /// The size that was asked for, up to `most`, or else the `statement`'s largest.
    pub(super) fn checked_size(&self, statement: u32, most: u32) -> Result<usize, String> {
        let size = within(self.size, 1..=most as usize, "a size")?;
        Ok(size.unwrap_or(statement as usize))
    }

    /// The second dimension, if one was asked for. `what` names it, to follow "expected".
    pub(super) fn checked_second(
        &self,
        range: RangeInclusive<usize>,
        what: &str,
    ) -> Result<Option<usize>, String> {
        within(self.second, range, what)
    }
}

fn within(
    value: Option<usize>,
    range: RangeInclusive<usize>,
    what: &str,
) -> Result<Option<usize>, String> {
    match value {
        Some(value) if !range.contains(&value) => {
            Err(format!("expected {what} from {} to {}, found {value}", range.start(), range.end()))
        }
        _ => Ok(value),
    }
}

/// One test of the set that a built-in problem carries.
pub(crate) struct BuiltInTest {
    /// Such as `sample/1` or `secret/03-chain`.
    pub(crate) name: String,
    pub(crate) is_sample: bool,
    pub(crate) input: Vec<u8>,
}

/// The shape, the size and the second dimension of a secret test. Its number is its seed.
pub(crate) type Secret = (&'static str, usize, Option<usize>);

pub(super) fn test_set(problem: &(impl Problem + ?Sized)) -> Vec<BuiltInTest> {
    let samples = (1..).zip(problem.samples()).map(|(number, input)| BuiltInTest {
        name: format!("sample/{number}"),
        is_sample: true,
        input: input.into_bytes(),
    });
    samples.chain((0..).map_while(|index| problem.secret_test(index))).collect()
}

pub(super) fn secret_test(problem: &(impl Problem + ?Sized), index: usize) -> Option<BuiltInTest> {
    let (&(shape, size, second), seed) = (problem.secrets().get(index)?, index as u64 + 1);
    let input = problem.generate(Recipe { seed, shape, size: Some(size), second });
    Some(BuiltInTest {
        name: format!("secret/{seed:02}-{shape}"),
        is_sample: false,
        input: input.expect("the sizes of a problem's own tests are possible"),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::job::{Deadline, Trace};
    use crate::problems::all;
    use crate::text::Text;

    #[test]
    fn the_tests_of_each_problem_are_legal_and_reach_every_bound() {
        for problem in all() {
            let (tests, mut trace) = (problem.tests(), Trace::default());
            assert!(tests[0].is_sample);
            for BuiltInTest { name, input, .. } in &tests {
                assert_eq!(problem.validate(input), Ok(()), "{} {name}", problem.name());
                problem.answer(&Text::decode(input).unwrap(), Deadline::NEVER, &mut trace).unwrap();
            }
            for bound in problem.bounds() {
                assert!(trace.bounds.iter().any(|reached| reached == bound), "{bound}");
            }
            let different: HashSet<_> = tests.iter().map(|test| &test.input).collect();
            assert_eq!(different.len(), tests.len(), "{}", problem.name());
        }
    }

    #[test]
    fn small_mixed_inputs_are_legal_and_vary() {
        for problem in all() {
            for size in [1, 3, 5, 7, 21] {
                let recipe = |seed| Recipe { seed, shape: MIXED, size: Some(size), second: None };
                let inputs: HashSet<_> =
                    (0..100).map(|seed| problem.generate(recipe(seed)).unwrap()).collect();
                for input in &inputs {
                    assert_eq!(problem.validate(input), Ok(()), "{}", input.escape_ascii());
                }
                assert!(size < 5 || inputs.len() >= 80, "{}: {}", problem.name(), inputs.len());
            }
        }
    }
}
