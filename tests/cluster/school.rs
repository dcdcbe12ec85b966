//! A teacher's machine with tests and solutions, and the machines that judge for it.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use super::common::daemon::Daemon;
use super::common::*;
use super::server::Server;

pub(crate) const ADD: &str = "read a b; echo $((a + b))";
pub(crate) const ADD_IN_C: &str = "#include <stdio.h>\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", a + b); }";
pub(crate) const ADD_IN_PYTHON: &str = "print(sum(map(int, input().split())))";

/// The sender. The problem is `sum`, and its solutions go in `class/`.
pub(crate) struct Teacher(pub(crate) Workdir);

impl Teacher {
    pub(crate) fn with_tests(server: &Server, count: u32) -> Self {
        let machine = server.machine(None, "");
        for test in 1..=count {
            machine.write(format!("sum/{test}.in"), format!("{test} 1\n"));
            machine.write(format!("sum/{test}.ans"), format!("{}\n", test + 1));
        }
        Self(machine)
    }

    /// Tests like the usual ones, whose inputs go on with this many spaces.
    pub(crate) fn add_padded_tests(&self, count: u32, padding: usize) {
        for test in 1..=count {
            self.0.write(format!("sum/{test}.in"), format!("{test} 1\n{}", " ".repeat(padding)));
            self.0.write(format!("sum/{test}.ans"), format!("{}\n", test + 1));
        }
    }

    pub(crate) fn hand_in(&self, name: &str, source: &str) -> &Self {
        let first_line = if name.ends_with(".sh") { "#!/bin/sh\n" } else { "" };
        self.0.write(format!("class/{name}"), format!("{first_line}{source}\n"));
        self
    }

    pub(crate) fn add_to_config(&self, keys: &str) {
        self.0.write("config.toml", format!("{}\n{keys}\n", self.0.read("config.toml")));
    }

    /// Unless it is `--local`, it finds no compiler.
    pub(crate) fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.0.command(&["judge", "class", "--tests", "sum", "--json"]);
        command.args(["--config", "config.toml"]).args(flags);
        if !flags.contains(&"--local") {
            command.env("PATH", "/nowhere");
        }
        command
    }

    #[track_caller]
    pub(crate) fn judge(&self, flags: &[&str]) -> Value {
        let ran = finish(&mut self.command(flags), b"");
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))
    }

    pub(crate) fn begin(&self, flags: &[&str]) -> Daemon<'_> {
        Daemon::spawn(&self.0, self.command(flags).stdout(std::process::Stdio::null()))
    }

    /// How many results its cache holds.
    pub(crate) fn results_so_far(&self) -> usize {
        let logs = self.0.files(".cache").into_iter().filter(|name| name.ends_with(".jsonl"));
        let logs = logs.map(|it| self.0.read(format!(".cache/{it}")));
        logs.map(|log| log.matches("\"verdict\"").count()).sum()
    }

    pub(crate) fn last_report(&self) -> Value {
        serde_json::from_str(&self.0.read("solverd-judged/judge.json")).unwrap()
    }
}

pub(crate) fn judging_machine(server: &Server, keys: &str) -> Workdir {
    server.machine(None, &format!("solutions = true\n{keys}"))
}

/// A worker with one slot, which claims to have this `speed`.
pub(crate) fn worker_of_speed(machine: &Workdir, speed: u32) -> Daemon<'_> {
    let mut command = machine.command(&["worker", "--config", "config.toml", "--workers", "1"]);
    Daemon::start_with(machine, command.env("FAILPOINTS", format!("worker-speed=return({speed})")))
}

pub(crate) fn all<'a>(parent: &'a Value, key: &str) -> &'a [Value] {
    parent[key].as_array().unwrap_or_else(|| panic!("no {key} in {parent:#}"))
}

/// Each solution as its name and verdict.
pub(crate) fn verdicts(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["name"], it["verdict"]).replace('"', "");
    all(report, "solutions").iter().map(line).collect()
}

/// The process ids of the workers that ran the tests of `solution`.
pub(crate) fn workers_of(solution: &Value) -> BTreeSet<u32> {
    let names = all(solution, "tests").iter().filter_map(|test| test["worker"].as_str());
    names.map(|name| name.rsplit(':').next().unwrap().parse().unwrap()).collect()
}
