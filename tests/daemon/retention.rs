//! `[retention]` deletes what solverd wrote, and nothing else.

use super::*;

const EVERYTHING: &str =
    "[retention]\narchive = '1ns'\nlogs = '1ns'\noutbox = '1ns'\nquarantine = '1ns'";

/// A sandbox in which `a/x.in` was solved twice, and `bad.in` refused twice.
fn with_history() -> Sandbox {
    let sandbox = hasty();
    for (good, bad) in [(KEYS, "bad\n"), (CLUBS, BROKEN)] {
        sandbox.write("spool/inbox/a/x.in", good);
        sandbox.write("spool/inbox/bad.in", bad);
        once(&sandbox).exits(1);
    }
    sandbox
}

/// Runs one pass with this config, and lists what is left outside the state folder.
fn left_after(sandbox: &Sandbox, config: &str) -> Vec<String> {
    sandbox.write("config.toml", config);
    once(sandbox).exits(0);
    sandbox.files("spool").into_iter().filter(|name| !name.starts_with("state/")).collect()
}

#[test]
fn other_peoples_files_stay_even_where_they_look_like_ours() {
    let sandbox = with_history();
    let theirs = [
        ("archive/a/X.in", CLUBS),
        ("archive/a/x.in.20200101T000000.000000Z", BROKEN),
        ("archive/marks.xlsx", "marks"),
        ("archive/theirs.in", CLUBS),
        ("logs/README.txt", "time:    to read this"),
        ("logs/web/access.log", "time:    12:00\ninput:   GET /\n"),
        ("outbox/a/x.out", "4 3 2 1\n"),
        ("quarantine/theirs.err", "error: theirs"),
        ("quarantine/theirs.in", BROKEN),
    ];
    theirs.iter().for_each(|(path, text)| drop(sandbox.write(format!("spool/{path}"), text)));
    assert_eq!(left_after(&sandbox, EVERYTHING), theirs.map(|(path, _)| path));
}

#[test]
fn files_are_known_after_their_logs_and_the_journal_are_gone() {
    let sandbox = with_history();
    fs::remove_file(sandbox.path("spool/state/journal.jsonl")).unwrap();
    for _ in 0..2 {
        assert_eq!(left_after(&sandbox, "retention.logs = '1ns'").len(), 7);
    }
    assert_eq!(left_after(&sandbox, EVERYTHING), NOTHING);
    assert_eq!(sandbox.read("spool/state/retention.json"), r#"{"version":1,"files":[]}"#);
}

#[test]
fn the_journal_proves_inputs_whose_logs_somebody_deleted() {
    let sandbox = with_history();
    fs::remove_dir_all(sandbox.path("spool/logs")).unwrap();
    assert_eq!(left_after(&sandbox, EVERYTHING), ["outbox/a/x.out"]);
}

#[test]
fn the_files_of_the_release_are_deleted_too() {
    let sandbox = Sandbox::new();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/v1/daemon/spool");
    finish(sandbox.program("cp").args(["-r", released, "."]), b"").exits(0);
    ["inbox", "outbox"]
        .iter()
        .for_each(|it| fs::remove_dir_all(sandbox.path("spool").join(it)).unwrap());
    // The proof must be old too, whatever this machine's clock says.
    for log in sandbox.files("spool/logs").iter().map(|name| format!("spool/logs/{name}")) {
        sandbox.write(&log, sandbox.read(&log).replace("time:    2026", "time:    2016"));
    }
    assert_eq!(left_after(&sandbox, EVERYTHING), NOTHING);
}

#[test]
fn retention_counts_from_the_day_a_file_was_finished() {
    let sandbox = configured("watch.settle = '20ms'\n[retention]\narchive = '1h'\nlogs = '100ms'");
    let daemon = Daemon::start(&sandbox);
    let old = fs::File::open(sandbox.write("old", CLUBS)).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::rename(sandbox.path("old"), sandbox.path("spool/inbox/x.in")).unwrap();
    daemon.drop_file("bad.in", BROKEN);
    daemon.quarantined("bad.in");
    daemon.archived("x.in");
    daemon.wait_until("the logs are gone", || sandbox.files("spool/logs").is_empty());
    assert_eq!(
        ["archive", "outbox", "quarantine"].map(|it| sandbox.files(format!("spool/{it}")).len()),
        [1, 1, 2]
    );
}
