//! A program behind the inbox.

use std::io::Write;

use rustix::process::Signal;

use super::common::daemon::Daemon;
use super::*;

#[test]
fn the_log_shows_what_the_program_used() {
    let workdir = problem(SUM, "[watch]\nsettle = '100ms'");
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("sum/a.in", "1 2\n");
    daemon.archived("sum/a.in");
    assert_eq!(workdir.read("spool/outbox/sum/a.out"), "3\n");
    let log = workdir.read("spool/logs/sum/a.log");
    for part in ["sum, chosen by the folder name", "CPU time", "peak memory"] {
        assert_contains(&log, part);
    }
}

#[test]
fn a_failure_is_quarantined_and_publishes_nothing() {
    let workdir = problem("echo half; echo out of ideas >&2; exit 1", "");
    let daemon = Daemon::start(&workdir);
    daemon.move_in("sum.in", "1 2\n");
    let reason = daemon.quarantined("sum.in");
    assert_contains(&reason, "exit code 1");
    assert_contains(&reason, "out of ideas");
    assert_eq!(workdir.files("spool/outbox"), [""; 0]);
}

#[test]
fn a_file_written_in_place_waits_and_a_renamed_one_does_not() {
    let workdir = problem("cat", "[watch]\nsettle = '1h'");
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("sum-written.in", "1 2\n");
    daemon.move_in("sum-moved.in", "no line break");
    assert_eq!(daemon.answer("sum-moved.out"), "no line break");
    daemon.wait_until_waiting("sum-written.in", "unchanged for 3600s");
    assert_eq!(workdir.files("spool/outbox"), ["sum-moved.out"]);
}

#[test]
fn a_renamed_file_waits_for_its_writer() {
    let workdir = problem("cat", "[watch]\nsettle = '50ms'");
    let daemon = Daemon::start(&workdir);
    let mut writer = fs::File::create(workdir.path("open")).unwrap();
    writer.write_all(b"1\n").unwrap();
    fs::rename(workdir.path("open"), workdir.path("spool/inbox/sum.in")).unwrap();
    daemon.wait_until_waiting("sum.in", "writ");
    writer.write_all(b"2\n").unwrap();
    drop(writer);
    assert_eq!(daemon.answer("sum.out"), "1\n2\n");
}

#[test]
fn files_wait_while_the_program_is_being_rebuilt() {
    let workdir = problem(SUM, "");
    let daemon = Daemon::start(&workdir);
    fs::remove_file(workdir.path("sum")).unwrap();
    daemon.move_in("sum.in", "1 2\n");
    daemon.wait_until_waiting("sum.in", "cannot find");
    daemon.move_in("clubs.in", "1\n0\n");
    assert_eq!(daemon.answer("clubs.out"), "1\n");
    workdir.script("sum", SUM);
    assert_eq!(daemon.answer("sum.out"), "3\n");
}

#[test]
fn a_reload_adds_a_problem() {
    let workdir = problem(SUM, "");
    let daemon = Daemon::start(&workdir);
    workdir.write("config.toml", "[problems.copy]\ncommand = ['cat']");
    daemon.signal(Signal::HUP);
    daemon.wait_for_log("reloaded");
    daemon.move_in("copy.in", "1 2\n");
    assert_eq!(daemon.answer("copy.out"), "1 2\n");
}
