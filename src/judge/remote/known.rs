//! Keeps on the sender what workers have found, so that a sender that is killed loses no result.
//!
//! The file is named by the solution, the jury and the limits. Each line is a test's result, with
//! the tools that gave it, and counts only while some worker has those tools. A `TLE` also counts
//! only until a faster worker comes.

use std::collections::HashMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::errand::SentTest;
use super::needs::Needs;
use super::pool::Pool;
use crate::judge::record::SAME_SPEED;
use crate::judge::test_run::{THIS_PROCESS, TestRun};
use crate::package::Verdict;
use crate::sync::lock;
use crate::toolchain::{Cache, Lines};

#[derive(Serialize, Deserialize)]
struct Line {
    test: String,
    tools: String,
    /// Up to this speed, no worker would have been in time where the run was not.
    speed: f64,
    process: u64,
    run: TestRun,
}

pub(crate) struct Known<'a> {
    lines: Lines<'a>,
    runs: Mutex<HashMap<String, TestRun>>,
}

impl<'a> Known<'a> {
    /// `needs` are those of the solution and its jury. With `force`, what earlier commands found is not used.
    pub(crate) fn open(
        cache: &'a Cache,
        key: &serde_json::Value,
        (pool, needs): (&Pool, &Needs),
        force: bool,
    ) -> Self {
        let tools: Vec<_> = pool.able(needs).iter().map(|worker| needs.tools_on(worker)).collect();
        let speed = pool.top_speed(needs);
        let lines = Lines::open(cache, blake3::hash(key.to_string().as_bytes()));
        let runs = lines
            .read::<Line>()
            .filter(|line| tools.contains(&line.tools))
            .filter(|it| it.run.verdict != Verdict::TimeLimit || speed <= it.speed * SAME_SPEED)
            .map(|it| (it.test, TestRun { is_reused: it.process != *THIS_PROCESS, ..it.run }))
            .filter(|(_, run)| !(force && run.is_reused));
        let runs = Mutex::new(runs.collect());
        Self { lines, runs }
    }

    pub(crate) fn recall(&self, test: &SentTest) -> Option<TestRun> {
        lock(&self.runs).get(&key(test)).cloned()
    }

    pub(crate) fn store(&self, test: &SentTest, tools: String, speed: f64, run: TestRun) {
        let line = Line { test: key(test), tools, speed, process: *THIS_PROCESS, run };
        self.lines.append(&line);
        lock(&self.runs).insert(line.test, line.run);
    }
}

fn key(test: &SentTest) -> String {
    blake3::hash(&serde_json::to_vec(test).unwrap_or_default()).to_hex().to_string()
}
