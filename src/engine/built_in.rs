//! Presents a built-in [`Problem`] as a [`Solver`], like any user's program.

use std::time::Duration;

use super::comparison;
use crate::checking::{Assessment, Checker, Question, TestFault};
use crate::fault::MachineError;
use crate::job::{Comparison, Deadline, Refusal, Solver, Trace};
use crate::problems::Problem;
use crate::stop::Stop;
use crate::text::Text;

/// The last release in which a built-in solver might have given an input another result. Stored
/// answers and shards stay valid until this is raised.
const REVISION: &str = "0.1.0";

pub(super) struct BuiltIn {
    problem: &'static dyn Problem,
    time_limit: Duration,
}

impl BuiltIn {
    pub(super) fn new(problem: &'static dyn Problem, time_limit: Duration) -> Self {
        Self { problem, time_limit }
    }

    fn answer(&self, input: &[u8], trace: &mut Trace) -> Result<Vec<u8>, Refusal> {
        let deadline = Deadline::after(self.time_limit);
        let input = Text::decode(input)?;
        let answer = self.problem.answer(&input, deadline, trace);
        trace.notes.splice(..0, input.notes());
        answer
    }
}

impl Solver for BuiltIn {
    fn name(&self) -> &str {
        self.problem.name()
    }

    fn version(&self) -> String {
        REVISION.to_owned()
    }

    fn has_grammar(&self) -> bool {
        true
    }

    fn bounds(&self) -> Vec<String> {
        self.problem.bounds().iter().map(|&bound| bound.to_owned()).collect()
    }

    fn solve(
        &self,
        input: &[u8],
        trace: &mut Trace,
        _: &Stop,
    ) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
        Ok(self.answer(input, trace))
    }

    fn compare(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
        _: &Stop,
    ) -> Result<Comparison, MachineError> {
        let has_same_words = || match (Text::decode_answer(ours), Text::decode_answer(expected)) {
            (Ok(ours), Ok(expected)) => ours.has_same_words(&expected),
            _ => false,
        };
        if ours == expected || has_same_words() {
            return Ok(Comparison::Match);
        }
        // Our answer is proven, so it is the set's that is checked.
        let checker = Checker::BuiltIn { problem: self.problem, time_limit: self.time_limit };
        Ok(match checker.check(Question::new(&input.into(), &expected.into(), None))? {
            Assessment::Right => Comparison::Equivalent,
            Assessment::Malformed(why) | Assessment::Wrong(why) => Comparison::ExpectedWrong(why),
            Assessment::Undecided(TestFault::BadInput { why, .. }) => {
                Comparison::Failed(why.to_string())
            }
            other => comparison::of(other, ours, expected),
        })
    }
}
