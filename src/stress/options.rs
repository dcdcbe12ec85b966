//! What the command line says about a search, and how it hears of progress.

use std::path::PathBuf;
use std::time::Duration;

use super::outcome::Counterexample;
use crate::stop::Stop;

pub(crate) struct Options {
    pub(crate) seed: u64,
    pub(crate) workers: usize,
    pub(crate) search_time: Duration,
    pub(crate) shrink_time: Duration,
    /// The name of a test, or the path of an input, to try before any other.
    pub(crate) from: Option<PathBuf>,
    pub(crate) stop: Stop,
}

pub(crate) trait Progress: Sync {
    /// The solution was run once more.
    fn ran(&self);

    /// Something that the user should know now.
    fn note(&self, note: &str);

    /// This is the smallest failure so far.
    fn found(&self, failure: &Counterexample);
}
