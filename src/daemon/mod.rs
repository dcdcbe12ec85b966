//! The hot folder.
