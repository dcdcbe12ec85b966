//! Presents a built-in [`Problem`] as a [`Solver`], like any user's program.

use std::time::Duration;

use crate::fault::MachineError;
use crate::job::{Comparison, Deadline, Refusal, Solver, Trace};
use crate::problems::{Problem, Rejection};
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

    fn compare_answers(
        &self,
        input: &[u8],
        ours: &[u8],
        expected: &[u8],
    ) -> Result<Comparison, Rejection> {
        if ours == expected {
            return Ok(Comparison::Match);
        }
        let expected = Text::decode_answer(expected).map_err(Rejection::Malformed)?;
        if Text::decode_answer(ours).is_ok_and(|ours| ours.has_same_words(&expected)) {
            return Ok(Comparison::Match);
        }
        let input = Text::decode(input).map_err(|error| Rejection::Unjudged(error.into()))?;
        self.problem.check(&input, &expected, Deadline::after(self.time_limit))?;
        Ok(Comparison::Equivalent)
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
        Ok(self.compare_answers(input, ours, expected).unwrap_or_else(
            |rejection| match rejection {
                Rejection::Malformed(why) | Rejection::Wrong(why) => Comparison::ExpectedWrong(why),
                Rejection::Unjudged(refusal) => Comparison::Failed(refusal.diagnostic.to_string()),
            },
        ))
    }
}
