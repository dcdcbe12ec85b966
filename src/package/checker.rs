//! How a package judges an output.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::program::JuryProgram;
use crate::problems::{self, Problem};
use crate::protocol::Tokens;
use crate::text::quote;

/// `P` is how a program is named, which is by its files unless it is on its way to a worker.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Checker<P = JuryProgram> {
    /// Token by token, by these rules unless a test has its own `tokens`.
    Tokens(Tokens),
    BuiltIn(#[serde(serialize_with = "write_name", deserialize_with = "find_by_name")] BuiltIn),
    Program(P),
}

type BuiltIn = &'static dyn Problem;

impl<P> Checker<P> {
    pub(crate) fn program(&self) -> Option<&P> {
        if let Self::Program(program) = self { Some(program) } else { None }
    }

    /// The same checker, with any program named in another way.
    pub(crate) fn map<Q, E>(&self, name: impl FnOnce(&P) -> Result<Q, E>) -> Result<Checker<Q>, E> {
        Ok(match self {
            Self::Tokens(tokens) => Checker::Tokens(tokens.clone()),
            &Self::BuiltIn(problem) => Checker::BuiltIn(problem),
            Self::Program(program) => Checker::Program(name(program)?),
        })
    }
}

fn write_name<S: Serializer>(problem: &BuiltIn, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(problem.name())
}

fn find_by_name<'de, D: Deserializer<'de>>(from: D) -> Result<BuiltIn, D::Error> {
    let name = String::deserialize(from)?;
    problems::find(&name)
        .ok_or_else(|| D::Error::custom(format!("{} is not built in here", quote(name.as_bytes()))))
}
