//! The `bincoin` problem.

pub(super) const READY: &[&dyn super::Problem] = &[];
