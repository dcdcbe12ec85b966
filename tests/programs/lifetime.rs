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

fn survivors(workdir: &Workdir) -> usize {
    let pids = workdir.read("pids");
    assert_eq!(pids.lines().count(), 4);
    pids.lines().filter(|pid| is_alive(pid)).count()
}

#[test]
fn children_end_with_the_program() {
    let workdir = problem(&format!("{FAMILY} echo done"), "");
    assert_eq!(answer(&workdir, ""), "done\n");
    assert_eq!(survivors(&workdir), 0);
}

#[test]
fn children_end_at_a_limit() {
    let workdir = problem(&format!("{FAMILY} yes"), "output = 10");
    solve(&workdir, "").fails(1, "output limit");
    assert_eq!(survivors(&workdir), 0);
}

#[test]
fn children_and_scratch_go_with_a_killed_daemon() {
    let workdir = problem(&format!(r#"{FAMILY} touch junk "$HERE/started"; wait"#), "time = '1h'");
    let daemon = Daemon::start_with(&workdir, &mut solverd(&workdir, &["watch"]));
    daemon.move_in("sum.in", "1 2\n");
    daemon.wait_for_file("started");
    assert_eq!((survivors(&workdir), scratch_folders(&workdir)), (4, 1));
    daemon.signal(Signal::KILL);
    wait_until("all is gone", || survivors(&workdir) + scratch_folders(&workdir) == 0);
}

#[test]
fn a_locked_scratch_folder_is_removed_and_a_link_is_not_followed() {
    let script = r#"mkdir -p a/b; touch a/b/c; ln -s "$HERE" a/link; chmod 0 a/b a ."#;
    let workdir = problem(script, "");
    answer(&workdir, "");
    assert!(workdir.path("config.toml").exists());
}

#[test]
fn ctrl_c_lets_the_program_in_hand_finish() {
    let workdir = problem(GATED, "");
    let mut daemon = Daemon::start_with(&workdir, solverd(&workdir, &["watch"]).process_group(0));
    daemon.move_in("sum.in", "1 2\n");
    daemon.wait_for_file("started");
    kill_process_group(Pid::from_raw(daemon.pid() as i32).unwrap(), Signal::INT).unwrap();
    workdir.write("go", "");
    assert_eq!(daemon.wait(), Some(0));
    assert_eq!(workdir.read("spool/outbox/sum.out"), "3\n");
}

#[test]
fn a_killed_supervisor_costs_only_a_second_try() {
    let workdir = problem(GATED, "");
    let daemon = Daemon::start_with(&workdir, &mut solverd(&workdir, &["watch"]));
    daemon.move_in("sum.in", "1 2\n");
    let supervisor = daemon.wait_for_file("started").trim().parse().unwrap();
    kill_process(Pid::from_raw(supervisor).unwrap(), Signal::KILL).unwrap();
    workdir.write("go", "");
    assert_eq!(daemon.answer("sum.out"), "3\n");
    wait_until("no folder is left", || scratch_folders(&workdir) == 0);
}

#[test]
fn a_shutdown_that_hits_every_process_is_not_the_files_fault() {
    solve(&problem("kill $PPID $$", ""), "").fails(3, "interrupted by a shutdown");
}

#[test]
fn signals_that_the_daemon_ignores_are_not_ignored_by_programs() {
    let workdir = problem("exec grep SigIgn /proc/self/status", "");
    let daemon = Daemon::start(&workdir);
    daemon.move_in("sum.in", "1 2\n");
    let answer = daemon.answer("sum.out");
    let ignored = u64::from_str_radix(answer["SigIgn:".len()..].trim(), 16).unwrap();
    assert_eq!(ignored & 0x7fff_ffff, 0, "{answer}");
}

#[test]
fn programs_still_run_after_the_binary_is_replaced() {
    let workdir = problem(SUM, "");
    assert!(workdir.program("cp").args([common::BINARY, "old"]).status().unwrap().success());
    let daemon = Daemon::start_with(&workdir, workdir.program(workdir.path("old")).arg("watch"));
    workdir.script("old", "exit 9");
    daemon.move_in("sum.in", "1 2\n");
    assert_eq!(daemon.answer("sum.out"), "3\n");
}
