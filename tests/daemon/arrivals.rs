//! The ways in which files really arrive. Each ends in one right answer.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, symlink};

use super::*;

/// A workdir in which no file settles, however slowly a test runs.
fn patient() -> Workdir {
    configured("watch.settle = '1h'")
}

/// Runs `arrive` beside a daemon, and expects one attempt at `x.in`, which gives the right answer.
fn answered_once(arrive: impl FnOnce(&Workdir, &Daemon)) {
    let workdir = patient();
    let mut daemon = Daemon::start(&workdir);
    arrive(&workdir, &daemon);
    assert_answered_once(&workdir, &mut daemon);
}

#[track_caller]
pub(super) fn assert_answered_once(workdir: &Workdir, daemon: &mut Daemon) {
    assert_eq!(daemon.archived("x.in"), CLUBS);
    daemon.stop();
    assert_eq!(workdir.read("spool/outbox/x.out"), CLUBS_ANSWER);
    assert_eq!(workdir.read("spool/logs/x.log").matches("result:").count(), 1);
    assert_eq!(versions(workdir, "spool/archive", "x.in"), [CLUBS]);
    assert_eq!(workdir.files("spool/quarantine"), NOTHING);
}

fn open(workdir: &Workdir) -> File {
    fs::create_dir_all(workdir.path("spool/inbox")).unwrap();
    File::options().create(true).append(true).open(workdir.path("spool/inbox/x.in")).unwrap()
}

