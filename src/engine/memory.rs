//! Says how much memory a job will take, before any of it is parsed.

use super::{Engine, classify};
use crate::job::{Job, contain};
use crate::problems;
use crate::text::Text;

/// No input of this size needs enough to count against a budget.
const NEGLIGIBLE: u64 = 32 << 10;

impl Engine {
    /// The most bytes that this process holds while it solves `job`, the input's own included. A
    /// user's program is another process, with a limit of its own.
    pub(crate) fn memory_needed(&self, job: &Job) -> u64 {
        let size = job.bytes.len() as u64;
        let besides = || match classify::by_naming(self, job).ok()? {
            Some((solver, _)) if self.is_remote || !self.is_built_in(solver) => None,
            _ => Some(needed_to_answer(&Text::decode(job.bytes).ok()?, size)),
        };
        if size <= NEGLIGIBLE { size } else { size + contain(besides).ok().flatten().unwrap_or(0) }
    }
}

/// The most that any built-in problem needs, since a text may be tried as each of them.
fn needed_to_answer(text: &Text, size: u64) -> u64 {
    let numbers = text.most_numbers();
    // A parser allocates nothing for more items than the text has numbers.
    let first = text.scan().integer(0..=u32::MAX, "a size").map_or(0, u64::from).min(numbers);
    let needs = problems::all().map(|problem| problem.memory_needed(first, numbers));
    let one_reading = text.copied_bytes() + needs.max().unwrap_or(0);
    // The reading that takes titles for data has a copy of the text, and runs beside the first.
    if text.has_titles() { size + 2 * one_reading } else { one_reading }
}
