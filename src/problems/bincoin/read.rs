//! Reads an input, either as people save it or as the statement has it.

use super::records::{Records, Repeat};
use super::{MOST_EMPLOYEES, STATEMENT_EMPLOYEES, STATEMENT_RECORDS};
use crate::text::{Diagnostic, Format, Line, Mark, Scanner, Strict, Text};

const ODD_LABEL: &str = "expected an odd number";
const REPEAT_LABEL: &str = "expected each employee once";

const FORMAT: Format = Format::Integers(|scanner| records(scanner).map(drop));

/// Reads an input as people save it, unless it could mean something else too.
pub(super) fn lenient(text: &Text) -> Result<Records, Diagnostic> {
    let records = as_written(text).map_err(|error| likely_mistake(text).unwrap_or(error))?;
    FORMAT.refuse_data_in_titles(text)?;
    Ok(records)
}

pub(super) fn likely_mistake(text: &Text) -> Option<Diagnostic> {
    FORMAT.likely_mistake(text)
}

/// Reads an input as people save it, and tries no other reading.
pub(super) fn as_written(text: &Text) -> Result<Records, Diagnostic> {
    let mut scanner = text.scan();
    records(&mut scanner).map_err(|error| {
        let mut employees = None;
        scanner.blame_line(error, |Line { first, len }| match employees {
            None => employees.replace(first.filter(|&n| n > 0)? as usize).or(Some(2)),
            Some(employees) => Some(((len + employees / 2) / employees).max(1) * employees),
        })
    })
}

fn records(scanner: &mut Scanner) -> Result<Records, Diagnostic> {
    let n = scanner.integer(1..=MOST_EMPLOYEES, "the number of employees")?;
    if n % 2 == 0 {
        return Err(scanner.error_at(Mark::FIRST, even(n), ODD_LABEL));
    }
    let count = scanner.integer(1..=u32::MAX, "the number of records")?;
    let numbers = u64::from(n) * u64::from(count);
    scanner.require(numbers, format_args!("{count} records of {n} employees"))?;

    let mut records = Records::blank(n as usize, count as usize);
    let mut record = vec![0; n as usize];
    for index in 0..count as usize {
        let mark = scanner.mark();
        scanner.integers(
            &mut record,
            1..=n,
            format_args!("an employee of record {}", index + 1),
        )?;
        records.set(index, &record).map_err(|Repeat { place }| {
            scanner.error_at(mark.plus(place), repeated(index, record[place]), REPEAT_LABEL)
        })?;
    }
    scanner.end(format_args!("record {count}"))?;
    Ok(records)
}

pub(super) fn strict(input: &mut Strict) -> Result<Records, Diagnostic> {
    let n = input.integer(1..=STATEMENT_EMPLOYEES, "the number of employees")?;
    if n % 2 == 0 {
        return Err(input.error_at(Mark::FIRST, even(n), ODD_LABEL));
    }
    input.space()?;
    let count = input.integer(STATEMENT_RECORDS, "the number of records")? as usize;
    input.newline()?;
    let mut records = Records::blank(n as usize, count);
    for index in 0..count {
        let mark = input.mark();
        let record = input.line(n as usize, |input| {
            input.integer(1..=n, format_args!("an employee of record {}", index + 1))
        })?;
        records.set(index, &record).map_err(|Repeat { place }| {
            input.error_at(mark.plus(place), repeated(index, record[place]), REPEAT_LABEL)
        })?;
    }
    input.end()?;
    Ok(records)
}

/// The first number of the record with this index.
pub(super) fn mark_of(records: &Records, index: usize) -> Mark {
    Mark::FIRST.plus(2 + index * records.employees())
}

fn even(n: u32) -> String {
    format!("there are {n} employees, but with zero or two subordinates each their number is odd")
}

fn repeated(index: usize, employee: u32) -> String {
    format!("record {} is no permutation: it lists employee {employee} twice", index + 1)
}
