//! Pairs files whose paths are the same but for words of role. Where a file could pair in two ways,
//! the naming that fits more of the set wins.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::contrast::Contrast;
use super::pool::{Candidate, Fate, Origin, Pool};
use super::words::{Side, Split, Strength, Word, Words};
use crate::testset::layout::{self, Role};
use crate::text::printable_path;

/// The most answers that are tried on one input. More share a name only in a set made to stall us.
const MOST_RIVALS: usize = 64;

/// An input, and a file that may be its answer.
struct Offer {
    input: usize,
    answer: usize,
    naming: usize,
    /// Whether the input was paired before, so that this could only be a second answer.
    has_answer: bool,
    /// Whether a word says that the input is one, as in `1.in` and not in `1.txt`.
    is_marked: bool,
    /// Whether the input's name would make it an answer, as that of `in/no_answer.txt` would.
    is_named_like_answer: bool,
    /// Whether the two have no name but words that scratch files have too, as `test.txt` does.
    may_be_scratch: bool,
    distance: usize,
}

/// The error describes two namings that fit equally well.
pub(super) fn pair(pool: &mut Pool, split: Split) -> Result<(), String> {
    let mut offers = offers(pool, split);
    let mut support = vec![0_usize; pool.usages.len()];
    for offer in offers.iter().filter(|offer| !offer.is_named_like_answer) {
        support[offer.naming] += 1;
    }
    let has_pattern =
        support.iter().any(|&count| count > 1) || pool.usages.iter().any(|it| it.pairs > 0);
    offers.retain(|offer| match support[offer.naming] {
        0 => false,
        1 => !(offer.may_be_scratch && has_pattern),
        _ => true,
    });
    let rank = |it: &Offer| {
        let support = Reverse(support[it.naming]);
        (it.has_answer, support, it.is_named_like_answer, !it.is_marked, it.distance)
    };
    offers.sort_by_key(rank);

    for equals in offers.chunk_by(|a, b| rank(a) == rank(b)) {
        let is_open = |offer: &&Offer| {
            pool.fates[offer.input] == Fate::Spare && pool.fates[offer.answer] == Fate::Spare
        };
        let claims: Vec<_> = equals.iter().filter(is_open).collect();
        let mut claimed = HashMap::with_capacity(2 * claims.len());
        for offer in claims {
            for file in [offer.input, offer.answer] {
                if let Some(rival) = claimed.insert(file, offer) {
                    return Err(tie(pool, file, [rival, offer]));
                }
            }
            pool.join(offer.input, offer.answer, Some(offer.naming), false);
        }
    }
    for &Offer { input, answer, .. } in &offers {
        let is_beaten = matches!(pool.fates[input], Fate::Test { .. });
        let is_test_itself = layout::role(pool.files[answer].path) == Role::Input
            && pool.files[answer].words(split).plain_side(0) != Some(Side::Answer);
        if is_beaten && pool.fates[answer] == Fate::Spare && !is_test_itself {
            pool.fates[answer] = Fate::SecondAnswer;
        }
    }
    Ok(())
}

fn offers(pool: &mut Pool, split: Split) -> Vec<Offer> {
    let mut answers = HashMap::<_, Vec<_>>::new();
    for (index, file) in pool.spare() {
        let words = file.words(split);
        // Compilers leave an `a.out`, and it would fit any input that has no name but its role.
        if words.has(Side::Answer) && file.may_be_data(&words) && !file.path.ends_with("a.out") {
            answers.entry(words.name()).or_default().push((index, words));
        }
    }
    let mut offers = Vec::new();
    if answers.is_empty() {
        return offers;
    }

    let files = pool.files;
    let paths = LazyCell::new(|| files.iter().map(Candidate::bytes).collect::<HashSet<_>>());
    for (input, file) in files.iter().enumerate() {
        let has_answer = matches!(pool.fates[input], Fate::Test { .. });
        if file.origin == Origin::Neighbour || !(has_answer || pool.fates[input] == Fate::Spare) {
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
            let is_marked = !contrast.input_only.is_empty();
            if !fits(file, &files[answer], &contrast)
                || (!is_marked && split == Split::Glued)
                || has_letter_in_a_row(&contrast, |path| paths.contains(path))
            {
                continue;
            }
            let naming = contrast.naming();
            let may_be_scratch = naming.inputs.stars() == 0
                && strongest(&contrast.input_only) != Some(Strength::Plain)
                && !file.has_number();
            offers.push(Offer {
                input,
                answer,
                naming: pool.number(naming, false),
                has_answer,
                is_marked,
                is_named_like_answer,
                may_be_scratch,
                distance: contrast.distance(),
            });
        }
    }
    offers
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

/// Whether a letter of role is only one label among others, as the `a` of `1a` is beside a `1b`.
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

fn tie(pool: &Pool, file: usize, offers: [&Offer; 2]) -> String {
    let mut flags = offers.map(|offer| pool.usages[offer.naming].naming.as_flags());
    flags.sort();
    format!(
        "two patterns fit {} equally well\nhelp: choose with {}\n             or {}",
        printable_path(pool.files[file].mirror),
        flags[0],
        flags[1]
    )
}
