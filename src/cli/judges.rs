//! What `check`, `validate` and `generate` share: the judges' protocols, and naming a problem.

use crate::problems::{self, Problem};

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

/// Parses the name of a built-in problem.
pub(super) fn built_in(name: &str) -> Result<&'static dyn Problem, String> {
    problems::find(name).ok_or_else(|| {
        let names: Vec<_> = problems::all().map(Problem::name).collect();
        format!("the built-in problems are {}", names.join(", "))
    })
}
