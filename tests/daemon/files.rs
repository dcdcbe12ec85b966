//! One file's way, and what happens when its name is used again.

use super::*;

#[test]
fn a_good_file_is_answered_and_a_bad_one_is_quarantined() {
    let workdir = hasty();
    let mut daemon = Daemon::start(&workdir);
    daemon.drop_file("a/clubs-bad.in", BROKEN);
    daemon.drop_file("a/x.in", CLUBS);
    let reason = daemon.quarantined("a/clubs-bad.in");
    assert_eq!(daemon.archived("a/x.in"), CLUBS);
    daemon.stop();

    assert_eq!(workdir.read("spool/outbox/a/x.out"), CLUBS_ANSWER);
    assert_eq!(workdir.files("spool/outbox"), ["a/x.out"]);
    assert_eq!(workdir.files("spool/inbox"), NOTHING);
    assert_eq!(workdir.read("spool/quarantine/a/clubs-bad.in"), BROKEN);
    let solved = finish(
        workdir.command(&["solve", "a/clubs-bad.in"]).current_dir(workdir.path("spool/quarantine")),
        b"",
    );
    assert_eq!(reason, solved.stderr);
    assert_contains(&workdir.read("spool/logs/a/clubs-bad.log"), &reason);
    let hash = blake3::hash(CLUBS.as_bytes()).to_string();
    for part in ["time:", "12 bytes", &hash, "clubs, chosen by the content", "prove", "solved"] {
        assert_contains(&workdir.read("spool/logs/a/x.log"), part);
    }
    for part in ["spool/inbox\n", "a/x.in: solved as clubs", "a/clubs-bad.in: quarantined"] {
        assert_contains(&daemon.log(), part);
    }
}

#[test]
fn the_binary_carries_every_example() {
    let workdir = Workdir::new();
    let ran = workdir.run(&["watch", "--examples", "--once", "--root", "here", "--workers", "3"]);
    ran.fails(0, "6 solved, 0 quarantined");
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("inbox-example");
    assert_eq!(workdir.files("here/archive"), workdir.files(examples));
    let logs = versions(&workdir, "here/logs", "").concat();
    for part in [
        "keys,",
        "bincoin,",
        "clubs,",
        "header",
        "file name",
        "folder name",
        "first line",
        "content",
    ] {
        assert_contains(&logs, part);
    }
}

#[test]
fn the_newest_drop_wins_and_no_earlier_one_is_lost() {
    let workdir = hasty();
    let drop = |name: &str, text: &str, code| {
        workdir.write(format!("spool/inbox/{name}"), text);
        once(&workdir).exits(code);
    };
    drop("x.in", KEYS, 0);
    drop("x.in", CLUBS, 0);
    assert_eq!(workdir.read("spool/outbox/x.out"), CLUBS_ANSWER);
    assert_eq!(versions(&workdir, "spool/archive", "x.in"), [CLUBS, KEYS]);

    drop("x.IN", "first\n", 1);
    assert_eq!(workdir.files("spool/outbox"), NOTHING);
    drop("x.in", "second\n", 1);
    let quarantine = workdir.files("spool/quarantine");
    let suffix = quarantine[0].strip_prefix("x.IN").unwrap();
    assert!(jiff::civil::DateTime::strptime(".%Y%m%dT%H%M%S%.6fZ", suffix).is_ok(), "{suffix}");
    assert_eq!(quarantine[1..], ["x.err", &format!("x.err{suffix}"), "x.in"]);
    assert_contains(&workdir.read("spool/quarantine/x.err"), "second");
    assert_eq!(workdir.read("spool/logs/x.log").matches("result:").count(), 4);
}

#[test]
fn of_two_spellings_in_the_inbox_the_later_wins() {
    for (first, second) in [("x.in", "x.IN"), ("x.IN", "x.in")] {
        let workdir = Workdir::new();
        let changed = |path| fs::metadata(path).unwrap().modified().unwrap();
        let earlier = changed(workdir.write(format!("spool/inbox/{first}"), KEYS));
        wait_until("the clock moves", || {
            changed(workdir.write(format!("spool/inbox/{second}"), CLUBS)) > earlier
        });
        once(&workdir).exits(0);
        assert_eq!(workdir.read("spool/outbox/x.out"), CLUBS_ANSWER);
        assert_eq!(workdir.files("spool/archive"), ["x.IN", "x.in"]);
    }
}

