//! Pairs the files that follow a classic layout. The judges that made those have settled which of
//! two answers counts, so nothing is left to infer.

use std::collections::HashMap;
use std::path::Path;

use super::contrast::Contrast;
use super::pool::{Fate, Origin, Pool};
use super::words::Split;
use crate::testset::layout::{self, ANSWER_EXTENSIONS, Role};

/// How many namings are tried on a pair before its own is worked out, which takes longer.
const LATEST_NAMINGS: usize = 8;

pub(super) fn pair(pool: &mut Pool) {
    let files = pool.files;
    let by_path: HashMap<_, _> = files.iter().map(|file| file.path.as_os_str()).zip(0..).collect();
    let find = |path: &Path| by_path.get(path.as_os_str()).copied();
    // Most sets use one extension, and a look-up for each of the others would be wasted.
    let is_used = |extension: &&str| {
        let end = [b".", extension.as_bytes()].concat();
        files.iter().any(|file| file.bytes().ends_with(&end))
    };
    let extensions: Vec<_> = ANSWER_EXTENSIONS.into_iter().filter(is_used).collect();

    for (input, file) in files.iter().enumerate() {
        let may_be_input = match (file.origin, layout::role(file.path)) {
            (Origin::Neighbour, _) | (_, Role::Answer) | (Origin::Found, Role::Other) => false,
            (Origin::Found | Origin::Named, _) => true,
        };
        if !may_be_input {
            continue;
        }
        let answers = layout::answers(file.path, &extensions, |path| find(path).is_some());
        let mut answers = answers.filter_map(|path| find(&path));
        if let Some(answer) = answers.next() {
            let naming = naming(pool, input, answer);
            pool.join(input, answer, naming, true);
        }
        for second in answers {
            if pool.fates[second] == Fate::Spare {
                pool.fates[second] = Fate::SecondAnswer;
            }
        }
    }
}

fn naming(pool: &mut Pool, input: usize, answer: usize) -> Option<usize> {
    let (input, answer) = (&pool.files[input], &pool.files[answer]);
    let mut latest = pool.usages.iter().enumerate().rev().take(LATEST_NAMINGS);
    let known = latest
        .find(|(_, it)| it.naming.answer_to(input.bytes()).as_deref() == Some(answer.bytes()));
    known.map(|(number, _)| number).or_else(|| {
        let (input, answer) = (input.words(Split::Visible), answer.words(Split::Visible));
        Some(pool.number(Contrast::new(&input, &answer)?.naming(), true))
    })
}
