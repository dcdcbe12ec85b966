//! Decides whether an output is right, and whether an input is legal. Every command does so through
//! [`Checker::check`] and [`Validator::validate`].
//!
//! Each runs a program at most a few times and never tries again: a caller whose programs were
//! built from source wraps it in [`Toolchain::with_intact`](crate::toolchain::Toolchain::with_intact).
//! An `io::Error` is always the machine's fault.

mod assessment;
mod checker;
mod grammar;
mod points;
mod program;
mod question;
mod validator;

pub(crate) use assessment::{Assessment, TestFault};
pub(crate) use checker::Checker;
pub(crate) use grammar::is_grammar;
pub(crate) use points::FullMarks;
pub(crate) use program::JuryExecutable;
pub(crate) use question::Question;
pub(crate) use validator::{Validator, ValidatorInput, Validity};
