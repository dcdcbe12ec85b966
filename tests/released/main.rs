//! What users stored with a release still opens. `README.md` beside this file lists the files.

#[path = "../common/mod.rs"]
mod common;

use common::*;
use serde_json::{Value, json};

fn copy_of(folder: &str) -> Workdir {
    let workdir = Workdir::new();
    let files = format!("{}/tests/released/v1/{folder}/.", env!("CARGO_MANIFEST_DIR"));
    finish(workdir.program("cp").args(["-r", &files, "."]), b"").exits(0);
    workdir
}

fn json_of(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Expects every field of `released` in `now`, with the same value. Fields may have been added.
#[track_caller]
fn assert_kept(released: &Value, now: &Value) {
    match (released, now) {
        (Value::Object(fields), _) => {
            let fields = fields.iter().filter(|(key, _)| !["seconds", "reused"].contains(&&***key));
            fields.for_each(|(key, value)| assert_kept(value, &now[key]));
        }
        (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
            released.iter().zip(now).for_each(|(released, now)| assert_kept(released, now));
        }
        _ => assert_eq!(released, now),
    }
}

#[test]
fn status_reads_a_released_spool() {
    let status = json_of(copy_of("daemon").run(&["status", "--json"]).exits(0));
    let released = json!({
        "version": 1,
        "solved": 3,
        "refused": 2,
        "waiting": [{"name": "c132.in"}, {"name": "open.in"}, {"name": "slow.in"}],
        "quarantine": [
            {"name": "clubs-bad.in", "superseded": false},
            {"name": "later.in", "superseded": true},
        ],
    });
    assert_kept(&released, &status);
}

#[test]
fn status_reads_the_reasons_that_a_released_daemon_shows() {
    let workdir = copy_of("daemon");
    let lock = std::fs::File::options().write(true).open(workdir.path("spool/state/lock")).unwrap();
    rustix::fs::fcntl_lock(&lock, rustix::fs::FlockOperation::NonBlockingLockExclusive).unwrap();
    assert_contains(workdir.run(&["status"]).exits(0), "open.in: a writer has it open");
}

#[test]
fn the_daemon_finishes_what_a_killed_release_left() {
    let workdir = copy_of("daemon");
    workdir.write("config.toml", "watch.settle = '20ms'\nproblems.slow.command = ['cat']");
    workdir.run(&["watch", "--once"]).fails(0, "3 solved");
    assert_eq!(workdir.read("spool/outbox/c132.out"), CLUBS_ANSWER);
    assert_eq!(json_of(workdir.run(&["status", "--json"]).exits(0))["solved"], 6);
    assert_contains(workdir.run(&["retry", "--all"]).exits(0), "later.in: skipped");
}

#[test]
fn batch_reuses_released_answers_and_keeps_every_field_of_the_report() {
    let workdir = copy_of("batch");
    let released = json_of(&workdir.read("whole/report.json"));
    for out in ["whole", "shards"] {
        let ran = workdir.run(&["batch", "set", "--config", "config.toml", "--json", "--out", out]);
        let report = json_of(ran.exits(1));
        assert_eq!(report["summary"]["reused"], 5, "{out}");
        assert_kept(&released["summary"], &report["summary"]);
        if out == "whole" {
            assert_kept(&released, &report);
        }
    }
}

#[test]
fn released_shards_merge_with_each_other_and_with_new_ones() {
    let workdir = copy_of("batch");
    let whole = json_of(&workdir.read("whole/report.json"));
    let merged = || json_of(workdir.run(&["merge", "--json", "--out", "shards"]).exits(1));
    assert_kept(&whole["summary"], &merged()["summary"]);

    let shard = ["batch", "set", "--config", "config.toml", "--out", "shards", "--shard", "2/2"];
    workdir.run(&[&shard[..], &["--force"]].concat()).exits(1);
    assert_kept(&whole["summary"], &merged()["summary"]);

    // The released `merge` takes any other key of `summary` for a verdict, and rejects it.
    let keys = |summary: &Value| summary.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let new = json_of(&workdir.read("shards/report-2-of-2.json"));
    assert_eq!(keys(&new["summary"]), keys(&whole["summary"]));
}
