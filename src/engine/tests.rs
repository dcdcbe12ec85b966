//! The rules that only a driver other than `solve` can reach.
