//! Gives inputs their answers. A rule proposes pairs and ranks them, and the best ones are taken.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::contrast::Contrast;
use super::state::{Candidate, Fate, Origin, PairingState};
use super::words::{Side, Split, Strength, Word, Words};
use crate::testset::error::Error;
use crate::testset::layout::{self, Role, Row};
use crate::text::printable_path;

/// The most answers that are tried on one input. More share a name only in a set made to stall us.
const MOST_RIVALS: usize = 64;

/// How many namings are tried on a pair before its own is worked out, which takes longer.
const LATEST_NAMINGS: usize = 8;

/// A way to tell that a file is the answer to an input.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The two are named as in a [classic layout](layout::ROWS).
    Layouts,
    /// Their paths are the same but for words of role.
    Words(Split),
}

/// An input, and a file that may be its answer.
struct Proposal {
    input: usize,
    answer: usize,
    /// It is `None` if no pattern describes the two names.
    naming: Option<usize>,
    rank: Rank,
}

/// The least rank wins, and the fields count in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The position of the answer among those that the classic layouts allow, and then that of
    /// the input among the files. So the classic layouts never tie.
    precedence: (usize, usize),
    /// Whether the input was paired before, so that this could only be a second answer.
    has_answer: bool,
    /// How many proposals have this naming. The naming that fits more of the set wins.
    support: Reverse<usize>,
    /// Whether the input's name would make it an answer, as that of `in/no_answer.txt` would.
    is_named_like_answer: bool,
    /// Whether no word says that the input is one, as in `1.txt` and not in `1.in`.
    is_unmarked: bool,
    distance: usize,
}

/// A pair whose paths differ only in words of role, before the rest of the set is considered.
struct WordMatch {
    input: usize,
    answer: usize,
    naming: usize,
    /// Its support has yet to be counted.
    rank: Rank,
    /// Whether the two have no name but words that scratch files have too, as `test.txt` does.
    may_be_scratch: bool,
}

/// Pairs the free files that `rule` fits. The error describes two namings that fit equally well.
pub(super) fn pair(state: &mut PairingState, rule: Rule) -> Result<(), Error> {
    let (mut proposals, split) = match rule {
        Rule::Layouts => (propose_by_layouts(state), Split::Visible),
        Rule::Words(split) => (propose_by_words(state, split), split),
    };
    proposals.sort_by_key(|proposal| proposal.rank);

    let mut taken_by = vec![None; state.files.len()];
    for equals in proposals.chunk_by(|a, b| a.rank == b.rank) {
        let is_open = |proposal: &&Proposal| {
            state.fates[proposal.input] == Fate::Spare
                && state.fates[proposal.answer] == Fate::Spare
        };
        for proposal in equals.iter().filter(is_open).collect::<Vec<_>>() {
            for file in [proposal.input, proposal.answer] {
                if let Some(rival) = taken_by[file].replace(proposal) {
                    return Err(tie(state, file, [rival, proposal]));
                }
            }
            state.join(proposal.input, proposal.answer, proposal.naming);
        }
    }
    for &Proposal { input, answer, .. } in &proposals {
        let is_beaten =
            matches!(state.fates[input], Fate::Test { .. }) && state.fates[answer] == Fate::Spare;
        let is_test_itself = |file: &Candidate| {
            layout::role(file.path) == Role::Input
                && file.words(split).plain_side(0) != Some(Side::Answer)
        };
        if is_beaten && !is_test_itself(&state.files[answer]) {
            state.fates[answer] = Fate::SecondAnswer;
        }
    }
    Ok(())
}

