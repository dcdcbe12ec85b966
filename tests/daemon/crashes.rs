//! kill -9, at each step of a commit and at random.

use std::process::Stdio;

use super::*;

/// Runs a daemon up to the fail point `step`, and kills it there.
pub(super) fn kill_at(workdir: &Workdir, step: &str) {
    let mut command = workdir.command(&["watch", "--workers", "1"]);
    command.env("FAILPOINTS", format!("{step}=pause")).env("RUST_LOG", "solverd=trace");
    Daemon::spawn(workdir, &mut command).wait_for_log(&format!("reached {step}"));
}

pub(super) const STEPS: [&str; 7] =
    ["staged", "data-synced", "claimed", "logged", "published", "name-synced", "retired"];

/// A workdir in which `x.in` has been solved once and refused once, and is dropped a third time.
fn with_history(first: &str, second: &str, third: &str) -> Workdir {
    let workdir = hasty();
    for text in [first, second] {
        workdir.write("spool/inbox/a/x.in", text);
        once(&workdir);
    }
    workdir.write("spool/inbox/a/x.in", third);
    workdir
}

#[test]
fn an_answer_survives_a_kill_at_each_step() {
    for step in STEPS.into_iter().chain(["set-aside"]) {
        let workdir = with_history("bad\n", KEYS, CLUBS);
        kill_at(&workdir, step);
        assert!(
            ["2\n1\n", CLUBS_ANSWER].contains(&&*workdir.read("spool/outbox/a/x.out")),
            "{step}"
        );
        once(&workdir).exits(0);
        assert_eq!(versions(&workdir, "spool/outbox", ""), [CLUBS_ANSWER], "{step}");
        assert_eq!(versions(&workdir, "spool/archive", ""), [CLUBS, KEYS], "{step}");
        assert_eq!(workdir.files("spool/inbox"), NOTHING);
        assert_nothing_hidden(&workdir);
    }
}

#[test]
fn a_refusal_survives_a_kill_at_each_step() {
    for step in STEPS.into_iter().chain(["answer-withdrawn"]) {
        let workdir = with_history("bad\n", KEYS, "worse\n");
        kill_at(&workdir, step);
        once(&workdir).exits(i32::from(step != "retired"));
        assert_eq!(
            versions(&workdir, "spool/quarantine", "a/x.in"),
            ["worse\n", "bad\n"],
            "{step}"
        );
        let reasons = versions(&workdir, "spool/quarantine", "a/x.err");
        assert!(reasons.len() == 2 && reasons[0].contains("worse"), "{step}: {reasons:?}");
        assert_eq!([workdir.files("spool/inbox"), workdir.files("spool/outbox")], [NOTHING; 2]);
        assert_nothing_hidden(&workdir);
    }
}

#[test]
fn a_claimed_file_is_finished_before_a_newer_drop() {
    for name in ["x".to_owned(), "x".repeat(250)] {
        let workdir = Workdir::new();
        workdir.write(format!("spool/inbox/{name}.in"), KEYS);
        kill_at(&workdir, "claimed");
        assert_contains(
            workdir.run(&["status"]).exits(0),
            &format!("  {name}.in: the daemon is not running"),
        );
        workdir.write(format!("spool/inbox/{name}.in"), CLUBS);
        once(&workdir).fails(0, "2 solved");
        assert_eq!(versions(&workdir, "spool/outbox", ""), [CLUBS_ANSWER]);
        assert_eq!(workdir.read(format!("spool/archive/{name}.in")), CLUBS);
        assert_eq!(workdir.files("spool/archive").len(), 2);
        assert_nothing_hidden(&workdir);
    }
}

