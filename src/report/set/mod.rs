//! The report on a test set.
