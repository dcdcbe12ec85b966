//! `judge`, `problems` and `doctor`, with real solutions in the real sandbox.
//!
//! Solutions are shell scripts or C, since Rust itself needs a C compiler. Other languages are opt-in.

#[path = "../common/mod.rs"]
mod common;

mod attempts;
mod cache;
mod checkers;
mod class;
mod commands;
mod encodings;
mod go;
mod header;
mod hostile;
mod languages;
mod large;
mod layouts;
mod lifetime;
mod limits;
mod manual;
mod problems;
mod projects;
mod roster;
mod secrets;
mod shortages;
mod supervisors;
mod traces;

use std::fs;
use std::process::Command;

use common::*;
use serde_json::{Value, json};

const RIGHT: &str = "#!/bin/sh\nread a b; echo $((a + b))\n";
/// It is right only on the second test.
const WRONG: &str = "#!/bin/sh\nread a b; echo $((a * b))\n";

/// A folder with the set `sum`, whose three tests ask for the sum of two numbers, and with `files`.
fn with_sum(files: &[(&str, &str)]) -> Workdir {
    let workdir = Workdir::new();
    for test in 1..=3 {
        workdir.write(format!("sum/{test}.in"), format!("{test} 2\n"));
        workdir.write(format!("sum/{test}.out"), format!("{}\n", test + 2));
    }
    files.iter().for_each(|(name, text)| drop(workdir.write(name, text)));
    workdir
}

/// A folder with the problems `first` and `second` in `tests/`, for which [`RIGHT`] and [`WRONG`] are right.
fn with_two(first: &str, second: &str) -> Workdir {
    let workdir = Workdir::new();
    for (name, answer) in [(first, "5\n"), (second, "6\n")] {
        workdir.write(format!("tests/{name}/1.in"), "2 3\n");
        workdir.write(format!("tests/{name}/1.out"), answer);
    }
    workdir
}

/// The rows of `standings.csv` below its header, in the order of their authors.
fn rows(workdir: &Workdir) -> Vec<String> {
    let mut rows: Vec<_> =
        workdir.read("solverd-judged/standings.csv").lines().skip(1).map(String::from).collect();
    rows.sort();
    rows
}

/// `solverd judge --json ARGS`, with its scratch folders under `tmp/`.
fn command(workdir: &Workdir, args: &str) -> Command {
    fs::create_dir_all(workdir.path("tmp")).unwrap();
    let mut command = workdir.command(&["judge", "--json"]);
    command.args(args.split_whitespace()).env("TMPDIR", workdir.path("tmp"));
    command
}

/// The judgement of a command that must exit with `code`.
#[track_caller]
fn judgement(command: &mut Command, code: i32) -> Value {
    serde_json::from_str(finish(command, b"").exits(code)).unwrap()
}

#[track_caller]
fn judge(workdir: &Workdir, args: &str, code: i32) -> Value {
    let judgement = judgement(&mut command(workdir, args), code);
    assert_eq!(fs::read_dir(workdir.path("tmp")).unwrap().count(), 0);
    judgement
}

/// The `field` of each of `records`, as text.
fn each(records: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    records.as_array().unwrap().iter().map(|record| text(&record[field])).collect()
}

/// `NAME VERDICT` for each solution.
fn verdicts(judgement: &Value) -> Vec<String> {
    let [names, verdicts] = ["name", "verdict"].map(|field| each(&judgement["solutions"], field));
    names.iter().zip(verdicts).map(|(name, verdict)| format!("{name} {verdict}")).collect()
}

#[track_caller]
fn reason<'a>(judgement: &'a Value, name: &str) -> &'a str {
    let mut solutions = judgement["solutions"].as_array().unwrap().iter();
    solutions.find(|solution| solution["name"] == name).unwrap()["reason"].as_str().unwrap()
}
