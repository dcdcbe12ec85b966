//! Time, memory and output: how they are measured, and the verdict at each limit.

use rustix::process::{Pid, Signal, kill_process};

use super::attempts::LAYERS;
use super::*;

/// The test records of `limits.c` on `inputs`, with these flags and fail points.
fn run(inputs: &[&str], flags: &str, fail_points: &str) -> Value {
    let workdir = with_sum(&[("limits.c", include_str!("limits.c"))]);
    for (number, input) in inputs.iter().enumerate() {
        workdir.write(format!("set/{number}.in"), input);
        workdir.write(format!("set/{number}.ans"), "ok");
    }
    let mut command = command(&workdir, &format!("limits.c --tests set {flags}"));
    let ran = finish(command.env("FAILPOINTS", fail_points), b"");
    let judgement: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    judgement["solutions"][0]["tests"].clone()
}

#[track_caller]
fn assert_within_a_tenth(measured: &Value, known: f64) {
    let ratio = measured.as_f64().unwrap() / known;
    assert!((0.9..=1.1).contains(&ratio), "{measured} against {known}");
}

#[test]
fn known_amounts_are_measured_within_a_tenth() {
    for fail_points in [LAYERS[0], LAYERS[3]] {
        let inputs =
            ["spin 300", "spin-in-two-threads 200", "hold 100", "hold-in-three-children 40"];
        let tests = run(&inputs, "--time 20s", fail_points);
        assert_eq!(each(&tests, "verdict"), ["AC"; 4]);
        assert_within_a_tenth(&tests[0]["cpu_seconds"], 0.3);
        assert_within_a_tenth(&tests[1]["cpu_seconds"], 0.4);
        assert_within_a_tenth(&tests[2]["peak_memory_bytes"], f64::from(100 << 20));
        assert_within_a_tenth(&tests[3]["peak_memory_bytes"], f64::from(120 << 20));
    }
}

#[test]
fn the_peak_of_a_small_program_is_its_own() {
    let peak = run(&["sleep 0"], "", "")[0]["peak_memory_bytes"].as_u64().unwrap();
    assert!((100 << 10..3 << 20).contains(&peak), "{peak}");
}

#[test]
fn cpu_time_counts_threads_and_children_and_not_a_short_sleep() {
    let inputs = [
        "spin 50",
        "sleep 600",
        "spin 5000",
        "spin-in-two-threads 250",
        "spin-in-ignored-children 6",
        "sleep 60000",
    ];
    let tests = run(&inputs, "--time 300ms", "");
    assert_eq!(each(&tests, "verdict"), ["AC", "AC", "TLE", "TLE", "TLE", "TLE"]);
    assert_eq!(tests[2]["reason"], "it went over the CPU time limit of 300ms");
    assert_contains(&tests[5].to_string(), "idle");
}

#[test]
fn memory_is_limited_for_all_processes_and_recursion_may_use_it() {
    let inputs = [
        "hold 50",
        "recurse 50",
        "hold 80",
        "hold-in-three-children 30",
        "recurse 100",
        "hold 100000000",
    ];
    let tests = run(&inputs, "--memory 64MiB --time 20s", "");
    assert_eq!(each(&tests, "verdict"), ["AC", "AC", "MLE", "MLE", "MLE", "MLE"]);
}

#[test]
fn memory_that_is_lent_to_a_child_or_never_touched_counts_for_nothing() {
    for fail_points in [LAYERS[0], LAYERS[3]] {
        let inputs = ["hold-and-vfork 40", "ask-for-huge-pages 100", "hold-and-vfork 70"];
        let tests = run(&inputs, "--memory 64MiB --time 20s", fail_points);
        assert_eq!(each(&tests, "verdict"), ["AC", "AC", "MLE"], "{fail_points}");
        assert_within_a_tenth(&tests[0]["peak_memory_bytes"], f64::from(41 << 20));
    }
}

