//! Views of what was done, for people and for programs.

pub(crate) mod attempt;
pub(crate) mod journal;
pub(crate) mod metrics;
pub(crate) mod set;
pub(crate) mod status;
pub(crate) mod waiting;
