//! The report on a test set: the JSON that programs read, its views for people, and their folder.

mod excerpt;
mod json;
mod merge;
mod out;
mod page;
mod result;
mod screen;
mod shard;

pub(crate) use excerpt::{Difference, input_excerpt};
pub(crate) use json::{About, Part, ProblemUse, Run, SetReport};
pub(crate) use merge::merge;
pub(crate) use out::{OutError, OutFolder, Staged};
pub(crate) use result::{TestResult, Verdict};
pub(crate) use shard::Shard;
