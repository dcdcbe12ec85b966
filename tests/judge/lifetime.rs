//! Nothing of a solution outlives its test or solverd, and a stopped run carries on.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::attempts::LAYERS;
use super::common::daemon::Daemon;
use super::*;

/// Starts a child, an orphan, and an orphan in a session of its own where that is allowed.
const FAMILY: &str =
    "#!/bin/sh\nsleep 60 & (sleep 60 &); (setsid sleep 60 || sleep 60) >/dev/null 2>&1 &\n";

/// The processes whose working directory is a scratch folder of this test.
fn programs(workdir: &Workdir) -> Vec<i32> {
    let ids = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|it| it.file_name().to_string_lossy().parse());
    let is_ours = |id: &i32| {
        fs::read_link(format!("/proc/{id}/cwd"))
            .is_ok_and(|cwd| cwd.starts_with(workdir.path("tmp")))
    };
    ids.filter(is_ours).collect()
}

pub(super) fn children(process: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let lists: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().flat_map(str::parse).collect()
}

fn scratch_folders(workdir: &Workdir) -> usize {
    fs::read_dir(workdir.path("tmp")).unwrap().count()
}

fn start<'a>(workdir: &'a Workdir, args: &str, fail_points: &str) -> Daemon<'a> {
    Daemon::spawn(
        workdir,
        command(workdir, args).env("FAILPOINTS", fail_points).stdout(Stdio::null()),
    )
}

#[test]
fn children_end_with_their_test() {
    let workdir = with_sum(&[("a.sh", &format!("{FAMILY}read a b; echo $((a + b))"))]);
    for fail_points in LAYERS {
        judgement(command(&workdir, "a.sh --tests sum --force").env("FAILPOINTS", fail_points), 0);
        assert_eq!((programs(&workdir).len(), scratch_folders(&workdir)), (0, 0), "{fail_points}");
    }
}

#[test]
fn nothing_stays_when_solverd_is_killed() {
    let workdir = with_sum(&[("a.sh", &format!("{FAMILY}wait"))]);
    for fail_points in LAYERS {
        let judge = start(&workdir, "a.sh --tests sum/1.in --time 60s", fail_points);
        judge.wait_until("the family has started", || programs(&workdir).len() >= 4);
        judge.signal(Signal::KILL);
        wait_until("all is gone", || programs(&workdir).len() + scratch_folders(&workdir) == 0);
    }
}

#[test]
fn when_the_supervisor_is_killed_too_the_next_run_clears_the_files() {
    let workdir = with_sum(&[("a.sh", &format!("{FAMILY}wait")), ("b.sh", RIGHT)]);
    for fail_points in &LAYERS[..3] {
        let mut judging = start(&workdir, "a.sh --tests sum/1.in --time 60s", fail_points);
        judging.wait_until("the family has started", || programs(&workdir).len() >= 4);
        judging.signal(Signal::STOP);
        for supervisor in children(judging.pid() as i32) {
            kill_process(Pid::from_raw(supervisor).unwrap(), Signal::KILL).unwrap();
        }
        wait_until("the family is gone", || programs(&workdir).is_empty());
        judging.signal(Signal::KILL);
        judging.wait();
        assert_eq!(scratch_folders(&workdir), 1);
        judge(&workdir, "b.sh --tests sum", 0);
    }
}

#[test]
fn a_stop_or_a_kill_loses_only_the_test_in_hand() {
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let workdir = with_sum(&[("off.toml", "judge.sandbox = 'off'")]);
        let wait = r#"touch "$HERE/started"; until [ -e "$HERE/go" ]; do sleep 0.05; done"#;
        workdir
            .script("a.sh", &format!("read a b; if [ $a = 2 ]; then {wait}; fi; echo $((a + b))"));
        let args = "a.sh --tests sum --workers 1 --time 60s --config off.toml";
        let mut first = start(&workdir, args, "");
        first.wait_for_file("started");
        first.signal(signal);
        if signal == Signal::INT {
            first.wait_for_log("finishing the tests in hand");
        }
        workdir.write("go", "");
        assert_eq!(first.wait(), code);
        let reused =
            each(&judgement(&mut command(&workdir, args), 0)["solutions"][0]["tests"], "reused");
        assert_eq!(reused, ["true", if signal == Signal::INT { "true" } else { "false" }, "false"]);
    }
}
