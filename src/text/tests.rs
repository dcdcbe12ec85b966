//! Holds the bulk path to the lexer, and the diagnostics to their places.
