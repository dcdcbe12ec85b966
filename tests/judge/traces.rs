//! A solution's folder and its rules serve it for several tests. No run may see the one before it.

use super::attempts::LAYERS;
use super::*;

const TRACES: [&str; 9] = ["file", "name", "twin", "link", "bytes", "tail", "mode", "time", "lock"];

/// Runs `source` on these inputs and answers, in order, and returns the test records.
fn in_order(source: &str, tests: &[(String, &str)], fail_points: &str) -> Value {
    let workdir = with_sum(&[("a.c", source)]);
    for (number, (input, answer)) in tests.iter().enumerate() {
        // Equal tests would run only once. Equal lengths give the input no other cause to shrink.
        workdir.write(format!("set/{number}.in"), format!("{input:30} {number:3}\n"));
        workdir.write(format!("set/{number}.ans"), answer);
    }
    let mut command = command(&workdir, "a.c --tests set --workers 1");
    let ran = finish(command.env("FAILPOINTS", fail_points), b"");
    assert_eq!(fs::read_dir(workdir.path("tmp")).unwrap().count(), 0);
    let judgement: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    judgement["solutions"][0]["tests"].clone()
}

#[test]
fn no_trace_of_one_run_is_left_for_the_next() {
    // The control is the first of each pair: the run that leaves a trace does find it.
    let pairs = TRACES.map(|it| [(format!("{it} after"), it), ("none before".into(), "nothing")]);
    let tests = in_order(include_str!("traces.c"), pairs.as_flattened(), "");
    assert_eq!(each(&tests, "verdict"), ["AC"; 2 * TRACES.len()], "{tests:#}");
}

#[test]
fn a_folder_is_used_again_only_while_it_is_as_it_was_made() {
    let inputs = ["where now", "tail before", "where now", "file before", "where now"];
    let tests = in_order(include_str!("traces.c"), &inputs.map(|it| (it.into(), "nothing")), "");
    let folders = each(&tests, "reason");
    assert_contains(&folders[0], "found `-");
    assert!(folders[0] == folders[2] && folders[2] != folders[4], "{folders:?}");
}

#[test]
fn every_run_may_read_its_own_process_and_not_its_supervisor() {
    let source = r#"
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            char parent[64];
            sprintf(parent, "/proc/%d/status", getppid());
            printf("%d %d", !!fopen("/proc/self/status", "r"), !!fopen(parent, "r"));
        }"#;
    for fail_points in LAYERS {
        let tests = in_order(source, &vec![(String::new(), "1 0"); 40], fail_points);
        assert_eq!(each(&tests, "verdict"), ["AC"; 40], "{fail_points}");
    }
}

#[test]
fn a_solution_never_gets_the_folder_of_another() {
    let script = "#!/bin/sh\necho \"$PWD\" >&2; exit 1\n";
    let workdir = with_sum(&[("class/a.sh", script), ("class/b.sh", &format!("{script}#"))]);
    let judgement = judge(&workdir, "class --tests sum/1.in --workers 1", 1);
    let [a, b] = ["a.sh", "b.sh"].map(|it| reason(&judgement, it).lines().last().unwrap());
    assert!(a.contains("solverd-run-") && a != b, "{a}");
}
