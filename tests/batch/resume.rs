//! Second runs, interrupted runs, and shards.

use rustix::process::Signal;

use super::common::daemon::Daemon;
use super::*;

#[test]
fn a_second_run_solves_only_what_changed_or_lacks_its_output() {
    let workdir =
        with_files(&[("t/1.in", CLUBS), ("t/2.in", CLUBS), ("t/3.in", CLUBS), ("t/4.in", CLUBS)]);
    let reused = |flags: &[&str], code| {
        let report = batch(&workdir, &[&["t"], flags].concat(), code);
        report["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|test| test["reused"] == true)
            .collect::<Vec<_>>()
    };
    assert_eq!(reused(&[], 0), [false; 4]);
    workdir.write("t/1.in", KEYS);
    fs::remove_file(workdir.path("solverd-out/t/2.out")).unwrap();
    workdir.write("solverd-out/t/3.out", "1 2 3 4\n");
    workdir.write("t/4.ans", "1 2 3 4\n");
    assert_eq!(reused(&[], 1), [false, false, false, true]);
    assert_eq!(reused(&[], 1), [true; 4]);
    assert_eq!(reused(&["--force"], 1), [false; 4]);
    assert_eq!(reused(&["--problem", "clubs"], 1), [false, true, true, true]);
    assert_eq!(outputs(&workdir), ["t/2.out", "t/3.out", "t/4.out"]);
}

#[test]
fn an_interrupted_run_carries_on() {
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let workdir = with_files(&[
            ("c.toml", "problems.p.command = ['./p']"),
            ("t/1", "1"),
            ("t/2", "2"),
            ("t/3", "3"),
        ]);
        workdir.script(
            "p",
            r#"read n; until [ $n = 1 ] || [ -e "$HERE/go" ]; do sleep 0.01; done; echo $n"#,
        );
        let args = ["t", "--config", "c.toml", "--problem", "p", "--workers", "1"];
        let mut run = Daemon::spawn(
            &workdir,
            workdir.command(&["batch"]).args(args).stdout(std::process::Stdio::null()),
        );
        run.wait_for_file("solverd-out/t/1.out");
        run.signal(signal);
        if signal == Signal::INT {
            run.wait_for_log("finishing the tests in hand");
        }
        workdir.write("go", "");
        assert_eq!(run.wait(), code);
        let report = batch(&workdir, &args, 0);
        assert_eq!(
            json!([report["tests"][0]["reused"], report["tests"][2]["reused"]]),
            json!([true, false])
        );
        assert_eq!(outputs(&workdir), ["t/1.out", "t/2.out", "t/3.out"]);
    }
}

#[test]
fn shards_merge_into_the_report_of_the_whole() {
    let workdir = with_files(&[("t/bad.in", BROKEN)]);
    (1..=30).for_each(|n| drop(workdir.write(format!("t/{n}.in"), free_clubs(n).0)));
    let whole = batch(&workdir, &["t", "--out", "whole"], 1);
    let shard = |part: &str| workdir.run(&["batch", "t", "--shard", part]).stdout;
    // The split is by name, and never changes.
    assert!(shard("1/3").starts_with("shard 1/3: 11 tests"), "{}", shard("1/3"));
    shard("3/3");
    workdir.run(&["merge"]).fails(2, "shard 2/3 is missing");
    shard("2/3");
    let merged: Value = serde_json::from_str(workdir.run(&["merge", "--json"]).exits(1)).unwrap();
    assert_eq!(verdicts(&merged), verdicts(&whole));
    assert_eq!(merged["problems"], whole["problems"]);
    assert_eq!(outputs(&workdir).len(), 30);
    workdir.run(&["batch", "t", "--shard", "4/3"]).fails(2, "K/N");
}

#[test]
fn shards_from_before_and_after_an_edit_do_not_merge() {
    for (file, edited) in [("t/1.ans", "2 1\n"), ("t/1.in", "2 0\n0\n")] {
        let workdir = with_files(&[("t/1.in", "2\n0\n0\n"), ("t/1.ans", "1 2\n")]);
        workdir.run(&["batch", "t", "--shard", "1/2"]).exits(0);
        workdir.write(file, edited);
        workdir.run(&["batch", "t", "--shard", "2/2"]);
        workdir.run(&["merge"]).fails(2, "shards of different sets");
    }
}

#[test]
fn an_answer_is_recorded_under_the_program_that_gave_it() {
    let workdir =
        with_files(&[("c.toml", "problems.p.command = ['./p']"), ("t/1", "1"), ("t/2", "2")]);
    workdir.script("next", "echo new");
    workdir.script("p", r#"echo old; mv "$HERE/next" "$HERE/p""#);
    let args = ["t", "--config", "c.toml", "--problem", "p", "--workers", "1"];
    assert_contains(&batch(&workdir, &args, 0)["warnings"].to_string(), "changed during the run");
    assert_eq!(workdir.read("solverd-out/t/1.out"), "old\n");
    assert_eq!(batch(&workdir, &args, 0)["summary"]["reused"], 1);
    assert_eq!(workdir.read("solverd-out/t/1.out"), "new\n");
}
