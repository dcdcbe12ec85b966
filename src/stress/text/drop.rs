//! Drops some of what a count counts, lowers the count, and mends the numbers that refer to items.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::counted::{Count, Row};
use super::sheet::{self, Sheet, Word};
use crate::problems::edit::Edit;

/// One guess at what a count counts.
#[derive(Clone)]
struct Guess {
    count: Arc<Count>,
    rows: Vec<Row>,
    list: Vec<Range<usize>>,
    mending: Mending,
}

/// What becomes of the numbers from 1 to the count, which may refer to its items.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mending {
    None,
    /// Outside the rows they are places, as in the queries on an array, and move with the items.
    Places,
    /// Each row is a permutation, and stays one.
    Permutation,
    /// The list holds the edges of a tree. The ends of a dropped edge become one vertex.
    Tree,
}

pub(super) fn edits(sheet: &Arc<Sheet>, counts: Vec<Count>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for count in counts.into_iter().map(Arc::new) {
        for guess in guesses(&count) {
            let parts = if guess.list.is_empty() { count.value } else { guess.list.len() };
            let apply = move |sheet: &Sheet, run| sheet.edited(|copy| guess.drop(copy, run));
            edits.push(Edit::of_runs(sheet, parts, apply));
        }
        let apply = move |sheet: &Sheet, _| sheet.edited(|copy| drop_lone_vertices(copy, &count));
        edits.push(Edit::of_each(sheet, 1, apply));
    }
    edits
}

fn guesses(count: &Arc<Count>) -> Vec<Guess> {
    let guess = |rows: &[Row], list: &[Range<usize>], mending| Guess {
        count: Arc::clone(count),
        rows: rows.to_vec(),
        list: list.to_vec(),
        mending,
    };
    let mut guesses = Vec::new();
    if let [first, others @ ..] = &count.rows[..] {
        let mendings = [Mending::None, Mending::Places, Mending::Permutation];
        guesses.extend(mendings.map(|mending| guess(&count.rows, &[], mending)));
        guesses.extend((!others.is_empty()).then(|| guess(&[*first], &[], Mending::None)));
    }
    for list in &count.lists {
        let mending = if list.len() < count.value { Mending::Tree } else { Mending::None };
        guesses.push(guess(&[], list, mending));
        guesses.extend((!count.rows.is_empty()).then(|| guess(&count.rows, list, mending)));
    }
    guesses
}

impl Guess {
    fn drop(&self, sheet: &mut Sheet, run: Range<usize>) {
        let Count { line, word, value, .. } = *self.count;
        sheet.lines[line][word] = sheet::word((value - run.len()) as i64);
        for &row in &self.rows {
            match row {
                Row::Words { line, first } => {
                    sheet.lines[line].drain(first + run.start..first + run.end);
                    if self.mending == Mending::Permutation {
                        close_up(sheet.lines[line][first..].iter_mut().collect());
                    }
                }
                Row::Letters { line } => drop(sheet.lines[line][0].drain(run.clone())),
            }
        }
        if self.mending == Mending::Places {
            self.move_places(sheet, &run);
        }
        if let Some(items @ [first, ..]) = self.list.get(run) {
            let dropped = first.start..items[items.len() - 1].end;
            let edges = self.list[0].start..self.list[self.list.len() - 1].end - dropped.len();
            let merged =
                (self.mending == Mending::Tree).then(|| merges(&sheet.lines[dropped.clone()]));
            sheet.drop_lines(dropped);
            if let Some(merged) = merged {
                let (edges, below) = sheet.lines[edges.start..].split_at_mut(edges.len());
                merge_vertices(edges, below, value, &merged);
            }
        }
    }

    fn move_places(&self, sheet: &mut Sheet, run: &Range<usize>) {
        let below = self.rows.last().map_or(self.count.line, |row| row.line()) + 1;
        // A number that is alone on its line is more likely another count.
        let lines = sheet.lines[below..].iter_mut().filter(|line| line.len() > 1);
        for word in lines.flatten() {
            if let Some(place) = item(word, self.count.value) {
                let dropped_before = (place - 1).clamp(run.start, run.end) - run.start;
                let last = self.count.value - run.len();
                *word = sheet::word((place - dropped_before).min(last) as i64);
            }
        }
    }
}

/// Takes `count` for the number of vertices of a graph, and drops those that no edge has.
fn drop_lone_vertices(sheet: &mut Sheet, count: &Count) {
    let is_edge = |line: &&mut Vec<Word>| {
        line.len() >= 2 && line[..2].iter().all(|word| item(word, count.value).is_some())
    };
    let edges = sheet.lines[count.line + 1..].iter_mut().filter(is_edge);
    let vertices = close_up(edges.flat_map(|edge| &mut edge[..2]).collect());
    sheet.lines[count.line][count.word] = sheet::word(vertices as i64);
}

/// The value of `word`, if it can refer to one of `count` items.
fn item(word: &[u8], count: usize) -> Option<usize> {
    usize::try_from(sheet::number(word)?).ok().filter(|item| (1..=count).contains(item))
}

/// Renumbers `words` as 1, 2, 3 and so on in the order of their values, and says how many there are.
fn close_up(words: Vec<&mut Word>) -> usize {
    let values: BTreeSet<_> = words.iter().filter_map(|word| sheet::number(word)).collect();
    let ranks: HashMap<_, _> = values.into_iter().zip(1..).collect();
    for word in words {
        if let Some(value) = sheet::number(word) {
            *word = sheet::word(ranks[&value]);
        }
    }
    ranks.len()
}

/// For each end of these `edges`, one vertex that stands for all that the edges connect it to.
fn merges(edges: &[Vec<Word>]) -> HashMap<Word, Word> {
    let mut neighbours: HashMap<&Word, Vec<&Word>> = HashMap::new();
    for [a, b] in edges.iter().filter_map(|edge| edge.first_chunk()) {
        neighbours.entry(a).or_default().push(b);
        neighbours.entry(b).or_default().push(a);
    }
    let mut merged = HashMap::new();
    for start in edges.iter().filter_map(|edge| edge.first()) {
        let mut stack = vec![start];
        while let Some(vertex) = stack.pop() {
            if let Some(others) = neighbours.remove(vertex) {
                merged.insert(vertex.clone(), start.clone());
                stack.extend(others);
            }
        }
    }
    merged
}

/// Renumbers the ends of `edges`. The same goes for each column of the lines `below` them in which
/// every number can be one of the `count` vertices.
fn merge_vertices(
    edges: &mut [Vec<Word>],
    below: &mut [Vec<Word>],
    count: usize,
    merged: &HashMap<Word, Word>,
) {
    // A number that is alone on its line is more likely another count.
    let below: Vec<_> = below.iter_mut().filter(|line| line.len() > 1).collect();
    let cells = below.iter().flat_map(|line| line.iter().enumerate());
    let others = cells.filter(|(_, word)| item(word, count).is_none());
    let other_columns: BTreeSet<_> = others.map(|(column, _)| column).collect();
    let cells = below.into_iter().flat_map(|line| line.iter_mut().enumerate());
    let mentions = cells.filter(|(column, _)| !other_columns.contains(column)).map(|(_, it)| it);

    let ends = edges.iter_mut().flat_map(|edge| edge.iter_mut().take(2));
    let mut vertices: Vec<_> = ends.chain(mentions).collect();
    for word in &mut vertices {
        if let Some(vertex) = merged.get(*word) {
            word.clone_from(vertex);
        }
    }
    close_up(vertices);
}
