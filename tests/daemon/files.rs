//! One file's way, and what happens when its name is used again.

use super::*;

#[test]
fn a_good_file_is_answered_and_a_bad_one_is_quarantined() {
    let sandbox = hasty();
    let mut daemon = Daemon::start(&sandbox);
    daemon.drop_file("a/clubs-bad.in", BROKEN);
    daemon.drop_file("a/x.in", CLUBS);
    let reason = daemon.quarantined("a/clubs-bad.in");
    assert_eq!(daemon.archived("a/x.in"), CLUBS);
    daemon.stop();

    assert_eq!(sandbox.read("spool/outbox/a/x.out"), CLUBS_ANSWER);
    assert_eq!(sandbox.files("spool/outbox"), ["a/x.out"]);
    assert_eq!(sandbox.files("spool/inbox"), NOTHING);
    assert_eq!(sandbox.read("spool/quarantine/a/clubs-bad.in"), BROKEN);
    let solved = finish(
        sandbox.command(&["solve", "a/clubs-bad.in"]).current_dir(sandbox.path("spool/quarantine")),
        b"",
    );
    assert_eq!(reason, solved.stderr);
    assert_contains(&sandbox.read("spool/logs/a/clubs-bad.log"), &reason);
    let hash = blake3::hash(CLUBS.as_bytes()).to_string();
    for part in ["time:", "12 bytes", &hash, "clubs, chosen by the content", "prove", "solved"] {
        assert_contains(&sandbox.read("spool/logs/a/x.log"), part);
    }
    for part in ["spool/inbox\n", "a/x.in: solved as clubs", "a/clubs-bad.in: quarantined"] {
        assert_contains(&daemon.log(), part);
    }
}

#[test]
fn the_binary_carries_every_example() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["watch", "--examples", "--once", "--root", "here", "--workers", "3"]);
    ran.fails(0, "6 solved, 0 quarantined");
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("inbox-example");
    assert_eq!(sandbox.files("here/archive"), sandbox.files(examples));
    let logs = versions(&sandbox, "here/logs", "").concat();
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
    let sandbox = hasty();
    let drop = |name: &str, text: &str, code| {
        sandbox.write(format!("spool/inbox/{name}"), text);
        once(&sandbox).exits(code);
    };
    drop("x.in", KEYS, 0);
    drop("x.in", CLUBS, 0);
    assert_eq!(sandbox.read("spool/outbox/x.out"), CLUBS_ANSWER);
    assert_eq!(versions(&sandbox, "spool/archive", "x.in"), [CLUBS, KEYS]);

    drop("x.IN", "first\n", 1);
    assert_eq!(sandbox.files("spool/outbox"), NOTHING);
    drop("x.in", "second\n", 1);
    let quarantine = sandbox.files("spool/quarantine");
    let suffix = quarantine[0].strip_prefix("x.IN").unwrap();
    assert!(jiff::civil::DateTime::strptime(".%Y%m%dT%H%M%S%.6fZ", suffix).is_ok(), "{suffix}");
    assert_eq!(quarantine[1..], ["x.err", &format!("x.err{suffix}"), "x.in"]);
    assert_contains(&sandbox.read("spool/quarantine/x.err"), "second");
    assert_eq!(sandbox.read("spool/logs/x.log").matches("result:").count(), 4);
}

#[test]
fn of_two_spellings_in_the_inbox_the_later_wins() {
    for (first, second) in [("x.in", "x.IN"), ("x.IN", "x.in")] {
        let sandbox = Sandbox::new();
        let changed = |path| fs::metadata(path).unwrap().modified().unwrap();
        let earlier = changed(sandbox.write(format!("spool/inbox/{first}"), KEYS));
        wait_until("the clock moves", || {
            changed(sandbox.write(format!("spool/inbox/{second}"), CLUBS)) > earlier
        });
        once(&sandbox).exits(0);
        assert_eq!(sandbox.read("spool/outbox/x.out"), CLUBS_ANSWER);
        assert_eq!(sandbox.files("spool/archive"), ["x.IN", "x.in"]);
    }
}

