//! Pairs files by the patterns that the user gave.

use std::collections::HashMap;

use super::pattern::{Naming, Pattern};
use super::state::{Fate, Origin, PairingState};

pub(super) fn pair(state: &mut PairingState, naming: Naming) {
    let Naming { inputs, answers } = &naming;
    let number = Some(state.number(naming.clone()));
    let unanswered = Fate::Test { answer: None, naming: number };
    // The inputs and the answers in which the stars stand for the same texts, with their folders.
    let mut groups = HashMap::<_, (Vec<_>, HashMap<_, _>)>::new();
    for (index, file) in state.files.iter().enumerate() {
        let input = inputs.find(file.bytes()).filter(|_| file.origin != Origin::Neighbour);
        let answer = answers.find(file.bytes());
        let is_rather_input = input.is_some() && inputs.text_length() > answers.text_length();
        if let Some(answer) = answer.filter(|_| !is_rather_input) {
            state.fates[index] = Fate::LostAnswer;
            groups.entry(answer.stars).or_default().1.insert(answer.folder, index);
        } else if let Some(input) = input {
            state.fates[index] = unanswered;
            groups.entry(input.stars).or_default().0.push((input.folder, index));
        }
    }
    for (inputs, answers) in groups.into_values() {
        // The folders above the patterns matter only where they must tell tests apart.
        let only = answers.values().next().filter(|_| inputs.len() == 1 && answers.len() == 1);
        for (folder, input) in inputs {
            if let Some(&answer) = answers.get(folder).or(only) {
                state.join(input, answer, number);
            }
        }
    }
}

/// Makes tests of the files that match `inputs`, and of no others.
pub(super) fn choose_inputs(state: &mut PairingState, inputs: &Pattern) {
    for (index, file) in state.files.iter().enumerate() {
        let is_wanted = file.origin != Origin::Neighbour && inputs.find(file.bytes()).is_some();
        match state.fates[index] {
            Fate::Spare if is_wanted => {
                state.fates[index] = Fate::Test { answer: None, naming: None };
            }
            Fate::Test { answer, naming, .. } if !is_wanted => {
                state.fates[index] = Fate::Spare;
                if let Some(answer) = answer {
                    state.fates[answer] = Fate::Spare;
                    naming.into_iter().for_each(|naming| state.namings[naming].pairs -= 1);
                }
            }
            _ => {}
        }
    }
}
