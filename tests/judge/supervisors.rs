//! The daemon's supervisors: when they end, and the cgroup that they are given.

use super::common::daemon::Daemon;
use super::lifetime::children;
use super::*;

const CONFIG: &str = "watch.solutions = true\nproblems.sum.tests = 'sum'\n";

#[test]
fn an_idle_daemon_has_no_supervisors_and_starts_new_ones() {
    let workdir = with_sum(&[("config.toml", CONFIG)]);
    let daemon = Daemon::start_with(&workdir, &mut workdir.command(&["watch"]));
    for name in ["a.sh", "b.sh"] {
        let part = workdir.write("spool/inbox/sum/.part", format!("{RIGHT}# {name}"));
        fs::rename(&part, part.with_file_name(name)).unwrap();
        assert_contains(&daemon.wait_for_file(format!("spool/outbox/sum/{name}.txt")), ": AC");
        daemon.wait_until("no supervisor is left", || children(daemon.pid() as i32).is_empty());
    }
}

/// A plain folder stands in for the delegated cgroup. Nothing here needs the sandbox, so the daemon
/// can only have taken it over at its start.
#[test]
#[ignore = "needs root"]
fn the_cgroup_is_taken_over_before_any_child_is_started() {
    let workdir = with_sum(&[("spool/inbox/a.in", CLUBS)]);
    let own = fs::read_to_string("/proc/self/cgroup").unwrap();
    let own = own.lines().find_map(|line| line.strip_prefix("0::/")).unwrap();
    let delegated = workdir.path("cgroups").join(own);
    fs::create_dir_all(&delegated).unwrap();
    rustix::fs::setxattr(&delegated, "trusted.delegate", b"1", rustix::fs::XattrFlags::empty())
        .unwrap();
    let script = r#"mount --bind cgroups /sys/fs/cgroup && echo $$ >"$1/cgroup.procs" && exec "$0" watch --once"#;
    let mut command = workdir.program("unshare");
    finish(command.args(["--mount", "sh", "-c", script, BINARY]).arg(&delegated), b"").exits(0);
    assert_eq!(workdir.read(delegated.join("cgroup.subtree_control")), "+memory +pids");
}
