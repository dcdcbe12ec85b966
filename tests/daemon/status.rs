//! `status`, `retry`, and the journal.

use serde_json::{Value, json};

use super::*;

fn status(workdir: &Workdir) -> Value {
    serde_json::from_str(workdir.run(&["status", "--json"]).exits(0)).unwrap()
}

#[test]
fn status_works_with_and_without_the_daemon() {
    let workdir = hasty();
    assert_eq!(status(&workdir)["running"], false);
    assert_contains(workdir.run(&["status"]).exits(0), "inbox does not exist");
    assert_eq!(workdir.files(""), ["config.toml"]);

    let daemon = Daemon::start(&workdir);
    daemon.drop_file("x.in", CLUBS);
    daemon.drop_file("a/clubs.in", BROKEN);
    daemon.wait_until("both are counted", || {
        daemon.status()["recent"].as_array().unwrap().len() == 2
    });
    assert_eq!(status(&workdir)["pid"], daemon.pid());
    drop(daemon);

    workdir.write("spool/inbox/late.IN", CLUBS);
    let after = status(&workdir);
    assert_eq!(
        json!([after["version"], after["running"], after["solved"], after["refused"]]),
        json!([1, false, 1, 1])
    );
    assert_eq!(
        after["waiting"],
        json!([{"name": "late.IN", "reason": "the daemon is not running"}])
    );
    assert_contains(workdir.run(&["status"]).exits(0), "  a/clubs.in: club 2 needs club 9");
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
    let workdir = configured(good);
    let daemon = Daemon::start(&workdir);
    for spoilt in ["watch.setle = '1s'", "[watch\nsettle =", "problems.p.command = ['./missing']"] {
        workdir.write("config.toml", format!("{good}{spoilt}"));
        let status = status(&workdir);
        assert_eq!(status["pid"], daemon.pid());
        assert_contains(status["config_error"].as_str().unwrap(), "config.toml:3");
        assert_contains(workdir.run(&["status"]).exits(0), "it keeps its earlier config");
        workdir.run(&["retry", "--all"]).fails(0, "the quarantine is empty");
    }
    drop(daemon);
    workdir.write("config.toml", "watch.setle = '1s'");
    workdir.run(&["status"]).fails(2, "config.toml:1");
}

#[test]
fn status_finds_a_daemon_whose_state_folder_was_removed() {
    let workdir = Workdir::new();
    let daemon = Daemon::start(&workdir);
    fs::rename(workdir.path("spool/state"), workdir.path("gone")).unwrap();
    let _writer = fs::File::create(workdir.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "a writer has it open");
    assert_eq!(daemon.status()["pid"], daemon.pid());
}

#[test]
fn retry_puts_back_only_the_newest_drop() {
    let workdir = configured("watch.settle = '20ms'\nlimits.input_size = 15");
    for name in ["a/x", "a/y", "solved", "queued"] {
        workdir.write(format!("spool/inbox/{name}.in"), KEYS);
    }
    once(&workdir).fails(1, "4 quarantined");
    workdir.write("spool/inbox/solved.IN", CLUBS);
    once(&workdir).exits(0);
    workdir.write("spool/inbox/queued.IN", CLUBS);
    // Whoever collects the answers takes away all other signs of the later drop.
    ["outbox", "archive", "logs"]
        .iter()
        .for_each(|folder| fs::remove_dir_all(workdir.path("spool").join(folder)).unwrap());

    workdir.run(&["retry", "../inbox/queued.IN"]).fails(2, "is not in the quarantine");
    assert_eq!(
        workdir.run(&["retry", "spool/quarantine/a/x.in"]).exits(0),
        "a/x.in: back in the inbox\n"
    );
    assert_eq!(workdir.run(&["retry", "--all"]).exits(0).matches("skipped").count(), 2);
    assert_eq!(workdir.files("spool/inbox"), ["a/x.in", "a/y.in", "queued.IN"]);
    assert_eq!(
        workdir.files("spool/quarantine"),
        ["queued.err", "queued.in", "solved.err", "solved.in"]
    );

    workdir.write("config.toml", "");
    once(&workdir).fails(0, "3 solved");
    assert_eq!(workdir.read("spool/outbox/queued.out"), CLUBS_ANSWER);
}

/// Lines of version 1, which every later release must read.
const SUMMARY: &str = r#"{"version":1,"totals":{"keys":{"solved":5,"failed":2}},"recent":[]}"#;
const RECORD: &str = r#"{"version":1,"time":"2026-01-02T03:04:05Z","name":"x.in","problem":"clubs","result":"solved","bytes":12,"seconds":0.5}"#;

#[test]
fn the_journal_survives_a_torn_line() {
    let workdir = Workdir::new();
    workdir.write("spool/state/journal.jsonl", format!("{SUMMARY}\n{RECORD}\n{}", &RECORD[..40]));
    assert_eq!(status(&workdir)["solved"], 6);
    workdir.write("spool/inbox/y.in", CLUBS);
    once(&workdir).exits(0);
    assert_eq!(
        status(&workdir)["by_problem"],
        json!({"keys": {"solved": 5, "failed": 2}, "clubs": {"solved": 2}})
    );
}

#[test]
fn a_full_journal_starts_over_and_keeps_the_totals() {
    let workdir = Workdir::new();
    workdir.write("spool/state/journal.jsonl", format!("{RECORD}\n").repeat(20_000));
    workdir.write("spool/inbox/y.in", CLUBS);
    once(&workdir).exits(0);
    assert_eq!(workdir.read("spool/state/journal.jsonl").lines().count(), 2);
    assert_eq!(status(&workdir)["solved"], 20_001);
}
