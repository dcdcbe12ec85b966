//! Views of a judgement: the terminal's tables, the pages, the standings and authors' texts.
//!
//! Each is a pure function of the records. In none of them does a solution or a test that was not
//! run look accepted.

mod feedback;
mod page;
mod screen;
mod solution;
mod standings;
mod summary;
mod wording;

pub(crate) use feedback::{author_text, redacted};
pub(crate) use page::page;
pub(crate) use standings::Standings;
pub(crate) use summary::summary;

#[cfg(test)]
mod tests;
