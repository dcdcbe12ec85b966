//! The `keys` problem.

pub(super) const READY: &[&dyn super::Problem] = &[];
