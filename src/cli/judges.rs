//! The old names that `validate` and `generate` still import.

pub(super) use super::arguments::built_in;

/// How a judging system calls a checker or a validator, and reads its result.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Protocol {
    /// Polygon, Codeforces, eolymp, online-judge-tools
    Testlib,
    /// Kattis, DOMjudge, problemtools, BAPCtools
    Kattis,
}

/// testlib's exit code for a failure of the jury's own. To Kattis it is no verdict either.
pub(super) const JURY_FAILURE: u8 = 3;
pub(super) const KATTIS_YES: u8 = 42;
pub(super) const KATTIS_NO: u8 = 43;
