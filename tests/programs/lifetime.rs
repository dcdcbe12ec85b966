//! Nothing that a program starts outlives it, and solverd's own troubles do not count against it.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::common::daemon::Daemon;
use super::common::wait_until;
use super::*;

/// Starts a plain child, an orphan, and an orphan in a session of its own.
const FAMILY: &str = r#"
    sleep 600 & echo $! >>"$HERE/pids"
    (sleep 600 & echo $! >>"$HERE/pids")
    (setsid sleep 600 & echo $! >>"$HERE/pids")
    echo $$ >>"$HERE/pids"
"#;

/// Writes its supervisor's id to `started`, and sums once the file `go` exists.
const GATED: &str = r#"
    echo $PPID >"$HERE/id"; mv "$HERE/id" "$HERE/started"
    until [ -e "$HERE/go" ]; do sleep 0.02; done
    read a b; echo $((a + b))
"#;

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn survivors(sandbox: &Sandbox) -> usize {
    let pids = sandbox.read("pids");
    assert_eq!(pids.lines().count(), 4);
    pids.lines().filter(|pid| is_alive(pid)).count()
}

#[test]
fn children_end_with_the_program() {
    let sandbox = problem(&format!("{FAMILY} echo done"), "");
    assert_eq!(answer(&sandbox, ""), "done\n");
    assert_eq!(survivors(&sandbox), 0);
}

#[test]
fn children_end_at_a_limit() {
    let sandbox = problem(&format!("{FAMILY} yes"), "output = 10");
    solve(&sandbox, "").fails(1, "output limit");
    assert_eq!(survivors(&sandbox), 0);
}

#[test]
fn children_and_scratch_go_with_a_killed_daemon() {
    let sandbox = problem(&format!(r#"{FAMILY} touch junk "$HERE/started"; wait"#), "time = '1h'");
    let daemon = Daemon::start_with(&sandbox, &mut solverd(&sandbox, &["watch"]));
    daemon.move_in("sum.in", "1 2\n");
    daemon.wait_for_file("started");
    assert_eq!((survivors(&sandbox), scratch_folders(&sandbox)), (4, 1));
    daemon.signal(Signal::KILL);
    wait_until("all is gone", || survivors(&sandbox) + scratch_folders(&sandbox) == 0);
}

#[test]
fn a_locked_scratch_folder_is_removed_and_a_link_is_not_followed() {
    let script = r#"mkdir -p a/b; touch a/b/c; ln -s "$HERE" a/link; chmod 0 a/b a ."#;
    let sandbox = problem(script, "");
    answer(&sandbox, "");
    assert!(sandbox.path("config.toml").exists());
}

#[test]
fn ctrl_c_lets_the_program_in_hand_finish() {
    let sandbox = problem(GATED, "");
    let mut daemon = Daemon::start_with(&sandbox, solverd(&sandbox, &["watch"]).process_group(0));
    daemon.move_in("sum.in", "1 2\n");
    daemon.wait_for_file("started");
    kill_process_group(Pid::from_raw(daemon.pid() as i32).unwrap(), Signal::INT).unwrap();
    sandbox.write("go", "");
    assert_eq!(daemon.wait(), Some(0));
    assert_eq!(sandbox.read("spool/outbox/sum.out"), "3\n");
}

#[test]
fn a_killed_supervisor_costs_only_a_second_try() {
    let sandbox = problem(GATED, "");
    let daemon = Daemon::start_with(&sandbox, &mut solverd(&sandbox, &["watch"]));
    daemon.move_in("sum.in", "1 2\n");
    let supervisor = daemon.wait_for_file("started").trim().parse().unwrap();
    kill_process(Pid::from_raw(supervisor).unwrap(), Signal::KILL).unwrap();
    sandbox.write("go", "");
    assert_eq!(daemon.answer("sum.out"), "3\n");
    assert_eq!(scratch_folders(&sandbox), 0);
}

#[test]
fn a_shutdown_that_hits_every_process_is_not_the_files_fault() {
    solve(&problem("kill $PPID $$", ""), "").fails(3, "interrupted by a shutdown");
}

#[test]
fn signals_that_the_daemon_ignores_are_not_ignored_by_programs() {
    let sandbox = problem("exec grep SigIgn /proc/self/status", "");
    let daemon = Daemon::start(&sandbox);
    daemon.move_in("sum.in", "1 2\n");
    let answer = daemon.answer("sum.out");
    let ignored = u64::from_str_radix(answer["SigIgn:".len()..].trim(), 16).unwrap();
    assert_eq!(ignored & 0x7fff_ffff, 0, "{answer}");
}

#[test]
fn programs_still_run_after_the_binary_is_replaced() {
    let sandbox = problem(SUM, "");
    assert!(sandbox.program("cp").args([common::BINARY, "old"]).status().unwrap().success());
    let daemon = Daemon::start_with(&sandbox, sandbox.program(sandbox.path("old")).arg("watch"));
    sandbox.script("old", "exit 9");
    daemon.move_in("sum.in", "1 2\n");
    assert_eq!(daemon.answer("sum.out"), "3\n");
}
