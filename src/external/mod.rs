//! Users' own programs as solvers.