fn propose_by_layouts(state: &mut PairingState) -> Vec<Proposal> {
    let files = state.files;
    let by_path: HashMap<_, _> = files.iter().map(|file| file.path.as_os_str()).zip(0..).collect();
    let find = |path: &Path| by_path.get(path.as_os_str()).copied();
    // Most sets use one extension, and a look-up for each of the others would be wasted.
    let is_used = |row: &Row| {
        let end = [b".", row.answer.as_bytes()].concat();
        files.iter().any(|file| file.bytes().ends_with(&end))
    };
    let rows: Vec<_> = layout::ROWS.into_iter().filter(is_used).collect();

    let mut proposals = Vec::new();
    for (input, file) in files.iter().enumerate() {
        let may_be_input = match (file.origin, layout::role(file.path)) {
            (Origin::Neighbour, _) | (_, Role::Answer) | (Origin::Found, Role::Other) => false,
            (Origin::Found | Origin::Named, _) => true,
        };
        if !may_be_input {
            continue;
        }
        let answers = layout::answers(file.path, &rows, |path| find(path).is_some());
        for (position, answer) in answers.filter_map(|path| find(&path)).enumerate() {
            let naming = naming_of(state, file, &files[answer]);
            let rank = Rank { precedence: (position, input), ..Rank::default() };
            proposals.push(Proposal { input, answer, naming, rank });
        }
    }
    proposals
}

/// The number of the naming that `input` and `answer` follow.
fn naming_of(state: &mut PairingState, input: &Candidate, answer: &Candidate) -> Option<usize> {
    let mut latest = state.namings.iter().enumerate().rev().take(LATEST_NAMINGS);
    let known = latest.find(|(_, counted)| {
        counted.naming.answer_to(input.bytes()).as_deref() == Some(answer.bytes())
    });
    known.map(|(number, _)| number).or_else(|| {
        let (input, answer) = (input.words(Split::Visible), answer.words(Split::Visible));
        Some(state.number(Contrast::new(&input, &answer)?.naming()))
    })
}

fn propose_by_words(state: &mut PairingState, split: Split) -> Vec<Proposal> {
    let mut matches = word_matches(state, split);
    let mut support = vec![0_usize; state.namings.len()];
    for found in matches.iter().filter(|found| !found.rank.is_named_like_answer) {
        support[found.naming] += 1;
    }
    let has_pattern = support.iter().any(|&count| count > 1)
        || state.namings.iter().any(|counted| counted.pairs > 0);
    matches.retain(|found| match support[found.naming] {
        0 => false,
        1 => !(found.may_be_scratch && has_pattern),
        _ => true,
    });
    let propose = |WordMatch { input, answer, naming, rank, .. }| {
        let rank = Rank { support: Reverse(support[naming]), ..rank };
        Proposal { input, answer, naming: Some(naming), rank }
    };
    matches.into_iter().map(propose).collect()
}

fn word_matches(state: &mut PairingState, split: Split) -> Vec<WordMatch> {
    let mut answers = HashMap::<_, Vec<_>>::new();
    for (index, file) in state.spare() {
        let words = file.words(split);
        // Compilers leave an `a.out`, and it would fit any input that has no name but its role.
        if words.has(Side::Answer) && file.may_be_data(&words) && !file.path.ends_with("a.out") {
            answers.entry(words.name()).or_default().push((index, words));
        }
    }
    let mut matches = Vec::new();
    if answers.is_empty() {
        return matches;
    }

    let files = state.files;
    let paths = LazyCell::new(|| files.iter().map(Candidate::bytes).collect::<HashSet<_>>());
    for (input, file) in files.iter().enumerate() {
        let has_answer = matches!(state.fates[input], Fate::Test { .. });
        if file.origin == Origin::Neighbour || !(has_answer || state.fates[input] == Fate::Spare) {
            continue;
        }
        let words = file.words(split);
        let Some(rivals) = answers.get(&words.name()) else { continue };
        if rivals.iter().all(|(answer, _)| *answer == input) || !file.may_be_data(&words) {
            continue;
        }
        let is_named_like_answer = is_plainly_an_answer(file, &words);
        for &(answer, ref answer_words) in rivals.iter().take(MOST_RIVALS) {
            let Some(contrast) = Contrast::new(&words, answer_words) else { continue };
            let is_unmarked = contrast.input_only.is_empty();
            if !fits(file, &files[answer], &contrast)
                || (is_unmarked && split == Split::Glued)
                || has_letter_in_a_row(&contrast, |path| paths.contains(path))
            {
                continue;
            }
            let naming = contrast.naming();
            let may_be_scratch = naming.inputs.stars() == 0
                && strongest(&contrast.input_only) != Some(Strength::Plain)
                && !file.has_number();
            let distance = contrast.distance();
            let rank =
                Rank { has_answer, is_named_like_answer, is_unmarked, distance, ..Rank::default() };
            let naming = state.number(naming);
            matches.push(WordMatch { input, answer, naming, rank, may_be_scratch });
        }
    }
    matches
}

