//! Searches for an input that a solution gets wrong, and makes it as small as it can be.
//!
//! `inputs` are drawn in a fixed order until one fails, and `shrink` then applies edits to it: a
//! built-in problem's own, or those of `text`. Candidates run side by side in a `race` that the
//! earliest one wins, so the result does not depend on the number of workers.

pub(crate) mod account;
mod candidate;
mod inputs;
mod options;
mod outcome;
mod programs;
mod race;
mod reference;
mod save;
mod schedule;
mod search;
mod shrink;
mod text;
mod validators;

pub(crate) use options::{Options, Progress};
pub(crate) use outcome::{Counterexample, Fault, Found, SearchResult};
pub(crate) use programs::{Programs, Sources};
pub(crate) use save::save;
pub(crate) use search::search;
