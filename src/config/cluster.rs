//! The `[cluster]` table.

use std::ops::Range;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cluster {}

/// Whether an error at `span` of the config `text` must not quote its line.
pub(super) fn may_hold_secret(text: &str, span: &Range<usize>) -> bool {
    text[..span.start].contains("cluster")
}
