//! The `clubs` problem.

pub(super) const READY: &[&dyn super::Problem] = &[];
