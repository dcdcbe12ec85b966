//! Signals, locks and systemd's protocol.

use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;

use super::arrivals::with_slow_problem;
use super::*;

#[test]
fn a_signal_lets_the_file_in_hand_finish() {
    for signal in [Signal::INT, Signal::TERM] {
        let workdir = with_slow_problem();
        let mut daemon =
            Daemon::start_with(&workdir, &mut workdir.command(&["watch", "--workers", "1"]));
        daemon.move_in("slow.in", "x\n");
        daemon.wait_for_file("started");
        daemon.move_in("next.in", CLUBS);
        daemon.signal(signal);
        daemon.wait_for_log("stopping");
        workdir.write("go", "");
        assert_eq!(daemon.wait(), Some(0));
        assert_eq!(
            [workdir.files("spool/outbox"), workdir.files("spool/inbox")],
            [["slow.out"], ["next.in"]]
        );
    }
}

#[test]
fn a_second_signal_exits_at_once_and_blames_no_file() {
    let workdir = with_slow_problem();
    workdir.write("spool/inbox/slow.in", "x\n");
    for _ in 0..6 {
        let mut daemon = Daemon::start(&workdir);
        daemon.wait_for_file("started");
        daemon.signal(Signal::INT);
        daemon.wait_for_log("stopping");
        daemon.stop();
        fs::remove_file(workdir.path("started")).unwrap();
    }
    workdir.write("go", "");
    once(&workdir).fails(0, "1 solved");
}

#[test]
fn a_second_daemon_names_the_first() {
    let workdir = Workdir::new();
    let daemon = Daemon::start(&workdir);
    let message = format!("another solverd (pid {})", daemon.pid());
    once(&workdir).fails(3, &message);
    workdir.write("other.toml", "folders.state = 'other'");
    workdir.run(&["watch", "--config", "other.toml"]).fails(3, &message);
    drop(daemon);
    once(&workdir).exits(0);
}

#[test]
fn a_reload_takes_a_good_config_and_refuses_a_bad_one() {
    let workdir = configured("watch.settle = '1h'");
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("x.in", CLUBS.trim_end());
    daemon.wait_until_waiting("x.in", "3600s");

    workdir.write("config.toml", "\nwatch.setle = '1ms'");
    daemon.signal(Signal::HUP);
    daemon.wait_for_log("config.toml:2");
    assert_contains(&daemon.log(), "the old one stays");

    workdir.write("config.toml", "root = 'elsewhere'\nwatch.settle = '1ms'");
    daemon.signal(Signal::HUP);
    assert_eq!(daemon.answer("x.out"), CLUBS_ANSWER);
    assert_contains(&daemon.log(), "a change of `root` or `[folders]` needs a restart");
}

#[test]
fn systemd_hears_of_each_state() {
    let workdir = Workdir::new();
    let socket = UnixDatagram::bind(workdir.path("notify")).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
    let expect = |part: &str| {
        let mut buffer = [0; 512];
        while !socket
            .recv(&mut buffer)
            .map(|n| buffer[..n].escape_ascii().to_string())
            .unwrap()
            .contains(part)
        {}
    };
    let mut command = workdir.program("sh");
    command.args(["-c", &format!("WATCHDOG_PID=$$ WATCHDOG_USEC=100000 exec {BINARY} watch")]);
    let mut daemon = Daemon::spawn(&workdir, command.env("NOTIFY_SOCKET", workdir.path("notify")));
    expect("READY=1");
    expect("WATCHDOG=1");
    daemon.drop_file("x.in", CLUBS);
    expect("STATUS=1 solved, 0 quarantined, 0 queued");
    daemon.signal(Signal::HUP);
    expect("RELOADING=1");
    expect("READY=1");
    daemon.signal(Signal::TERM);
    expect("STOPPING=1");
    assert_eq!(daemon.wait(), Some(0));
}

#[test]
fn priorities_are_written_for_the_journal_alone() {
    let workdir = hasty();
    workdir.write("spool/inbox/x.in", BROKEN);
    let journal = fs::File::create(workdir.path("journal")).unwrap();
    let stream = journal.metadata().map(|file| format!("{}:{}", file.dev(), file.ino())).unwrap();
    let watch = || {
        let mut command = workdir.command(&["watch", "--once"]);
        command.env("JOURNAL_STREAM", &stream);
        command
    };
    watch().stderr(journal).status().unwrap();
    assert_contains(&workdir.read("journal"), "\n<6>ready");
    assert_contains(&workdir.read("journal"), "\n<4>x.in: quarantined");
    assert!(!finish(&mut watch(), b"").stderr.contains("<6>"));
}

#[test]
fn a_second_signal_exits_although_standard_error_is_blocked() {
    let workdir = Workdir::new();
    let (_reader, writer) = std::io::pipe().unwrap();
    let capacity = rustix::pipe::fcntl_getpipe_size(&writer).unwrap();
    (&writer).write_all(&vec![b'x'; capacity]).unwrap();
    let mut child = workdir.command(&["watch"]).stderr(writer).spawn().unwrap();
    wait_until("it has the lock", || workdir.path("spool/state/lock").exists());
    let has_exited = eventually(|| {
        rustix::process::kill_process(rustix::process::Pid::from_child(&child), Signal::TERM)
            .unwrap();
        child.try_wait().unwrap().is_some()
    });
    let _ = child.kill();
    assert_eq!((has_exited, child.wait().unwrap().code()), (true, Some(0)));
}

#[test]
fn a_restart_waits_for_the_lock_that_a_dead_daemons_child_holds() {
    let workdir = Workdir::new();
    fs::create_dir_all(workdir.path("spool/inbox")).unwrap();
    // `flock` takes the lock and exits, and this process holds it on, as such a child does.
    let inherited = fs::File::open(workdir.path("spool/inbox")).unwrap();
    assert!(
        workdir
            .program("flock")
            .arg("0")
            .stdin(inherited.try_clone().unwrap())
            .status()
            .unwrap()
            .success()
    );
    let daemon = Daemon::spawn(&workdir, &mut workdir.command(&["watch"]));
    daemon.wait_until("it has the state folder", || daemon.status()["running"] == true);
    drop(inherited);
    daemon.wait_for_log("ready, with");
}
