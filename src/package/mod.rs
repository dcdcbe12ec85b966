//! A problem to judge solutions on, in one form whatever format it came in.

mod verdict;

pub(crate) use verdict::Verdict;
