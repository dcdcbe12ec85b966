//! Starts, measures and ends other processes.
