//! `[retention]` deletes what solverd wrote, and nothing else.

use super::*;

const EVERYTHING: &str =
    "[retention]\narchive = '1ns'\nlogs = '1ns'\noutbox = '1ns'\nquarantine = '1ns'";

/// A workdir in which `a/x.in` was solved twice, and `bad.in` refused twice.
fn with_history() -> Workdir {
    let workdir = hasty();
    for (good, bad) in [(KEYS, "bad\n"), (CLUBS, BROKEN)] {
        workdir.write("spool/inbox/a/x.in", good);
        workdir.write("spool/inbox/bad.in", bad);
        once(&workdir).exits(1);
    }
    workdir
}

/// Runs one pass with this config, and lists what is left outside the state folder.
fn left_after(workdir: &Workdir, config: &str) -> Vec<String> {
    workdir.write("config.toml", config);
    once(workdir).exits(0);
    workdir.files("spool").into_iter().filter(|name| !name.starts_with("state/")).collect()
}

#[test]
fn other_peoples_files_stay_even_where_they_look_like_ours() {
    let workdir = with_history();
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
    theirs.iter().for_each(|(path, text)| drop(workdir.write(format!("spool/{path}"), text)));
    assert_eq!(left_after(&workdir, EVERYTHING), theirs.map(|(path, _)| path));
}

#[test]
fn files_are_known_after_their_logs_and_the_journal_are_gone() {
    let workdir = with_history();
    fs::remove_file(workdir.path("spool/state/journal.jsonl")).unwrap();
    for _ in 0..2 {
        assert_eq!(left_after(&workdir, "retention.logs = '1ns'").len(), 7);
    }
    assert_eq!(left_after(&workdir, EVERYTHING), NOTHING);
    assert_eq!(workdir.read("spool/state/retention.json"), r#"{"version":1,"files":[]}"#);
}

#[test]
fn the_journal_proves_inputs_whose_logs_somebody_deleted() {
    let workdir = with_history();
    fs::remove_dir_all(workdir.path("spool/logs")).unwrap();
    assert_eq!(left_after(&workdir, EVERYTHING), ["outbox/a/x.out"]);
}

#[test]
fn the_files_of_the_release_are_deleted_too() {
    let workdir = Workdir::new();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/v1/daemon/spool");
    finish(workdir.program("cp").args(["-r", released, "."]), b"").exits(0);
    ["inbox", "outbox"]
        .iter()
        .for_each(|folder| fs::remove_dir_all(workdir.path("spool").join(folder)).unwrap());
    // The proof must be old too, whatever this machine's clock says.
    for log in workdir.files("spool/logs").iter().map(|name| format!("spool/logs/{name}")) {
        workdir.write(&log, workdir.read(&log).replace("time:    2026", "time:    2016"));
    }
    assert_eq!(left_after(&workdir, EVERYTHING), NOTHING);
}

#[test]
fn retention_counts_from_the_day_a_file_was_finished() {
    let workdir = configured("watch.settle = '20ms'\n[retention]\narchive = '1h'\nlogs = '100ms'");
    let daemon = Daemon::start(&workdir);
    let old = fs::File::open(workdir.write("old", CLUBS)).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::rename(workdir.path("old"), workdir.path("spool/inbox/x.in")).unwrap();
    daemon.drop_file("bad.in", BROKEN);
    daemon.quarantined("bad.in");
    daemon.archived("x.in");
    daemon.wait_until("the logs are gone", || workdir.files("spool/logs").is_empty());
    assert_eq!(
        ["archive", "outbox", "quarantine"]
            .map(|folder| workdir.files(format!("spool/{folder}")).len()),
        [1, 1, 2]
    );
}
