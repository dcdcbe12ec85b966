//! Reads an input, either as people save it or as the statement has it.

use std::collections::HashSet;

use super::prerequisites::{MOST_NEEDS, Prerequisites};
use super::solve::{Cycle, best_order};
use super::{MOST_CLUBS, STATEMENT_CLUBS, STATEMENT_NEEDS};
use crate::text::{Diagnostic, Format, Line, Mark, Scanner, Strict, Text};

const FORMAT: Format = Format::Integers(|scanner| lists(scanner).map(drop));

/// The number in a title such as `Test 3` can happen to make other lists of the same data. Those
/// are no plausible reading if they hold a cycle or a repeat, as they nearly always do.
const PLAUSIBLE: Format = Format::Integers(|scanner| {
    let lists = lists(scanner)?;
    let has_repeat = |club| {
        let list = lists.of(club);
        list.iter().collect::<HashSet<_>>().len() < list.len()
    };
    if best_order(&lists).is_err() || (1..=lists.clubs()).any(has_repeat) {
        return Err(Diagnostic::new("the lists hold a cycle or a repeat"));
    }
    Ok(())
});

/// Reads an input as people save it, unless it could mean something else too.
pub(super) fn lenient(text: &Text) -> Result<Prerequisites, Diagnostic> {
    let lists = as_written(text).map_err(|error| likely_mistake(text).unwrap_or(error))?;
    PLAUSIBLE.refuse_data_in_titles(text)?;
    // Lists have no fixed length, so a number that is split in two can go unnoticed.
    FORMAT.refuse_thousands_marks(text)?;
    Ok(lists)
}

pub(super) fn likely_mistake(text: &Text) -> Option<Diagnostic> {
    FORMAT.likely_mistake(text).or_else(|| missing_lines(text))
}

/// Finds a file that has a whole list on each line, but too few lines.
fn missing_lines(text: &Text) -> Option<Diagnostic> {
    let scanner = text.scan();
    let mut lines = scanner.layout();
    let clubs = lines.next().filter(|line| line.len == 1)?.first? as usize;
    let is_list = |line: Line| line.first.is_some_and(|count| count as usize + 1 == line.len);
    let lists = lines.try_fold(0, |lists, line| is_list(line).then_some(lists + 1))?;
    let missing = match clubs.checked_sub(lists).filter(|_| lists > 0)? {
        0 => return None,
        1 => "one line".to_owned(),
        lines => format!("{lines} lines"),
    };
    let message =
        format!("the file is {missing} short: there are {clubs} clubs, and lists for {lists}");
    let help = "a club that needs nothing still has a line, with 0";
    Some(scanner.error_at(Mark::END, message, "too few numbers").with_help(help))
}

/// Reads an input as people save it, and tries no other reading.
pub(super) fn as_written(text: &Text) -> Result<Prerequisites, Diagnostic> {
    let mut scanner = text.scan();
    lists(&mut scanner).map_err(|error| {
        let mut lines_left = None;
        scanner.blame_line(error, |Line { first, .. }| match &mut lines_left {
            None => lines_left.replace(first?).or(Some(1)).map(|length| length as usize),
            Some(left) => {
                *left = left.checked_sub(1)?;
                Some(first? as usize + 1)
            }
        })
    })
}

fn lists(scanner: &mut Scanner) -> Result<Prerequisites, Diagnostic> {
    let clubs = scanner.integer(1..=MOST_CLUBS, "the number of clubs")?;
    scanner.require(clubs.into(), format_args!("a list for each of {clubs} clubs"))?;
    let mut lists = Prerequisites::with_capacity(clubs, likely_needs(clubs, scanner.room()));
    let mut batch = Batch { needs: [0; _], ends: [0; _] };
    loop {
        let taken = batch.take_short_lists(scanner.plain_integers(), clubs, &mut lists);
        scanner.skip(taken);
        let club = lists.clubs() + 1;
        if club > clubs {
            return scanner.end(format_args!("the list of club {clubs}")).map(|()| lists);
        }
        any_list(scanner, club, clubs, &mut lists)?;
    }
}

/// A little more than the number of prerequisites in a usual text with `room` for so many numbers.
fn likely_needs(clubs: u32, room: usize) -> usize {
    let (bytes, digits) = (2 * (room - clubs as usize), (clubs / 2).max(1).ilog10() as usize + 1);
    (bytes / (digits + 1) * 17 / 16).min(4 * clubs as usize)
}

/// A list of up to this many clubs is read with no branch on its length.
const SHORT: usize = 4;
const BATCH: usize = 1024;

/// Room in which short lists gather, so that they are added many at a time.
struct Batch {
    needs: [u32; BATCH + SHORT],
    ends: [u32; BATCH],
}