#[test]
fn created_empty_and_filled_later() {
    let workdir = patient();
    let mut daemon = Daemon::start(&workdir);
    daemon.drop_file("x.in", "");
    daemon.wait_until_waiting("x.in", "must stay unchanged for 36000s");
    daemon.drop_file("x.in", CLUBS);
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
fn a_writer_that_stalls_with_the_file_open() {
    let workdir = configured("watch.settle = '1ns'");
    let mut upload = open(&workdir);
    upload.write_all(&CLUBS.as_bytes()[..6]).unwrap();
    let mut daemon = Daemon::start(&workdir);
    daemon.wait_until_waiting("x.in", "a writer has it open");
    upload.write_all(&CLUBS.as_bytes()[6..]).unwrap();
    drop(upload);
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
fn a_pause_of_the_daemon_does_not_count_as_settle() {
    let workdir = configured("watch.settle = '5s'");
    // The daemon stops as it finishes `first.in`, and the writer is paused with it.
    let mut daemon = stopping_at(&workdir, "retired");
    daemon.drop_file("first.in", KEYS);
    while_stopped(&daemon, || {
        daemon.drop_file("x.in", &CLUBS[..6]);
        wait_for_age(&workdir.path("spool/inbox/x.in"), Duration::from_secs(5));
    });
    daemon.wait_until_waiting("x.in", "may be unfinished");
    open(&workdir).write_all(&CLUBS.as_bytes()[6..]).unwrap();
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
fn a_pause_of_the_daemon_does_not_count_as_solving_time() {
    let workdir = configured("limits.time = '3s'");
    let generate = ["generate", "keys", "--seed", "1", "--size", "200", "--shape", "product"];
    workdir.write("spool/inbox/keys.in", workdir.run(&generate).exits(0));
    let daemon = Daemon::spawn(&workdir, &mut workdir.command(&["watch", "--workers", "1"]));
    // The worker's slot in this file is filled for as long as it is solving.
    let is_solving =
        || fs::read(workdir.path("spool/state/suspects-v2")).is_ok_and(|slots| slots.contains(&1));
    daemon.wait_until("it is solving", || {
        is_solving() || workdir.path("spool/outbox/keys.out").exists()
    });
    daemon.signal(Signal::STOP);
    while_stopped(&daemon, || wait_for_age(&workdir.write("paused", ""), Duration::from_secs(3)));
    daemon.wait_for_log("keys.in: solved");
}

#[test]
fn set_to_its_full_size_and_then_filled() {
    answered_once(|workdir, daemon| {
        open(workdir).set_len(CLUBS.len() as u64).unwrap();
        daemon.wait_until_waiting("x.in", "binary");
        let file = File::options().write(true).open(workdir.path("spool/inbox/x.in")).unwrap();
        file.write_all_at(CLUBS.as_bytes(), 0).unwrap();
    });
}

#[test]
fn still_being_written_when_the_daemon_starts() {
    let workdir = Workdir::new();
    // What is there so far is a whole input, but not the writer's.
    let mut upload = open(&workdir);
    upload.write_all(b"1\n0\n").unwrap();
    let mut daemon = Daemon::start(&workdir);
    daemon.wait_until_waiting("x.in", "a writer has it open");
    upload.set_len(0).unwrap();
    upload.write_all(CLUBS.as_bytes()).unwrap();
    drop(upload);
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
fn appended_and_closed_line_by_line() {
    answered_once(|workdir, daemon| {
        for line in CLUBS.split_inclusive('\n') {
            if workdir.path("spool/inbox/x.in").exists() {
                daemon.wait_until_waiting("x.in", "may be unfinished");
            }
            open(workdir).write_all(line.as_bytes()).unwrap();
        }
    });
}

#[test]
fn cut_in_the_middle_of_its_last_number() {
    let workdir = patient();
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("x.in", format!("12\n{}1 1", "0\n".repeat(11)));
    daemon.wait_until_waiting("x.in", "does not end in a line break");
    open(&workdir).write_all(b"1\n").unwrap();
    assert!(daemon.archived("x.in").ends_with("1 11\n"));
}

#[test]
fn a_hidden_name_and_then_a_rename() {
    answered_once(|workdir, _| {
        let hidden = workdir.write("spool/inbox/.x.in.Gx3k", CLUBS);
        fs::rename(hidden, workdir.path("spool/inbox/x.in")).unwrap();
    });
}

#[test]
fn a_hard_link() {
    answered_once(|workdir, _| {
        fs::hard_link(workdir.write("x", CLUBS), workdir.path("spool/inbox/x.in")).unwrap()
    });
}

#[test]
fn many_hard_links_to_one_file_are_each_solved_once() {
    let workdir = Workdir::new();
    let original = workdir.write("spool/inbox/0.in", CLUBS);
    (1..100).for_each(|i| {
        fs::hard_link(&original, workdir.path(format!("spool/inbox/{i}.in"))).unwrap()
    });
    let mut command = workdir.command(&["watch", "--once"]);
    let ran = finish(command.env("RUST_LOG", "solverd=trace"), b"");
    ran.fails(0, "100 solved");
    assert_eq!(ran.stderr.matches("reached staged").count(), 100);
}

#[test]
fn the_inbox_is_deleted_or_moved_and_made_again() {
    answered_once(|workdir, daemon| {
        fs::remove_dir(workdir.path("spool/inbox")).unwrap();
        daemon.drop_file("first.in", KEYS);
        daemon.archived("first.in");
        fs::rename(workdir.path("spool/inbox"), workdir.path("moved")).unwrap();
        daemon.drop_file("second.in", KEYS);
        daemon.archived("second.in");
        daemon.drop_file("x.in", CLUBS);
    });
}

#[test]
fn whole_folders_are_moved_in_or_made_and_filled_at_once() {
    // With no timed scan, only events can bring these to notice.
    let workdir = configured("watch.rescan = '1h'");
    let daemon = Daemon::start(&workdir);
    workdir.write("set/deep/x.in", CLUBS);
    fs::rename(workdir.path("set"), workdir.path("spool/inbox/set.in")).unwrap();
    (0..20).for_each(|i| daemon.drop_file(format!("{i}/a/b/c/x.in"), CLUBS));
    assert_eq!(daemon.answer("set.in/deep/x.out"), CLUBS_ANSWER);
    (0..20).for_each(|i| assert_eq!(daemon.answer(format!("{i}/a/b/c/x.out")), CLUBS_ANSWER));
}

#[test]
fn more_at_once_than_the_event_queue_holds() {
    let workdir = configured("watch.rescan = '1h'");
    let daemon = Daemon::start(&workdir);
    daemon.signal(Signal::STOP);
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    // A stopped daemon hears nothing, and each rename is two events.
    let (here, there) = (workdir.write("spool/inbox/a", ""), workdir.path("spool/inbox/b"));
    for _ in 0..limit.trim().parse::<usize>().unwrap() / 4 + 1 {
        fs::rename(&here, &there).and_then(|()| fs::rename(&there, &here)).unwrap();
    }
    (0..2000).for_each(|i| daemon.drop_file(format!("{i}.in"), CLUBS));
    daemon.signal(Signal::CONT);
    daemon.wait_until("all are archived", || workdir.files("spool/archive").len() == 2000);
    assert_eq!(versions(&workdir, "spool/outbox", ""), [CLUBS_ANSWER; 2000]);
}

#[test]
fn polling_needs_no_events() {
    let workdir = configured("watch.mode = 'poll'");
    let mut daemon = Daemon::start(&workdir);
    daemon.wait_for_log("polling");
    daemon.drop_file("x.in", CLUBS);
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
fn what_is_no_input_is_left_alone() {
    let workdir = configured("watch.rescan = '10ms'");
    let mut daemon = Daemon::start(&workdir);
    for name in ["._x.in", ".hidden/x.in", "x.in.txt", "notes.txt"] {
        daemon.drop_file(name, CLUBS);
    }
    symlink(workdir.write("elsewhere/x.in", CLUBS), workdir.path("spool/inbox/link.in")).unwrap();
    symlink(workdir.path("elsewhere"), workdir.path("spool/inbox/folder")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, workdir.path("spool/inbox/pipe.in"), 0o666.into())
        .unwrap();
    let before = workdir.files("spool/inbox");

    daemon.drop_file(OsStr::from_bytes(b"\xff\n\x1b.in"), CLUBS.trim_end());
    assert_eq!(daemon.answer(OsStr::from_bytes(b"\xff\n\x1b.out")), CLUBS_ANSWER);
    daemon.stop();
    assert_eq!(workdir.files("spool/inbox"), before);
    assert_eq!(workdir.files("spool/logs").len(), 1);
    assert_eq!(daemon.log().matches("x.in.txt is left alone").count(), 1);
    assert_contains(&daemon.log(), r"\xff\n\u{1b}.in: solved");
}

/// A workdir with the problem `slow`, which copies its input once the file `go` exists.
pub(super) fn with_slow_problem() -> Workdir {
    let workdir = configured("watch.settle = '20ms'\n[problems.slow]\ncommand = ['./slow']");
    workdir.script(
        "slow",
        r#"touch "$HERE/started"; until [ -e "$HERE/go" ]; do sleep 0.01; done; cat"#,
    );
    workdir
}

#[test]
fn a_name_is_dropped_again_while_it_is_being_solved() {
    for by_rename in [true, false] {
        let workdir = with_slow_problem();
        let mut daemon = Daemon::start(&workdir);
        daemon.move_in("slow.in", "old\n");
        daemon.wait_for_file("started");
        if by_rename {
            daemon.move_in("slow.in", "new\n");
        } else {
            daemon.drop_file("slow.in", "new\n");
        }
        workdir.write("go", "");
        assert_eq!(daemon.answer("slow.out"), "new\n");
        daemon.stop();
        assert_eq!(versions(&workdir, "spool/archive", ""), ["new\n"]);
    }
}

#[test]
fn a_name_is_dropped_again_while_it_is_being_committed() {
    let workdir = Workdir::new();
    let daemon = stopping_at(&workdir, "published");
    daemon.drop_file("x.in", KEYS);
    while_stopped(&daemon, || daemon.drop_file("x.in", CLUBS));
    daemon.wait_until("both are archived", || {
        workdir.files("spool/archive").len() == 2 && workdir.files("spool/inbox").is_empty()
    });
    assert_eq!(workdir.read("spool/outbox/x.out"), CLUBS_ANSWER);
    assert_eq!(versions(&workdir, "spool/archive", ""), [CLUBS, KEYS]);
}
