//! What the work on one file comes to, whatever kind of job it was.

use jiff::Timestamp;

use super::task::TaskEnd;
use crate::job::{Outcome, Refusal};
use crate::report::attempt::Attempt;
use crate::report::journal::{Record, Score};
use crate::spool::{Content, Input, Kind, Name, Prepared, Spool, StagedFolder};

/// The last word on a complete file.
pub(super) struct Decision {
    /// Its answer is a solution's text, or a set's report.
    pub(super) outcome: Outcome,
    /// `None` if the file was not read.
    pub(super) hash: Option<blake3::Hash>,
    pub(super) product: Product,
    pub(super) score: Option<Score>,
}

/// What goes to the outbox, unless the file is refused.
pub(super) enum Product {
    Answer,
    /// The answer, and this JSON.
    Verdict(String),
    Folder(StagedFolder),
}

impl Decision {
    pub(super) fn new(outcome: Outcome, hash: Option<blake3::Hash>) -> Self {
        Self { outcome, hash, product: Product::Answer, score: None }
    }

    pub(super) fn unread(refusal: Refusal) -> Self {
        Self::new(Outcome::refused(refusal), None)
    }

    /// Writes the result or the reason under a temporary name.
    pub(super) fn prepare(
        self,
        spool: &Spool,
        name: &Name,
        kind: Kind,
        input: Input,
    ) -> Result<(Prepared, Record), TaskEnd> {
        let Self { outcome, hash, product, score } = self;
        let (file, size) = (name.shown_as(input.spelling().extension()), input.stamp().size());
        let time = Timestamp::now();
        let log = Attempt { time, file: &file, size, hash, outcome: &outcome }.to_string();
        let summary = outcome.trace.notes.first().filter(|_| kind == Kind::Set).cloned();
        let prepare = |content: Content<'_>| spool.prepare(input, kind, content, log);
        let prepared = match (&outcome.result, product) {
            (Err(refusal), _) => prepare(Content::Reason(&refusal.diagnostic.render(&file))),
            (Ok(answer), Product::Answer) => prepare(Content::Files(&[answer])),
            (Ok(text), Product::Verdict(json)) => prepare(Content::Files(&[text, json.as_bytes()])),
            (Ok(_), Product::Folder(folder)) => prepare(Content::Folder(folder)),
        };
        Ok((prepared?, Record { score, summary, ..Record::new(file, size, &outcome) }))
    }
}
