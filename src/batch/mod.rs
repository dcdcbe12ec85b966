//! Solves whole test sets.
