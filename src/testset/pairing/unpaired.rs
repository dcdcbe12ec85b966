//! Decides what the files that found no partner are: tests with no answer, lost answers, or neither.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::state::{Candidate, Fate, Origin, PairingState};
use super::words::{Side, Split, Strength, Words};
use crate::testset::layout::{self, Role};

/// How many of a set's namings are tried on a file, commonest first.
const MOST_NAMINGS: usize = 32;

/// Finds the answers that have no test and, if `finds_tests`, the tests that have no answer.
pub(super) fn settle(state: &mut PairingState, finds_tests: bool) {
    if state.spare().next().is_none() {
        return;
    }
    let habits = Habits::of(state);
    let fates: Vec<_> = state.spare().map(|(index, file)| (index, habits.fate(file))).collect();
    for (index, fate) in fates {
        if finds_tests || fate == Fate::LostAnswer {
            state.fates[index] = fate;
        }
    }
    // If the set has no other test to compare with, a word of role makes a file a test.
    if finds_tests && !state.fates.iter().any(|fate| matches!(fate, Fate::Test { .. })) {
        let inputs = state.spare().filter(|(_, file)| looks_like_input(file));
        for (index, _) in inputs.collect::<Vec<_>>() {
            state.fates[index] = Fate::Test { answer: None, naming: None };
        }
    }
}

/// How the files that were paired are named.
struct Habits<'a> {
    state: &'a PairingState<'a>,
    /// The numbers of the commonest namings.
    common: Vec<usize>,
    /// A naming, and an input that follows it, for each folder of inputs.
    by_folder: HashMap<&'a [u8], (usize, &'a Candidate<'a>)>,
}

impl<'a> Habits<'a> {
    fn of(state: &'a PairingState) -> Self {
        let mut common: Vec<_> = (0..state.namings.len()).collect();
        common.retain(|&number| state.namings[number].pairs > 0);
        common.sort_by_cached_key(|&number| {
            (Reverse(state.namings[number].pairs), state.namings[number].naming.to_string())
        });
        common.truncate(MOST_NAMINGS);
        let mut by_folder = HashMap::<_, (usize, &Candidate)>::new();
        for (file, fate) in state.files.iter().zip(&state.fates) {
            if let &Fate::Test { naming: Some(naming), .. } = fate {
                let key = |(naming, file): (usize, &'a Candidate)| {
                    (state.namings[naming].pairs, Reverse(file.bytes()))
                };
                let best = by_folder.entry(file.folder()).or_insert((naming, file));
                *best = std::cmp::max_by_key(*best, (naming, file), |&candidate| key(candidate));
            }
        }
        Self { state, common, by_folder }
    }

    fn fate(&self, file: &Candidate) -> Fate {
        let role = layout::role(file.path);
        let words = file.words(Split::Visible);
        let may_be_data = file.origin == Origin::Found && file.may_be_data(&words);
        if role == Role::Answer || (may_be_data && self.is_answer(file, &words)) {
            return Fate::LostAnswer;
        }
        let naming = self.naming_of(file);
        let is_test = match file.origin {
            Origin::Neighbour => false,
            Origin::Named => true,
            Origin::Found => {
                role == Role::Input
                    || (may_be_data && naming.is_some() && self.is_like_inputs(file))
            }
        };
        if is_test { Fate::Test { answer: None, naming } } else { Fate::Spare }
    }

    /// The naming that takes `file` for an input. Its own folder's comes first.
    fn naming_of(&self, file: &Candidate) -> Option<usize> {
        let local = self.by_folder.get(file.folder()).map(|&(number, _)| number);
        let fits = |&number: &usize| {
            let inputs = &self.state.namings[number].naming.inputs;
            // A bare `*` describes only the names that have no extension.
            inputs.find(file.bytes()).is_some()
                && (inputs.text_length() > 0 || layout::extension(file.mirror).is_none())
        };
        local.into_iter().chain(self.common.iter().copied()).find(fits)
    }

    /// A pattern such as `*.txt` is too wide to make a test of all that it matches.
    fn is_like_inputs(&self, file: &Candidate) -> bool {
        let is_sibling = self.by_folder.get(file.folder()).is_some_and(|(_, sibling)| {
            let without_digits = |file: &Candidate| {
                file.bytes()
                    .iter()
                    .copied()
                    .filter(|byte| !byte.is_ascii_digit())
                    .collect::<Vec<_>>()
            };
            without_digits(sibling) == without_digits(file)
        });
        is_sibling
            || self.naming_of(file).is_some_and(|number| {
                let pattern = self.state.namings[number].naming.inputs.to_string();
                Words::new(pattern.as_bytes(), Split::Visible).has(Side::Input)
                    && has_word(file, Side::Input)
            })
    }

    fn is_answer(&self, file: &Candidate, words: &Words) -> bool {
        let mut namings = self.common.iter().map(|&number| &self.state.namings[number].naming);
        let is_named_alike = namings.any(|naming| naming.answers.find(file.bytes()).is_some());
        if is_named_alike
            && has_word(file, Side::Answer)
            && words.plain_side(0) != Some(Side::Input)
        {
            return true;
        }
        let own = words.list.iter().filter(|word| word.span.start >= file.top);
        let last = own
            .filter_map(|word| Some((word.role()?, word.is_extension)))
            .rfind(|&((_, strength), is_extension)| strength != Strength::Letter || is_extension);
        let is_test_itself = layout::role(file.path) == Role::Input;
        match last {
            None | Some(((Side::Input, _), _)) => false,
            Some(((_, Strength::Letter), _)) => file.has_number(),
            Some((_, true)) => true,
            Some(((_, Strength::Hint), _)) => file.has_number() && !is_test_itself,
            Some(((_, Strength::Plain), _)) => file.has_number() || is_in_answers_folder(file),
        }
    }
}

fn is_in_answers_folder(file: &Candidate) -> bool {
    file.folder().len() > file.top && file.folder_side() == Some(Side::Answer)
}

/// `info.txt` begins with `in`, so a glued word counts only beside a number.
fn has_word(file: &Candidate, side: Side) -> bool {
    file.words(if file.has_number() { Split::Glued } else { Split::Visible }).has(side)
        || file.words(Split::Visible).has(side)
}

fn looks_like_input(file: &Candidate) -> bool {
    let words = file.words(Split::Visible);
    let name = file.folder().len();
    let is_numbered_test = words.list.windows(2).any(|pair| {
        pair[0].span.start >= name
            && pair[0].side() == Some(Side::Input)
            && words.text(&pair[1])[0].is_ascii_digit()
    });
    let says_input = words.plain_side(0) == Some(Side::Input);
    file.origin == Origin::Found
        && file.may_be_data(&words)
        && match words.extension_side() {
            Some(side) => side == Side::Input && (says_input || file.has_number()),
            None => {
                is_numbered_test
                    || (says_input && file.has_number())
                    || file.folder_side() == Some(Side::Input)
            }
        }
}
