//! Searches for an input that a solution gets wrong, and makes it as small as it can be.

mod race;
mod schedule;
mod shrink;
mod text;
