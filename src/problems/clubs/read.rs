//! Reads an input, either as people save it or as the statement has it.

use super::prerequisites::Prerequisites;
use super::solve::Cycle;
use super::{MOST_CLUBS, STATEMENT_CLUBS, STATEMENT_NEEDS};
use crate::text::{Diagnostic, Line, Mark, Scanner, Strict, Text};

pub(super) fn lenient(text: &Text) -> Result<Prerequisites, Diagnostic> {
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
    let mut ends = Vec::with_capacity(clubs as usize + 1);
    let mut needs = Vec::with_capacity(2 * clubs as usize);
    ends.push(0);
    for club in 1..=clubs {
        let most = u32::MAX - needs.len() as u32;
        let count = scanner.integer(0..=most, format_args!("the count of club {club}"))?;
        for _ in 0..count {
            let need = scanner.integer(0..=u32::MAX, format_args!("what club {club} needs"))?;
            if !(1..=clubs).contains(&need) {
                let mark = Mark::FIRST.plus(1 + club as usize + needs.len());
                return Err(no_such_club(scanner, mark, club, need, clubs));
            }
            needs.push(need);
        }
        ends.push(needs.len() as u32);
    }
    scanner.end(format_args!("the list of club {clubs}"))?;
    Ok(Prerequisites::new(ends, needs))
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
    let (mut ends, mut needs) = (vec![0], Vec::new());
    let mut last_listed_by = vec![0; clubs as usize + 1];
    for club in 1..=clubs {
        let mark = input.mark();
        let count = input.integer(0..=clubs - 1, format_args!("the count of club {club}"))?;
        if needs.len() + count as usize > STATEMENT_NEEDS {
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
            needs.push(need);
        }
        input.newline()?;
        ends.push(needs.len() as u32);
    }
    input.end()?;
    Ok(Prerequisites::new(ends, needs))
}

/// The number in the input with which `cycle` begins.
pub(super) fn mark_of(prerequisites: &Prerequisites, Cycle(cycle): &Cycle) -> Mark {
    let (club, need) = (cycle[0], cycle[1 % cycle.len()]);
    let before: usize = (1..club).map(|earlier| 1 + prerequisites.of(earlier).len()).sum();
    let index = prerequisites.of(club).iter().take_while(|&&other| other != need).count();
    Mark::FIRST.plus(1 + before + 1 + index)
}
