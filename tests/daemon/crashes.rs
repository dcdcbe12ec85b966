//! kill -9, at each step of a commit and at random.

use std::process::Stdio;

use super::*;

/// Runs a daemon up to the fail point `step`, and kills it there.
pub(super) fn kill_at(sandbox: &Sandbox, step: &str) {
    let mut command = sandbox.command(&["watch", "--workers", "1"]);
    command.env("FAILPOINTS", format!("{step}=pause")).env("RUST_LOG", "solverd=trace");
    Daemon::spawn(sandbox, &mut command).wait_for_log(&format!("reached {step}"));
}

pub(super) const STEPS: [&str; 7] =
    ["staged", "data-synced", "claimed", "logged", "published", "name-synced", "retired"];

/// A sandbox in which `x.in` has been solved once and refused once, and is dropped a third time.
fn with_history(first: &str, second: &str, third: &str) -> Sandbox {
    let sandbox = hasty();
    for text in [first, second] {
        sandbox.write("spool/inbox/a/x.in", text);
        once(&sandbox);
    }
    sandbox.write("spool/inbox/a/x.in", third);
    sandbox
}

#[test]
fn an_answer_survives_a_kill_at_each_step() {
    for step in STEPS.into_iter().chain(["set-aside"]) {
        let sandbox = with_history("bad\n", KEYS, CLUBS);
        kill_at(&sandbox, step);
        assert!(
            ["2\n1\n", CLUBS_ANSWER].contains(&&*sandbox.read("spool/outbox/a/x.out")),
            "{step}"
        );
        once(&sandbox).exits(0);
        assert_eq!(versions(&sandbox, "spool/outbox", ""), [CLUBS_ANSWER], "{step}");
        assert_eq!(versions(&sandbox, "spool/archive", ""), [CLUBS, KEYS], "{step}");
        assert_eq!(sandbox.files("spool/inbox"), NOTHING);
        assert_nothing_hidden(&sandbox);
    }
}

#[test]
fn a_refusal_survives_a_kill_at_each_step() {
    for step in STEPS.into_iter().chain(["answer-withdrawn"]) {
        let sandbox = with_history("bad\n", KEYS, "worse\n");
        kill_at(&sandbox, step);
        once(&sandbox).exits(i32::from(step != "retired"));
        assert_eq!(
            versions(&sandbox, "spool/quarantine", "a/x.in"),
            ["worse\n", "bad\n"],
            "{step}"
        );
        let reasons = versions(&sandbox, "spool/quarantine", "a/x.err");
        assert!(reasons.len() == 2 && reasons[0].contains("worse"), "{step}: {reasons:?}");
        assert_eq!([sandbox.files("spool/inbox"), sandbox.files("spool/outbox")], [NOTHING; 2]);
        assert_nothing_hidden(&sandbox);
    }
}

#[test]
fn a_claimed_file_is_finished_before_a_newer_drop() {
    for name in ["x".to_owned(), "x".repeat(250)] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("spool/inbox/{name}.in"), KEYS);
        kill_at(&sandbox, "claimed");
        assert_contains(
            sandbox.run(&["status"]).exits(0),
            &format!("  {name}.in: the daemon is not running"),
        );
        sandbox.write(format!("spool/inbox/{name}.in"), CLUBS);
        once(&sandbox).fails(0, "2 solved");
        assert_eq!(versions(&sandbox, "spool/outbox", ""), [CLUBS_ANSWER]);
        assert_eq!(sandbox.read(format!("spool/archive/{name}.in")), CLUBS);
        assert_eq!(sandbox.files("spool/archive").len(), 2);
        assert_nothing_hidden(&sandbox);
    }
}

#[test]
fn hundreds_of_kills_under_load_lose_nothing() {
    let (sandbox, mut dropped) = (hasty(), 0);
    let size = |i: usize| 1 + i * 37 % 500;
    let is_bad = |i: usize| i.is_multiple_of(25);
    let text = |i: usize| if is_bad(i) { BROKEN.to_owned() } else { free_clubs(size(i)).0 };
    for kill in 0..300 {
        for _ in 0..10 {
            sandbox.write(format!("spool/inbox/{}/{dropped}.in", dropped % 3), text(dropped));
            dropped += 1;
        }
        let mut command = sandbox.command(&["watch", "--workers", "3"]);
        let mut daemon = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines =
            std::io::BufRead::lines(std::io::BufReader::new(daemon.stderr.take().unwrap()));
        assert!(lines.any(|line| line.unwrap().contains("ready, with")));
        // This chooses the instant of the kill; nothing depends on it.
        std::thread::sleep(std::time::Duration::from_micros(kill * 997 % 12_000));
        daemon.kill().and_then(|()| daemon.wait()).unwrap();
        // On a busy machine one file could be in hand at five kills in a row, and rightly be blamed.
        if kill % 4 == 3 {
            once(&sandbox);
        }
    }

    assert!(!versions(&sandbox, "spool/quarantine", "").concat().contains("died"));
    for i in 0..dropped {
        let read =
            |folder, extension| sandbox.read(format!("spool/{folder}/{}/{i}.{extension}", i % 3));
        if is_bad(i) {
            assert_eq!(read("quarantine", "in"), BROKEN);
            assert_contains(&read("quarantine", "err"), "needs club 9");
        } else {
            assert_eq!((read("archive", "in"), read("outbox", "out")), free_clubs(size(i)));
        }
    }
    let counts = ["inbox", "outbox", "archive", "quarantine"]
        .map(|it| sandbox.files(format!("spool/{it}")).len());
    assert_eq!(counts, [0, 2880, 2880, 2 * 120]);
}

#[test]
fn only_the_file_that_kills_the_daemon_is_quarantined() {
    let sandbox = configured("watch.settle = '1ms'\n[problems.p]\ncommand = ['./p']");
    // The killer waits for its first bystander, who in turn waits to be killed.
    let kill = r#"until [ -e "$HERE/seen" ]; do sleep 0.01; done
        kill -9 $(cat "$HERE/spool/state/lock"); sleep 60"#;
    let stand_by = r#"[ -e "$HERE/seen" ] || { touch "$HERE/seen"; sleep 60; }; echo fine"#;
    sandbox.script("p", &format!("if grep -q killer; then {kill}; else {stand_by}; fi"));
    sandbox.write("spool/inbox/p/killer.in", "killer\n");
    sandbox.write("spool/inbox/p/bystander.in", "bystander\n");
    let run = || sandbox.run(&["watch", "--once", "--workers", "2"]).code;
    assert_eq!([(); 7].map(|()| run()), [-1, -1, -1, -1, -1, -1, 1]);
    assert_contains(&sandbox.read("spool/quarantine/p/killer.err"), "died 5 times");
    assert_eq!(sandbox.read("spool/outbox/p/bystander.out"), "fine\n");
}

#[test]
#[ignore = "needs strace"]
fn data_is_synced_before_its_name_and_the_name_before_the_input_retires() {
    for files in [1, 200] {
        let sandbox = Sandbox::new();
        (0..files).for_each(|i| drop(sandbox.write(format!("spool/inbox/{i}.in"), CLUBS)));
        let calls = "trace=write,fsync,fdatasync,syncfs,renameat,renameat2";
        finish(
            sandbox
                .program("strace")
                .args(["-fy", "-o", "trace", "-e", calls, BINARY, "watch", "--once"]),
            b"",
        )
        .exits(0);
        let trace = sandbox.read("trace");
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