#[test]
fn what_is_in_the_way_is_set_aside_and_no_link_is_followed() {
    let sandbox = Sandbox::new();
    for path in
        ["outbox/x.out/mine", "archive/x.in/mine", "logs/x.log/mine", "outbox/a", "secret/y.log"]
    {
        sandbox.write(format!("spool/{path}"), "mine");
    }
    std::os::unix::fs::symlink("../secret", sandbox.path("spool/logs/a")).unwrap();
    sandbox.write("spool/inbox/x.in", CLUBS);
    sandbox.write("spool/inbox/a/y.in", CLUBS);
    once(&sandbox).exits(0);
    assert_eq!(
        versions(&sandbox, "spool/outbox", ""),
        ["mine", CLUBS_ANSWER, CLUBS_ANSWER, "mine"]
    );
    assert_eq!(versions(&sandbox, "spool/archive", "x.in"), [CLUBS, "mine"]);
    assert_eq!(sandbox.read("spool/secret/y.log"), "mine");
}

#[test]
fn the_longest_names_are_answered_or_refused_once() {
    let sandbox = hasty();
    let (fits, too_long) = ("ї".repeat(125) + "a", "ї".repeat(126));
    for _ in 0..2 {
        sandbox.write(format!("spool/inbox/{fits}.in"), CLUBS);
        sandbox.write(format!("spool/inbox/{too_long}.in"), KEYS);
        once(&sandbox).fails(1, "1 solved, 1 quarantined");
    }
    assert_eq!(sandbox.files("spool/outbox"), [format!("{fits}.out")]);
    assert_eq!(versions(&sandbox, "spool/archive", ""), [CLUBS, CLUBS]);
    let quarantine = versions(&sandbox, "spool/quarantine", "");
    assert_contains(&quarantine[0], "too long");
    assert_eq!(quarantine[2..], [KEYS, KEYS]);
    assert_eq!(fs::read_dir(sandbox.path("spool/inbox")).unwrap().count(), 0);
}

#[test]
fn a_file_over_a_limit_is_quarantined() {
    let sandbox = configured("watch.settle = '20ms'\n[limits]\ninput_size = '1 KiB'\ntime = '1ns'");
    fs::File::create(sandbox.write("spool/inbox/huge.in", "")).unwrap().set_len(1 << 40).unwrap();
    sandbox.write("spool/inbox/slow.in", KEYS);
    once(&sandbox).exits(1);
    assert_contains(&sandbox.read("spool/quarantine/huge.err"), "larger than the limit");
    assert_contains(&sandbox.read("spool/quarantine/slow.err"), "time limit");
}

#[test]
fn a_panic_costs_one_file() {
    let sandbox = Sandbox::new();
    (0..3).for_each(|i| drop(sandbox.write(format!("spool/inbox/{i}.in"), CLUBS)));
    let mut command = sandbox.command(&["watch", "--once", "--workers", "1"]);
    finish(command.env("FAILPOINTS", "engine-solve=1*panic(oops)"), b"")
        .fails(1, "2 solved, 1 quarantined");
    assert_contains(&versions(&sandbox, "spool/quarantine", "")[0], "the solver panicked: oops");
}

#[test]
fn large_files_take_turns_in_memory() {
    let sandbox = configured("limits.in_flight = '1 MiB'\n[problems.big]\ncommand = ['./big']");
    sandbox.script("big", r#"until [ -e "$HERE/go" ]; do sleep 0.01; done; echo done"#);
    let daemon = Daemon::start_with(&sandbox, &mut sandbox.command(&["watch", "--workers", "3"]));
    daemon.move_in("big-1.in", vec![b'1'; 2 << 20]);
    daemon.move_in("big-2.in", vec![b'2'; 2 << 20]);
    daemon.wait_until("one waits", || daemon.status().to_string().contains("have the memory"));
    daemon.drop_file("small.in", CLUBS);
    daemon.answer("small.out");
    sandbox.write("go", "");
    assert_eq!([daemon.answer("big-1.out"), daemon.answer("big-2.out")], ["done\n"; 2]);
}

#[test]
fn folders_that_overlap_are_a_config_error() {
    once(&configured("[folders]\noutbox = 'inbox/out'"))
        .fails(2, "`folders.outbox` lies inside `folders.inbox`");
    once(&configured("[folders]\nlogs = 'x/../archive'")).fails(2, "config.toml:2");
}
