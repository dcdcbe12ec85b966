//! A problem to judge solutions on, in one form whatever format it came in.
//!
//! A [`Package`] is plain data. Nothing here runs a program or changes a package's files.

mod checker;
mod expectation;
mod finding;
mod group;
mod kattis;
mod limits;
mod model;
mod polygon;
mod probe;
mod program;
mod reading;
mod scoring;
mod test;
mod verdict;

use std::io;
use std::path::Path;

pub(crate) use checker::Checker;
pub(crate) use expectation::{Demand, Expectation, JurySolution};
pub(crate) use finding::{Finding, Level};
pub(crate) use model::Package;
pub(crate) use probe::{Assertion, Probe};
pub(crate) use program::{JuryProgram, ProblemNames};
pub(crate) use scoring::Scorecard;
pub(crate) use test::{Data, Disclosure, Generation, Test, TestOutcome};
pub(crate) use verdict::Verdict;

/// Whether `folder` is a Kattis or a Polygon package, and not only a folder of tests.
pub(crate) fn is_package(folder: &Path) -> bool {
    let has = |name| folder.join(name).symlink_metadata().is_ok();
    // A legacy package that keeps every default may lack its `problem.yaml`.
    has("problem.xml") || has("problem.yaml") || (has("data/secret") && has("submissions/accepted"))
}

/// Reads the package in `folder`. The outer error is the machine's. The inner is a fault after which
/// no solution can be judged fairly, and lesser ones are in the package's `findings`.
///
/// Files that must be altered for use are copied below `scratch`, which is made if need be. It is
/// for this package alone, and must last as long as the package does.
pub(crate) fn read(folder: &Path, scratch: &Path) -> io::Result<Result<Package, Finding>> {
    let mut reading = match reading::Reading::new(folder, scratch) {
        Ok(reading) => reading,
        Err(fault) => return Ok(Err(fault)),
    };
    let is_polygon = folder.join("problem.xml").exists() && !folder.join("data/secret").exists();
    let read = if is_polygon { polygon::read(&mut reading) } else { kattis::read(&mut reading) };
    reading.machine_error.take().map_or(Ok(()), Err)?;
    Ok(read.map(|mut package| {
        reading.findings.append(&mut package.findings);
        Package { findings: reading.findings, lost_test: reading.lost_test, ..package }
    }))
}

#[cfg(test)]
mod tests;
