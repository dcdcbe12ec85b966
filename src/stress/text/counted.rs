//! Guesses which numbers of an input are counts, and what each of them counts.

use std::ops::Range;

use super::sheet::{self, Sheet};

/// Later counts get their turn when the input has become shorter.
const MOST_COUNTS: usize = 12;

/// A line that announces sizes has at most this many numbers.
const HEAD_WORDS: usize = 4;

/// What a count announces begins within this many lines below it, or ends the input.
const NEAR: usize = 4;

/// A number that may be a count.
#[derive(Clone)]
pub(super) struct Count {
    pub(super) line: usize,
    pub(super) word: usize,
    pub(super) value: usize,
    /// What it may count along lines. It may count several of these at once.
    pub(super) rows: Vec<Row>,
    /// What it may count down the page: for each guess, the lines of each item.
    pub(super) lists: Vec<Vec<Range<usize>>>,
}

/// As many things on one line as a count says.
#[derive(Clone, Copy)]
pub(super) enum Row {
    /// The words of a line from the one with the index `first`.
    Words { line: usize, first: usize },
    /// The letters of the only word of a line.
    Letters { line: usize },
}

impl Row {
    pub(super) fn line(self) -> usize {
        let (Self::Words { line, .. } | Self::Letters { line }) = self;
        line
    }
}

pub(super) fn counts(sheet: &Sheet) -> Vec<Count> {
    let width = |line: usize| sheet.lines.get(line).map(Vec::len);
    // A line in the middle of others like it is data.
    let may_announce = |&line: &usize| {
        line < 2 || width(line) != width(line - 1) || width(line) != width(line + 1)
    };
    let places = (0..sheet.lines.len()).filter(may_announce).flat_map(|line| {
        let words = sheet.lines[line].len();
        (0..if words <= HEAD_WORDS { words } else { 1 }).map(move |word| (line, word))
    });
    let count = |(line, word): (usize, usize)| {
        let value = size_at(sheet, line, word).filter(|&value| value > 0)?;
        let (rows, lists) = (rows(sheet, line, word, value), lists(sheet, line, value));
        Some(Count { line, word, value, rows, lists })
    };
    places.filter_map(count).take(MOST_COUNTS).collect()
}

fn size_at(sheet: &Sheet, line: usize, word: usize) -> Option<usize> {
    sheet::number(sheet.lines.get(line)?.get(word)?)?.try_into().ok()
}

/// The rest of the count's own line, or else the first lines below it that have the right length.
fn rows(sheet: &Sheet, line: usize, word: usize, value: usize) -> Vec<Row> {
    let counts_its_own_line = line > 0 && sheet.lines[line].len() - (word + 1) == value;
    if counts_its_own_line || sheet.lines.len() == 1 {
        let first = sheet.lines[line].len().saturating_sub(value);
        return Vec::from_iter((first > word).then_some(Row::Words { line, first }));
    }
    let row = |line: usize| match &sheet.lines[line][..] {
        words if words.len() == value => Some(Row::Words { line, first: 0 }),
        [word] if word.len() == value => Some(Row::Letters { line }),
        _ => None,
    };
    (line + 1..sheet.lines.len()).skip_while(|&it| row(it).is_none()).map_while(row).collect()
}

/// The ways in which the lines below `line` can be `value` items, or the edges of such a tree.
fn lists(sheet: &Sheet, line: usize, value: usize) -> Vec<Vec<Range<usize>>> {
    let (below, end) = (line + 1, sheet.lines.len());
    let mut lists = Vec::new();
    for length in [value, value - 1].into_iter().filter(|length| (1..=end - below).contains(length))
    {
        for start in (below..below + NEAR).chain([end - length]) {
            let Some(lines) = sheet.lines.get(start..start + length) else { continue };
            let is_alike = |other: &Vec<_>| other.len() == lines[0].len();
            let is_whole = start == below || !is_alike(&sheet.lines[start - 1]);
            if start + length == end || is_whole && lines.iter().all(is_alike) {
                lists.push((start..start + length).map(|line| line..line + 1).collect());
            }
        }
    }
    // Test cases fill the rest of the input. Their lengths are equal, or follow from their heads.
    lists.extend(cases(below..end, value, |_| Some((end - below) / value)));
    // In those, the case has as many lines as one `word` of its head says, and some `extra` ones.
    for (word, extra) in [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2)] {
        lists.extend(cases(below..end, value, |head| {
            size_at(sheet, head, word)?.checked_add(extra)
        }));
    }
    lists.sort_by_key(|list: &Vec<Range<usize>>| (list[0].start, list[0].end, list.len()));
    lists.dedup();
    lists
}

/// Cuts `lines` into `count` cases, if the `length` of the case at each line makes that come out.
fn cases(
    lines: Range<usize>,
    count: usize,
    length: impl Fn(usize) -> Option<usize>,
) -> Option<Vec<Range<usize>>> {
    let mut start = lines.start;
    let mut next = || {
        let end =
            start.checked_add(length(start)?).filter(|&end| start < end && end <= lines.end)?;
        Some(std::mem::replace(&mut start, end)..end)
    };
    let cases = (0..count).map(|_| next()).collect();
    if start == lines.end { cases } else { None }
}
