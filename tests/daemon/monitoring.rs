//! `status --check`, the metrics, the example alerts and the units.

use std::os::unix::fs::MetadataExt;

use super::*;

const PACKAGING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging");

/// Waits until `status --check` exits with `code` and says `text`.
#[track_caller]
fn wait_for_check(workdir: &Workdir, code: i32, text: &str) {
    wait_until(&format!("the check says {text:?}"), || {
        let ran = workdir.run(&["status", "--check"]);
        ran.code == code && ran.stdout.contains(text)
    });
}

#[test]
fn the_check_passes_only_while_the_daemon_is_alive() {
    let workdir = hasty();
    assert_contains(workdir.run(&["status", "--check"]).exits(1), "solverd is not running");
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("notes.txt", "");
    daemon.drop_file("bad.in", BROKEN);
    daemon.quarantined("bad.in");
    wait_for_check(&workdir, 0, "nothing is stuck");
    daemon.signal(Signal::STOP);
    while_stopped(&daemon, || wait_for_check(&workdir, 1, "suspended"));
    wait_for_check(&workdir, 0, "nothing is stuck");
}

#[test]
fn the_check_fails_when_the_loop_hangs() {
    let workdir = Workdir::new();
    once(&workdir).exits(0);
    // This process stands in for a daemon that has the lock and does nothing.
    let open = |name: &str| {
        fs::File::options().write(true).open(workdir.path("spool/state").join(name)).unwrap()
    };
    let lock = open("lock");
    rustix::fs::fcntl_lock(&lock, rustix::fs::FlockOperation::NonBlockingLockExclusive).unwrap();
    open("waiting.json")
        .set_modified(std::time::SystemTime::now() - Duration::from_mins(1))
        .unwrap();
    assert_contains(workdir.run(&["status", "--check"]).exits(1), "no sign of life for");
}

#[test]
fn the_check_fails_while_a_file_is_held_up_or_overdue() {
    let workdir = configured("watch.stuck_after = '100ms'");
    let obstacle = workdir.write("spool/outbox", "");
    let _daemon = Daemon::start(&workdir);
    let mut writer = fs::File::create(workdir.path("spool/inbox/x.in")).unwrap();
    wait_for_check(
        &workdir,
        1,
        "x.in has waited longer than `watch.stuck_after`: a writer has it open",
    );
    writer.write_all(CLUBS.as_bytes()).unwrap();
    drop(writer);
    wait_for_check(&workdir, 1, "held up: cannot write to the outbox");
    fs::remove_file(obstacle).unwrap();
    wait_for_check(&workdir, 0, "(0 waiting)");
}

/// The metrics after one answer and one refusal, while one file has waited for a second.
fn metrics(workdir: &Workdir) -> String {
    workdir.write("config.toml", "watch.settle = '20ms'\n[problems.'a\"b']\ncommand = ['cat']");
    let daemon = Daemon::start(workdir);
    let _writer = fs::File::create(workdir.path("spool/inbox/open.in")).unwrap();
    daemon.drop_file("clubs.in", BROKEN);
    daemon.drop_file("a\"b.in", "1\n");
    let read = || workdir.read("spool/state/solverd.prom");
    daemon.wait_until("one file is left", || {
        read().contains("\nsolverd_queue_depth 1\n") && !read().contains("seconds 0\n")
    });
    read()
}

#[test]
fn metrics_count_files_and_show_the_queue() {
    let metrics = metrics(&Workdir::new());
    for line in [
        r#"solverd_files_total{problem="clubs",result="refused"} 1"#,
        r#"solverd_files_total{problem="a\"b",result="solved"} 1"#,
        r#"solverd_solve_duration_seconds_bucket{problem="clubs",le="+Inf"} 1"#,
    ] {
        assert_contains(&metrics, line);
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics() {
    let workdir = Workdir::new();
    finish(workdir.program("promtool").args(["check", "metrics"]), metrics(&workdir).as_bytes())
        .exits(0);
}

#[test]
fn the_exporter_can_read_the_metrics_whatever_the_umask() {
    let workdir = Workdir::new();
    let script = format!("umask 077 && exec {BINARY} watch --once");
    finish(workdir.program("sh").args(["-c", &script]), b"").exits(0);
    assert_eq!(
        fs::metadata(workdir.path("spool/state/solverd.prom")).unwrap().mode() & 0o777,
        0o644
    );
}

#[test]
fn metrics_follow_the_quarantine_and_beat_under_the_spool_label() {
    let workdir = configured("watch.settle = '20ms'\nmetrics.spool = 'a\"b'");
    workdir.write("spool/inbox/notes.txt", "");
    let daemon = Daemon::start(&workdir);
    let read = || workdir.read("spool/state/solverd.prom");
    let value = |name: &str| {
        let start = format!(r#"solverd_{name}{{spool="a\"b"}} "#);
        read().lines().find_map(|line| line.strip_prefix(&start)?.parse::<i64>().ok()).unwrap()
    };
    let first_beat = value("last_heartbeat_timestamp_seconds");
    assert!((0..600).contains(&(jiff::Timestamp::now().as_second() - first_beat)));
    assert_eq!(value("ignored_files"), 1);

    daemon.drop_file("bad.in", BROKEN);
    daemon.wait_until("it is counted", || value("quarantine_files") == 1);
    fs::remove_file(workdir.path("spool/quarantine/bad.in")).unwrap();
    daemon.wait_until("it is no longer counted", || value("quarantine_files") == 0);
    daemon.wait_until("it beats again", || value("last_heartbeat_timestamp_seconds") > first_beat);
    assert!(read().lines().all(|line| line.starts_with('#') || line.contains("{spool=")));
}

#[test]
fn the_example_alerts_name_only_metrics_that_exist() {
    let (rules, metrics) =
        (fs::read_to_string(format!("{PACKAGING}/alerts.yml")).unwrap(), metrics(&Workdir::new()));
    let words = rules.split(|character: char| !character.is_ascii_lowercase() && character != '_');
    let names: Vec<_> = words.filter(|word| word.starts_with("solverd_")).collect();
    assert!(names.len() > 4);
    names.iter().for_each(|name| assert_contains(&metrics, &format!("\n{name} ")));
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_example_alerts() {
    let rules = format!("{PACKAGING}/alerts.yml");
    finish(Workdir::new().program("promtool").args(["check", "rules", &rules]), b"").exits(0);
}

#[test]
fn the_unit_for_instances_differs_from_the_plain_one_only_in_its_paths() {
    let read = |name| fs::read_to_string(format!("{PACKAGING}/{name}")).unwrap();
    let as_plain = read("solverd@.service")
        .replace("ExecStartPre=+/usr/lib/solverd/prepare-instance %i\n", "")
        .replace(" (%i)", "")
        .replace("-%i", "")
        .replace("%i.toml", "config.toml");
    assert_eq!(as_plain, read("solverd.service"));
}
