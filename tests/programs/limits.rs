//! Time, memory and output, for a program and its children together.

use super::*;

/// Holds 20 MB for a while, and little more on its way there.
const HOLD: &str = "{ dd if=/dev/zero bs=20000000 count=1 2>/dev/null | sleep 600; }";

#[test]
fn time_runs_out_for_the_busy_and_for_the_idle() {
    for script in ["while :; do :; done", "trap '' TERM; exec >&- 2>&-; sleep 600", "kill -STOP $$"]
    {
        let ran = solve(&problem(script, "time = '200ms'"), "");
        ran.fails(1, "the time limit of 200ms");
    }
}

#[test]
fn cpu_time_stops_the_busy_and_not_the_idle() {
    let busy = solve(&problem("while :; do :; done & wait", "cpu_time = '200ms'"), "");
    busy.fails(1, "the CPU time limit of 200ms");
    assert_eq!(answer(&problem("sleep 0.5; echo ok", "cpu_time = '200ms'"), ""), "ok\n");
}

#[test]
fn the_time_limit_defaults_to_that_of_every_file() {
    let ran = solve(&problem("sleep 600", "[limits]\ntime = '100ms'"), "");
    ran.fails(1, "the time limit of 100ms");
}

#[test]
fn the_memory_of_children_adds_up() {
    let one = HOLD.replace("600", "0.3");
    assert_eq!(answer(&problem(&format!("{one}; echo ok"), "memory = '48 MiB'"), ""), "ok\n");
    let three = format!("{HOLD} & ({HOLD} &); {HOLD}");
    solve(&problem(&three, "memory = '48 MiB'"), "").fails(1, "memory limit of 48.0 MiB");
}

#[test]
fn a_brief_peak_of_memory_counts() {
    let script = "dd if=/dev/zero of=/dev/null bs=12000000 count=1";
    solve(&problem(script, "memory = '10 MiB'"), "").fails(1, "memory limit");
}

#[test]
fn output_may_reach_its_limit_and_not_pass_it() {
    let workdir = problem("cat", "output = 1000");
    assert_eq!(answer(&workdir, [b'x'; 1000]).len(), 1000);
    solve(&workdir, [b'x'; 1001]).fails(1, "output limit of 1000 B");
    solve(&problem("yes & wait", "output = '1 MiB'"), "").fails(1, "output limit");
}

#[test]
fn a_scratch_file_cannot_grow_without_end() {
    let script = "exec dd if=/dev/zero of=big bs=1 count=1 seek=100000000";
    solve(&problem(script, ""), "").fails(1, "output limit");
}