fn is_plainly_an_answer(file: &Candidate, words: &Words) -> bool {
    let is_label = |word: &Word| word.span.len() == 1 && words.plain_side(file.top).is_some();
    words.plain_side(file.top) == Some(Side::Answer)
        || (words.extension_side() == Some(Side::Answer)
            && !words.list.last().is_some_and(is_label))
}

/// Whether the words in which two paths differ make the first an input and the second its answer.
fn fits(input: &Candidate, answer: &Candidate, contrast: &Contrast) -> bool {
    let Contrast { input_only, answer_only, .. } = contrast;
    let are_all = |words: &[&Word], side| words.iter().all(|word| word.side() == Some(side));
    if !are_all(input_only, Side::Input) || !are_all(answer_only, Side::Answer) {
        return false;
    }
    let is_marked = !input_only.is_empty();
    // A folder of inputs may well have a `max.txt` and a `max_answer.txt`.
    let is_other_input = !is_marked
        && input.folder_side() == Some(Side::Input)
        && input.folder() == answer.folder()
        && !input.has_number()
        && !answer_only.iter().any(|word| word.is_extension);
    let says_input = contrast.answer.plain_side(answer.top) == Some(Side::Input);
    match strongest(answer_only) {
        None => false,
        Some(_) if is_other_input => false,
        // `out/1.in` answers `in/1.in`, but `ok1.in` and `1-out.in` are tests of their own.
        Some(strength) if contrast.answer.extension_side() == Some(Side::Input) => {
            strength == Strength::Plain && (is_marked || !says_input)
        }
        Some(Strength::Plain | Strength::Hint) => true,
        Some(Strength::Letter)
            if answer_only.iter().any(|word| word.is_extension) && !says_input =>
        {
            is_marked || input.has_number()
        }
        // A letter does not outweigh the `in` of `in/1a.txt`, or make an answer of the test `A/01`.
        Some(Strength::Letter) => {
            let is_test_itself = layout::role(answer.path) == Role::Input;
            !says_input && (is_marked || (input.has_number() && !is_test_itself))
        }
    }
}

fn strongest(words: &[&Word]) -> Option<Strength> {
    words.iter().filter_map(|word| Some(word.role()?.1)).max()
}

/// Whether a letter only numbers the tests. Beside a `1b`, the `a` of `1a` does not mean an answer.
fn has_letter_in_a_row(contrast: &Contrast, exists: impl Fn(&[u8]) -> bool) -> bool {
    let is_label = |path: &Words, word: &Word| {
        let &[letter] = path.text(word) else { return false };
        let mut sibling = path.path.to_owned();
        let alphabet = if letter.is_ascii_uppercase() { b'A'..=b'Z' } else { b'a'..=b'z' };
        let mut others = alphabet.filter(|other| !b"aioAIO".contains(other));
        // Names that are nothing but a letter need not follow each other.
        let is_whole_name = path.path[..word.span.start].ends_with(b"/")
            && matches!(&path.path[word.span.end..], b"" | b".txt");
        others.any(|other| {
            sibling[word.span.start] = other;
            (is_whole_name || other.abs_diff(letter) == 1) && exists(&sibling)
        })
    };
    contrast.input_only.iter().any(|word| is_label(contrast.input, word))
        || contrast.answer_only.iter().any(|word| is_label(contrast.answer, word))
}

fn tie(state: &PairingState, file: usize, rivals: [&Proposal; 2]) -> Error {
    let namings = rivals.iter().filter_map(|proposal| proposal.naming);
    let mut flags: Vec<_> = namings.map(|number| state.namings[number].naming.as_flags()).collect();
    flags.sort();
    Error::Pairing {
        reason: format!(
            "two patterns fit {} equally well",
            printable_path(state.files[file].mirror)
        ),
        help: format!("choose with {}", flags.join("\n             or ")),
    }
}