impl Batch {
    /// Takes lists from `numbers` while they are short and valid. Returns how many numbers that was.
    fn take_short_lists(
        &mut self,
        numbers: &[u32],
        clubs: u32,
        lists: &mut Prerequisites,
    ) -> usize {
        const USED: [[u32; SHORT]; SHORT + 1] =
            [[0; 4], [!0, 0, 0, 0], [!0, !0, 0, 0], [!0, !0, !0, 0], [!0; 4]];
        let numbers = &numbers[..numbers.len().min(BATCH)];
        let (mut needs, mut ended) = (0, 0);
        for end in self.ends.iter_mut().take((clubs - lists.clubs()) as usize) {
            let Some(&[count, ref next @ ..]) =
                numbers[needs + ended..].first_chunk::<{ 1 + SHORT }>()
            else {
                break;
            };
            let Some(used) = USED.get(count as usize) else { break };
            let is_stray = |slot: usize| next[slot].wrapping_sub(1) & used[slot] >= clubs;
            if (0..SHORT).fold(false, |any, slot| any | is_stray(slot)) {
                break;
            }
            self.needs[needs..][..SHORT].copy_from_slice(next);
            (needs, ended) = (needs + count as usize, ended + 1);
            *end = needs as u32;
        }
        lists.append(&self.needs[..needs], &self.ends[..ended]);
        needs + ended
    }
}

/// Takes the list of `club`, whatever its length and the form of its numbers.
fn any_list(
    scanner: &mut Scanner,
    club: u32,
    clubs: u32,
    lists: &mut Prerequisites,
) -> Result<(), Diagnostic> {
    let mut left =
        scanner.integer(0..=u32::MAX, format_args!("the count of club {club}"))? as usize;
    while left > 0 {
        let mark = scanner.mark();
        let mut needs = scanner.plain_run(left, &(1..=clubs));
        let odd;
        if needs.is_empty() {
            odd = [scanner.integer(0..=u32::MAX, format_args!("what club {club} needs"))?];
            if !(1..=clubs).contains(&odd[0]) {
                return Err(no_such_club(scanner, mark, club, odd[0], clubs));
            }
            needs = &odd;
        }
        lists.extend_list(needs);
        left -= needs.len();
        if lists.all().len() > MOST_NEEDS {
            let message = format!("the counts add up to more than {MOST_NEEDS}");
            return Err(scanner.error_at(mark, message, "with this list"));
        }
    }
    lists.end_list();
    Ok(())
}

#[cold]
fn no_such_club(scanner: &Scanner, mark: Mark, club: u32, need: u32, clubs: u32) -> Diagnostic {
    let but = match (need, clubs) {
        (0, _) => "clubs are numbered from 1".to_owned(),
        (_, 1) => "there is only one club".to_owned(),
        _ => format!("there are only {clubs} clubs"),
    };
    let label = format!("expected a number from 1 to {clubs}");
    scanner.error_at(mark, format!("club {club} needs club {need}, but {but}"), label)
}

pub(super) fn strict(input: &mut Strict) -> Result<Prerequisites, Diagnostic> {
    let clubs = input.integer(1..=STATEMENT_CLUBS, "the number of clubs")?;
    input.newline()?;
    let mut lists = Prerequisites::with_capacity(clubs, 0);
    let mut last_listed_by = vec![0; clubs as usize + 1];
    for club in 1..=clubs {
        let mark = input.mark();
        let count = input.integer(0..=clubs - 1, format_args!("the count of club {club}"))?;
        if lists.all().len() + count as usize > STATEMENT_NEEDS {
            let message = format!("the counts add up to more than {STATEMENT_NEEDS}");
            return Err(input.error_at(mark, message, "with this one"));
        }
        for _ in 0..count {
            input.space()?;
            let mark = input.mark();
            let need = input.integer(1..=clubs, format_args!("what club {club} needs"))?;
            if std::mem::replace(&mut last_listed_by[need as usize], club) == club {
                let message = format!("club {club} lists club {need} twice");
                return Err(input.error_at(mark, message, "expected another club"));
            }
            lists.extend_list(&[need]);
        }
        input.newline()?;
        lists.end_list();
    }
    input.end().map(|()| lists)
}

/// The number in the input with which `cycle` begins.
pub(super) fn mark_of(prerequisites: &Prerequisites, Cycle(cycle): &Cycle) -> Mark {
    let (club, need) = (cycle[0], cycle[1 % cycle.len()]);
    let before: usize = (1..club).map(|earlier| 1 + prerequisites.of(earlier).len()).sum();
    let index = prerequisites.of(club).iter().take_while(|&&other| other != need).count();
    Mark::FIRST.plus(1 + before + 1 + index)
}