#[test]
fn memory_that_the_kernel_holds_for_a_program_counts() {
    let small = ["make-page-tables 8", "fill-sockets 4", "fill-shared-files 8"];
    let large = ["make-page-tables 64", "fill-sockets 200", "fill-shared-files 64"];
    let tests = run(&[small, large].concat(), "--memory 32MiB --time 20s", "");
    assert_eq!(each(&tests, "verdict"), ["AC", "AC", "AC", "MLE", "MLE", "MLE"]);
}

#[test]
#[ignore = "needs the sanitizers' libraries"]
fn a_build_with_sanitizers_gets_the_verdict_of_a_plain_one() {
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            int *leaked = malloc(8);
            scanf("%d %d", leaked, leaked + 1);
            printf("%d", leaked[0] + leaked[leaked[0] == 3 ? 2 : 1]);
        }"#;
    let config = "languages.c.compile = \
                  ['cc', '-fsanitize=address,undefined', '-o', '{program}', '{source}']";
    let workdir = with_sum(&[("a.c", source), ("c.toml", config)]);
    for fail_points in LAYERS {
        let mut command = command(&workdir, "a.c --tests sum --config c.toml --time 20s --force");
        let judgement = judgement(command.env("FAILPOINTS", fail_points), 1);
        let tests = &judgement["solutions"][0]["tests"];
        assert_eq!(each(tests, "verdict"), ["AC", "AC", "RTE"], "{fail_points}: {tests:#}");
    }
}

#[test]
fn output_is_limited_in_a_stream_and_in_a_file() {
    assert_eq!(each(&run(&["print 63", "print 65"], "--time 20s", ""), "verdict"), ["AC", "OLE"]);
    let config = "[problems.sum]\ntests = 'sum'\noutput = '1 KiB'";
    let workdir = with_sum(&[("sum.sh", "#!/bin/sh\nseq 1000 >output.txt"), ("c.toml", config)]);
    assert_eq!(verdicts(&judge(&workdir, "sum.sh --config c.toml", 1)), ["sum.sh OLE"]);
}

/// A solution that counts its runs, and uses the CPU time that the test has written for each.
const TIMED: &str = r#"
#include <stdio.h>
#include <time.h>
int main(void) {
    FILE *runs = fopen(HERE "/runs", "a+");
    fputc('.', runs);
    fflush(runs);
    long milliseconds = ftell(runs) == 1 ? 3001 : 0;
    while (clock() < milliseconds * 1000) continue;
    puts("3");
}"#;

#[test]
fn a_close_call_is_run_again() {
    let workdir = with_sum(&[("off.toml", "judge.sandbox = 'off'")]);
    workdir.write("a.c", format!("#define HERE {:?}\n{TIMED}", workdir.path("")));
    judge(&workdir, "a.c --tests sum/1.in --time 3s --config off.toml", 0);
    assert_eq!(workdir.read("runs"), "..");
}

#[test]
fn a_pause_of_everything_is_no_time_of_the_solution() {
    let workdir = with_sum(&[("off.toml", "judge.sandbox = 'off'")]);
    workdir.script(
        "a.sh",
        r#"echo $PPID >"$HERE/id"; mv "$HERE/id" "$HERE/started"; read word <"$HERE/go"; echo 3"#,
    );
    rustix::fs::mkfifoat(rustix::fs::CWD, workdir.path("go"), 0o600.into()).unwrap();
    let mut command = command(&workdir, "a.sh --tests sum/1.in --time 500ms --config off.toml");
    let mut judge =
        common::daemon::Daemon::spawn(&workdir, command.stdout(std::process::Stdio::null()));
    let supervisor = Pid::from_raw(judge.wait_for_file("started").trim().parse().unwrap()).unwrap();
    kill_process(supervisor, Signal::STOP).unwrap();
    // The pause is what is being tested: it is longer than the 3 s that the solution may be idle.
    std::thread::sleep(std::time::Duration::from_secs(4));
    kill_process(supervisor, Signal::CONT).unwrap();
    fs::write(workdir.path("go"), "go\n").unwrap();
    assert_eq!(judge.wait(), Some(0), "{}", workdir.read("solverd-judged/judge.json"));
}
