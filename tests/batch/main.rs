//! `batch` and `merge`, on real folders and zips.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod disks;
mod limits;
mod page;
mod pairing;
mod resume;
mod sets;
mod zips;

use std::fs;

use common::*;
use serde_json::{Value, json};

fn with_files(files: &[(&str, &str)]) -> Workdir {
    let workdir = Workdir::new();
    files.iter().for_each(|(name, text)| drop(workdir.write(name, text)));
    workdir
}

/// The report of a run that must exit with `code`.
#[track_caller]
fn batch(workdir: &Workdir, args: &[&str], code: i32) -> Value {
    serde_json::from_str(workdir.run(&[&["batch", "--json"], args].concat()).exits(code)).unwrap()
}

/// `NAME VERDICT` for each test.
fn verdicts(report: &Value) -> Vec<String> {
    let line = |test: &Value| {
        format!("{} {}", test["name"].as_str().unwrap(), test["verdict"].as_str().unwrap())
    };
    report["tests"].as_array().unwrap().iter().map(line).collect()
}

fn outputs(workdir: &Workdir) -> Vec<String> {
    let mut files = workdir.files("solverd-out");
    files.retain(|name| !name.starts_with(".solverd/") && !name.starts_with("report"));
    files
}
