//! Notices answers whose word of role we do not know, as in `1.in` beside `1.clue`.
//!
//! Such files are never paired, since they may be anything. They count as lost answers, so that the
//! run fails and says which flags would pair them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::contrast::Contrast;
use super::state::{Candidate, Fate, Origin, PairingState};
use super::words::{Meaning, Side, Split, Strength, Words, is_among};
use crate::testset::archive::has_archive_extension;

/// Sets keep such files beside their inputs, and they are no answers.
const NO_ANSWER_WORDS: &str =
    "arg args bak cfg cmd err gen info interaction json meta note notes old orig time tmp";

/// A file that is named like a test's input but for one word.
struct Companion {
    file: usize,
    test: usize,
}

/// Marks the files that accompany most of the tests with no answer, and none that has one. Returns
/// the flags that would pair each kind of them.
pub(super) fn find(state: &mut PairingState) -> Vec<String> {
    let has_no_answer = |fate: &Fate| matches!(fate, Fate::Test { answer: None, .. });
    let unanswered = state.fates.iter().filter(|fate| has_no_answer(fate)).count();
    if unanswered < 2 {
        return Vec::new();
    }
    let mut flags = Vec::new();
    for (word, companions) in by_word(state) {
        let tests: HashSet<_> = companions.iter().map(|companion| companion.test).collect();
        if 2 * tests.len() > unanswered
            && tests.iter().all(|&test| has_no_answer(&state.fates[test]))
        {
            companions.iter().for_each(|companion| state.fates[companion.file] = Fate::LostAnswer);
            let first =
                companions.iter().min_by_key(|companion| state.files[companion.file].bytes());
            flags.extend(first.and_then(|companion| pairing_flags(state, companion, &word)));
        }
    }
    flags
}

/// The companions of all tests, by the word that sets them apart, in lower case.
fn by_word(state: &PairingState) -> BTreeMap<Vec<u8>, Vec<Companion>> {
    let mut by_word = BTreeMap::<_, Vec<_>>::new();
    let spare = state.spare().map(|(index, file)| (index, file, file.words(Split::Visible)));
    let spare: Vec<_> = spare.filter(|(_, file, words)| may_be_answer(file, words)).collect();
    if spare.is_empty() {
        return by_word;
    }
    let tests: HashMap<_, _> = (0..state.files.len())
        .filter(|&index| matches!(state.fates[index], Fate::Test { .. }))
        .map(|index| (state.files[index].words(Split::Visible).name(), index))
        .collect();
    for (index, file, words) in spare {
        let mut own = words.list.iter().filter(|word| word.span.start >= file.top).rev();
        let found = own.find_map(|word| {
            let text = words.text(word);
            let may_be_role = word.role().is_none() && !text[0].is_ascii_digit();
            let name = may_be_role.then(|| with_answer_word(file, text).name())?;
            Some((text.to_ascii_lowercase(), *tests.get(&name)?))
        });
        if let Some((word, test)) = found {
            by_word.entry(word).or_default().push(Companion { file: index, test });
        }
    }
    by_word
}

fn may_be_answer(file: &Candidate, words: &Words) -> bool {
    let is_packed_answer =
        has_archive_extension(file.mirror) && words.plain_side(file.top) == Some(Side::Answer);
    let mut own = words.list.iter().filter(|word| word.span.start >= file.top);
    file.origin == Origin::Found
        && (file.may_be_data(words) || is_packed_answer)
        && !own.any(|word| is_among(words.text(word), NO_ANSWER_WORDS))
}

/// The words of `file`, as they would be if `text` were a word for an answer.
fn with_answer_word<'a>(file: &Candidate<'a>, text: &[u8]) -> Words<'a> {
    let mut words = file.words(Split::Visible);
    for word in words.list.iter_mut().filter(|word| word.span.start >= file.top) {
        if file.bytes()[word.span.clone()].eq_ignore_ascii_case(text) {
            word.meaning = Meaning::Role(Side::Answer, Strength::Hint);
        }
    }
    words
}

fn pairing_flags(state: &PairingState, companion: &Companion, word: &[u8]) -> Option<String> {
    let input = state.files[companion.test].words(Split::Visible);
    let answer = with_answer_word(&state.files[companion.file], word);
    Some(Contrast::new(&input, &answer)?.naming().as_flags())
}
