//! Judges solutions on packages.

pub(crate) mod record;
