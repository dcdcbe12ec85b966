//! Tells which files are inputs, and which is the answer to each, from their paths alone.
//!
//! The rule is that an input and its answer are the same path but for words of role, such as `in`
//! and `out`, which say which of the two a file is.
//!
//! `matching` applies each row of [`RULES`] in turn to the files that are still free.

mod companions;
mod contrast;
mod given;
mod matching;
mod pattern;
mod state;
#[cfg(test)]
mod tests;
mod unpaired;
mod words;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use matching::Rule;
use pattern::Naming;
pub(crate) use pattern::Pattern;
use state::PairingState;
pub(super) use state::{Candidate, Fate, NamingCount, Origin};
use words::{Side, Split, folder_side};

use super::error::Error;
use super::layout::{self, Role};

/// The classic layouts come first, since they also say which of two answers counts.
const RULES: [Rule; 3] = [Rule::Layouts, Rule::Words(Split::Visible), Rule::Words(Split::Glued)];

/// What the user said about the names in a set.
#[derive(Clone, Default)]
pub(crate) enum Patterns {
    #[default]
    Inferred,
    /// These are the inputs, and the names of their answers are inferred.
    Inputs(Pattern),
    /// Inputs and answers, with as many stars in the one as in the other.
    Both(Pattern, Pattern),
}

pub(super) struct Pairing {
    /// One for each file.
    pub(super) fates: Vec<Fate>,
    pub(super) namings: Vec<NamingCount>,
    /// Flags that would pair some of the lost answers.
    pub(super) suggestions: Vec<String>,
}

/// The error describes two namings that fit equally well.
pub(super) fn pair(files: &[Candidate], patterns: &Patterns) -> Result<Pairing, Error> {
    let mut state = PairingState::new(files);
    if let Patterns::Both(inputs, answers) = patterns {
        given::pair(&mut state, Naming { inputs: inputs.clone(), answers: answers.clone() });
        unpaired::settle(&mut state, false);
    } else {
        for rule in RULES {
            matching::pair(&mut state, rule)?;
        }
        unpaired::settle(&mut state, true);
    }
    let mut suggestions = Vec::new();
    match patterns {
        Patterns::Inferred => suggestions = companions::find(&mut state),
        Patterns::Inputs(inputs) => given::choose_inputs(&mut state, inputs),
        Patterns::Both(..) => {}
    }
    Ok(Pairing { fates: state.fates, namings: state.namings, suggestions })
}

impl Pairing {
    /// Where the set would keep the answer to `input`, as a path like the input's `mirror`. It is
    /// `None` if neither the set's other tests nor the words of `input` show that.
    pub(super) fn answer_to(&self, input: &Candidate, naming: Option<usize>) -> Option<PathBuf> {
        let is_in_inputs_folder =
            input.folder().len() > input.top && input.folder_side() == Some(Side::Input);
        let path = match naming {
            Some(number) => self.namings[number].naming.answer_to(input.bytes()),
            None if layout::role(input.path) == Role::Input && !is_in_inputs_folder => None,
            None => input.words(Split::Visible).opposite(input.top),
        };
        path.map(|path| OsString::from_vec(path).into())
    }
}

/// Whether a folder of this name plainly holds inputs.
pub(super) fn names_inputs(folder: &OsStr) -> bool {
    folder_side(folder.as_bytes()) == Some(Side::Input)
}

/// Whether a folder of this name plainly holds answers.
pub(super) fn names_answers(folder: &OsStr) -> bool {
    folder_side(folder.as_bytes()) == Some(Side::Answer)
}
