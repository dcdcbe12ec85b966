//! `status`, `retry`, and the journal.

use serde_json::{Value, json};

use super::*;

fn status(sandbox: &Sandbox) -> Value {
    serde_json::from_str(sandbox.run(&["status", "--json"]).exits(0)).unwrap()
}

#[test]
fn status_works_with_and_without_the_daemon() {
    let sandbox = hasty();
    assert_eq!(status(&sandbox)["running"], false);
    assert_contains(sandbox.run(&["status"]).exits(0), "inbox does not exist");
    assert_eq!(sandbox.files(""), ["config.toml"]);

    let daemon = Daemon::start(&sandbox);
    daemon.drop_file("x.in", CLUBS);
    daemon.drop_file("a/clubs.in", BROKEN);
    daemon.wait_until("both are counted", || {
        daemon.status()["recent"].as_array().unwrap().len() == 2
    });
    assert_eq!(status(&sandbox)["pid"], daemon.pid());
    drop(daemon);

    sandbox.write("spool/inbox/late.IN", CLUBS);
    let after = status(&sandbox);
    assert_eq!(
        json!([after["version"], after["running"], after["solved"], after["refused"]]),
        json!([1, false, 1, 1])
    );
    assert_eq!(
        after["waiting"],
        json!([{"name": "late.IN", "reason": "the daemon is not running"}])
    );
    assert_contains(sandbox.run(&["status"]).exits(0), "  a/clubs.in: club 2 needs club 9");
}

#[test]
fn status_checks_the_whole_config() {
    for (config, error) in [
        ("[[rules]]\nglob = '*'\nproblem = 'nothing'", "unknown problem"),
        ("problems.sum.command = ['./missing']", "./missing"),
    ] {
        let ran = configured(config).run(&["status"]);
        assert_contains(ran.exits(2), "solverd is not running");
        assert_contains(&ran.stderr, error);
    }
}

#[test]
fn status_and_retry_work_while_the_daemon_keeps_its_earlier_config() {
    let good = "root = 'here'\nfolders.state = 'mine'\n";
    let sandbox = configured(good);
    let daemon = Daemon::start(&sandbox);
    for spoilt in ["watch.setle = '1s'", "[watch\nsettle =", "problems.p.command = ['./missing']"] {
        sandbox.write("config.toml", format!("{good}{spoilt}"));
        let status = status(&sandbox);
        assert_eq!(status["pid"], daemon.pid());
        assert_contains(status["config_error"].as_str().unwrap(), "config.toml:3");
        assert_contains(sandbox.run(&["status"]).exits(0), "it keeps its earlier config");
        sandbox.run(&["retry", "--all"]).fails(0, "the quarantine is empty");
    }
    drop(daemon);
    sandbox.write("config.toml", "watch.setle = '1s'");
    sandbox.run(&["status"]).fails(2, "config.toml:1");
}

#[test]
fn status_finds_a_daemon_whose_state_folder_was_removed() {
    let sandbox = Sandbox::new();
    let daemon = Daemon::start(&sandbox);
    fs::rename(sandbox.path("spool/state"), sandbox.path("gone")).unwrap();
    let _writer = fs::File::create(sandbox.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "a writer has it open");
    assert_eq!(daemon.status()["pid"], daemon.pid());
}

#[test]
fn retry_puts_back_only_the_newest_drop() {
    let sandbox = configured("watch.settle = '20ms'\nlimits.input_size = 15");
    for name in ["a/x", "a/y", "solved", "queued"] {
        sandbox.write(format!("spool/inbox/{name}.in"), KEYS);
    }
    once(&sandbox).fails(1, "4 quarantined");
    sandbox.write("spool/inbox/solved.IN", CLUBS);
    once(&sandbox).exits(0);
    sandbox.write("spool/inbox/queued.IN", CLUBS);
    // Whoever collects the answers takes away all other signs of the later drop.
    ["outbox", "archive", "logs"]
        .iter()
        .for_each(|it| fs::remove_dir_all(sandbox.path("spool").join(it)).unwrap());

    sandbox.run(&["retry", "../inbox/queued.IN"]).fails(2, "is not in the quarantine");
    assert_eq!(
        sandbox.run(&["retry", "spool/quarantine/a/x.in"]).exits(0),
        "a/x.in: back in the inbox\n"
    );
    assert_eq!(sandbox.run(&["retry", "--all"]).exits(0).matches("skipped").count(), 2);
    assert_eq!(sandbox.files("spool/inbox"), ["a/x.in", "a/y.in", "queued.IN"]);
    assert_eq!(
        sandbox.files("spool/quarantine"),
        ["queued.err", "queued.in", "solved.err", "solved.in"]
    );

    sandbox.write("config.toml", "");
    once(&sandbox).fails(0, "3 solved");
    assert_eq!(sandbox.read("spool/outbox/queued.out"), CLUBS_ANSWER);
}

/// Lines of version 1, which every later release must read.
const SUMMARY: &str = r#"{"version":1,"totals":{"keys":{"solved":5,"failed":2}},"recent":[]}"#;
const RECORD: &str = r#"{"version":1,"time":"2026-01-02T03:04:05Z","name":"x.in","problem":"clubs","result":"solved","bytes":12,"seconds":0.5}"#;

#[test]
fn the_journal_survives_a_torn_line() {
    let sandbox = Sandbox::new();
    sandbox.write("spool/state/journal.jsonl", format!("{SUMMARY}\n{RECORD}\n{}", &RECORD[..40]));
    assert_eq!(status(&sandbox)["solved"], 6);
    sandbox.write("spool/inbox/y.in", CLUBS);
    once(&sandbox).exits(0);
    assert_eq!(
        status(&sandbox)["by_problem"],
        json!({"keys": {"solved": 5, "failed": 2}, "clubs": {"solved": 2}})
    );
}

#[test]
fn a_full_journal_starts_over_and_keeps_the_totals() {
    let sandbox = Sandbox::new();
    sandbox.write("spool/state/journal.jsonl", format!("{RECORD}\n").repeat(20_000));
    sandbox.write("spool/inbox/y.in", CLUBS);
    once(&sandbox).exits(0);
    assert_eq!(sandbox.read("spool/state/journal.jsonl").lines().count(), 2);
    assert_eq!(status(&sandbox)["solved"], 20_001);
}