#[test]
fn what_is_in_the_way_is_set_aside_and_no_link_is_followed() {
    let workdir = Workdir::new();
    for path in
        ["outbox/x.out/mine", "archive/x.in/mine", "logs/x.log/mine", "outbox/a", "secret/y.log"]
    {
        workdir.write(format!("spool/{path}"), "mine");
    }
    std::os::unix::fs::symlink("../secret", workdir.path("spool/logs/a")).unwrap();
    workdir.write("spool/inbox/x.in", CLUBS);
    workdir.write("spool/inbox/a/y.in", CLUBS);
    once(&workdir).exits(0);
    assert_eq!(
        versions(&workdir, "spool/outbox", ""),
        ["mine", CLUBS_ANSWER, CLUBS_ANSWER, "mine"]
    );
    assert_eq!(versions(&workdir, "spool/archive", "x.in"), [CLUBS, "mine"]);
    assert_eq!(workdir.read("spool/secret/y.log"), "mine");
}

#[test]
fn the_longest_names_are_answered_or_refused_once() {
    let workdir = hasty();
    let (fits, too_long) = ("ї".repeat(125) + "a", "ї".repeat(126));
    for _ in 0..2 {
        workdir.write(format!("spool/inbox/{fits}.in"), CLUBS);
        workdir.write(format!("spool/inbox/{too_long}.in"), KEYS);
        once(&workdir).fails(1, "1 solved, 1 quarantined");
    }
    assert_eq!(workdir.files("spool/outbox"), [format!("{fits}.out")]);
    assert_eq!(versions(&workdir, "spool/archive", ""), [CLUBS, CLUBS]);
    let quarantine = versions(&workdir, "spool/quarantine", "");
    assert_contains(&quarantine[0], "too long");
    assert_eq!(quarantine[2..], [KEYS, KEYS]);
    assert_eq!(fs::read_dir(workdir.path("spool/inbox")).unwrap().count(), 0);
}

#[test]
fn a_file_over_a_limit_is_quarantined() {
    let workdir = configured("watch.settle = '20ms'\n[limits]\ninput_size = '1 KiB'\ntime = '1ns'");
    fs::File::create(workdir.write("spool/inbox/huge.in", "")).unwrap().set_len(1 << 40).unwrap();
    workdir.write("spool/inbox/slow.in", KEYS);
    once(&workdir).exits(1);
    assert_contains(&workdir.read("spool/quarantine/huge.err"), "larger than the limit");
    assert_contains(&workdir.read("spool/quarantine/slow.err"), "time limit");
}

#[test]
fn a_panic_costs_one_file() {
    let workdir = Workdir::new();
    (0..3).for_each(|i| drop(workdir.write(format!("spool/inbox/{i}.in"), CLUBS)));
    let mut command = workdir.command(&["watch", "--once", "--workers", "1"]);
    finish(command.env("FAILPOINTS", "engine-solve=1*panic(oops)"), b"")
        .fails(1, "2 solved, 1 quarantined");
    assert_contains(&versions(&workdir, "spool/quarantine", "")[0], "the solver panicked: oops");
}

#[test]
fn large_files_take_turns_in_memory() {
    let workdir = configured("limits.in_flight = '1 MiB'\n[problems.big]\ncommand = ['./big']");
    workdir.script("big", r#"until [ -e "$HERE/go" ]; do sleep 0.01; done; echo done"#);
    let daemon = Daemon::start_with(&workdir, &mut workdir.command(&["watch", "--workers", "3"]));
    daemon.move_in("big-1.in", vec![b'1'; 2 << 20]);
    daemon.move_in("big-2.in", vec![b'2'; 2 << 20]);
    daemon.wait_until("one waits", || daemon.status().to_string().contains("have the memory"));
    daemon.drop_file("clubs.in", CLUBS);
    daemon.answer("clubs.out");
    workdir.write("go", "");
    assert_eq!([daemon.answer("big-1.out"), daemon.answer("big-2.out")], ["done\n"; 2]);
}

#[test]
fn folders_that_overlap_are_a_config_error() {
    once(&configured("[folders]\noutbox = 'inbox/out'"))
        .fails(2, "`folders.outbox` lies inside `folders.inbox`");
    once(&configured("[folders]\nlogs = 'x/../archive'")).fails(2, "config.toml:2");
}
