//! The folders and the moves between them.
