//! Views of what was done, for people and for programs.

pub(crate) mod attempt;
pub(crate) mod set;