#[test]
fn hundreds_of_kills_under_load_lose_nothing() {
    let (workdir, mut dropped) = (hasty(), 0);
    let size = |i: usize| 1 + i * 37 % 500;
    let is_bad = |i: usize| i.is_multiple_of(25);
    let text = |i: usize| if is_bad(i) { BROKEN.to_owned() } else { free_clubs(size(i)).0 };
    for kill in 0..300 {
        for _ in 0..10 {
            workdir.write(format!("spool/inbox/{}/{dropped}.in", dropped % 3), text(dropped));
            dropped += 1;
        }
        let mut command = workdir.command(&["watch", "--workers", "3"]);
        let mut daemon = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines =
            std::io::BufRead::lines(std::io::BufReader::new(daemon.stderr.take().unwrap()));
        assert!(lines.any(|line| line.unwrap().contains("ready, with")));
        // This chooses the instant of the kill; nothing depends on it.
        std::thread::sleep(std::time::Duration::from_micros(kill * 997 % 12_000));
        daemon.kill().and_then(|()| daemon.wait()).unwrap();
        // On a busy machine one file could be in hand at five kills in a row, and rightly be blamed.
        if kill % 4 == 3 {
            once(&workdir);
        }
    }

    assert!(!versions(&workdir, "spool/quarantine", "").concat().contains("died"));
    for i in 0..dropped {
        let read =
            |folder, extension| workdir.read(format!("spool/{folder}/{}/{i}.{extension}", i % 3));
        if is_bad(i) {
            assert_eq!(read("quarantine", "in"), BROKEN);
            assert_contains(&read("quarantine", "err"), "needs club 9");
        } else {
            assert_eq!((read("archive", "in"), read("outbox", "out")), free_clubs(size(i)));
        }
    }
    let counts = ["inbox", "outbox", "archive", "quarantine"]
        .map(|folder| workdir.files(format!("spool/{folder}")).len());
    assert_eq!(counts, [0, 2880, 2880, 2 * 120]);
}

#[test]
fn only_the_file_that_kills_the_daemon_is_quarantined() {
    let workdir = configured("watch.settle = '1ms'\n[problems.p]\ncommand = ['./p']");
    // The killer waits for its first bystander, who in turn waits to be killed.
    let kill = r#"until [ -e "$HERE/seen" ]; do sleep 0.01; done
        kill -9 $(cat "$HERE/spool/state/lock"); sleep 60"#;
    let stand_by = r#"[ -e "$HERE/seen" ] || { touch "$HERE/seen"; sleep 60; }; echo fine"#;
    workdir.script("p", &format!("if grep -q killer; then {kill}; else {stand_by}; fi"));
    workdir.write("spool/inbox/p/killer.in", "killer\n");
    workdir.write("spool/inbox/p/bystander.in", "bystander\n");
    let run = || workdir.run(&["watch", "--once", "--workers", "2"]).code;
    assert_eq!([(); 7].map(|()| run()), [-1, -1, -1, -1, -1, -1, 1]);
    assert_contains(&workdir.read("spool/quarantine/p/killer.err"), "died 5 times");
    assert_eq!(workdir.read("spool/outbox/p/bystander.out"), "fine\n");
}

#[test]
#[ignore = "needs strace"]
fn data_is_synced_before_its_name_and_the_name_before_the_input_retires() {
    for files in [1, 200] {
        let workdir = Workdir::new();
        (0..files).for_each(|i| drop(workdir.write(format!("spool/inbox/{i}.in"), CLUBS)));
        let calls = "trace=write,fsync,fdatasync,syncfs,renameat,renameat2";
        finish(
            workdir
                .program("strace")
                .args(["-fy", "-o", "trace", "-e", calls, BINARY, "watch", "--once"]),
            b"",
        )
        .exits(0);
        let trace = workdir.read("trace");
        let lines: Vec<_> = trace.lines().collect();
        let find = |parts: &[&str]| {
            lines.iter().position(|line| parts.iter().all(|part| line.contains(part))).unwrap()
        };
        for i in 0..files {
            let named = find(&["renameat(", &format!("\"{i}.out\"")]);
            let (thread, temporary) =
                (lines[named].split(' ').next().unwrap(), lines[named].split('"').nth(1).unwrap());
            let (written, retired) =
                (find(&["write(", temporary]), find(&["archive>", &format!(", \"{i}.in\"")]));
            // The thread that renames is the one that synced, so that call has returned.
            let has = |lines: &[&str], call: &str, what: &str| {
                lines.iter().any(|line| {
                    line.starts_with(thread) && line.contains(call) && line.contains(what)
                })
            };
            let before = &lines[written..named];
            assert!(
                has(before, "fdatasync(", temporary) || has(before, "syncfs(", "outbox>"),
                "{trace}"
            );
            assert!(
                lines[retired].starts_with(thread)
                    && has(&lines[named..retired], " fsync(", "outbox>"),
                "{trace}"
            );
        }
    }
}
