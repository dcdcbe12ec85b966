//! Folders that are full, read-only, unreadable, silent, or on another mount.

use std::path::PathBuf;

use super::arrivals::assert_answered_once;
use super::mounts::{Mount, chmod, unprivileged_daemon};
use super::*;

/// Drops files that need `folder`, expects them to wait for `reason`, and then has it `mended`.
fn held_until(workdir: &Workdir, folder: &str, reason: &str, mend: impl FnOnce()) {
    let mut daemon = Daemon::start(workdir);
    let (text, ends_in) =
        if folder == "quarantine" { (BROKEN, folder) } else { (CLUBS, "archive") };
    (0..20).for_each(|i| daemon.drop_file(format!("{i}.in"), text));
    (0..20).for_each(|i| daemon.wait_until_waiting(&format!("{i}.in"), reason));
    assert_contains(&daemon.status()["problems"][0].to_string(), &format!("the {folder} folder"));
    mend();
    for i in 0..20 {
        assert_eq!(daemon.wait_for_file(format!("spool/{ends_in}/{i}.in")), text);
    }
    daemon.stop();
    assert_eq!(versions(workdir, "spool/logs", "").concat().matches("result:").count(), 20);
    assert_eq!(
        workdir.files("spool/quarantine").len(),
        if folder == "quarantine" { 40 } else { 0 }
    );
    let log = daemon.log();
    assert_eq!(
        [log.matches("stay queued").count(), log.matches("no longer held").count()],
        [1, 1],
        "{log}"
    );
    assert_nothing_hidden(workdir);
}

const WRITTEN: [&str; 4] = ["outbox", "logs", "archive", "quarantine"];

#[test]
fn a_folder_that_cannot_be_made_holds_files_up() {
    for folder in WRITTEN {
        let workdir = hasty();
        let obstacle = workdir.write(format!("spool/{folder}"), "");
        held_until(&workdir, folder, "File exists", || fs::remove_file(obstacle).unwrap());
    }
}

#[test]
fn once_gives_up_on_a_hold_that_lasts() {
    let workdir = Workdir::new();
    workdir.write("spool/outbox", "");
    workdir.write("spool/inbox/x.in", CLUBS);
    once(&workdir).fails(3, "1 held up by the machine");
    assert_eq!(workdir.files("spool/inbox"), ["x.in"]);
}

#[test]
#[ignore = "needs root"]
fn a_full_or_read_only_folder_holds_files_up() {
    for folder in WRITTEN {
        let workdir = hasty();
        let mount = Mount::tmpfs(&workdir, folder);
        mount.remount("ro");
        held_until(&workdir, folder, "Read-only", || mount.remount("rw"));

        let workdir = hasty();
        let mount = Mount::tmpfs(&workdir, folder);
        let ballast = mount.path.join("ballast");
        fs::write(&ballast, vec![0; 1 << 20]).unwrap_err();
        held_until(&workdir, folder, "No space left", || fs::remove_file(ballast).unwrap());
    }
}

#[test]
#[ignore = "needs root"]
fn status_says_why_even_when_the_whole_disk_is_full() {
    let workdir = Workdir::new();
    let mount = Mount::tmpfs(&workdir, "");
    let mut daemon = Daemon::start(&workdir);
    let upload = workdir.write("spool/upload", CLUBS);
    fs::write(mount.path.join("ballast"), vec![0; 1 << 20]).unwrap_err();
    fs::rename(upload, workdir.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "No space left");
    fs::remove_file(mount.path.join("ballast")).unwrap();
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
#[ignore = "needs root"]
fn every_folder_may_be_a_mount_of_its_own() {
    for step in ["copy-staged", "copied", "retired"] {
        let workdir = hasty();
        let _mounts = ["inbox", "outbox", "logs", "archive", "quarantine", "state"]
            .map(|folder| Mount::tmpfs(&workdir, folder));
        let time = |path: PathBuf| fs::metadata(path).unwrap().modified().unwrap();
        let written = time(workdir.write("spool/inbox/a/x.in", CLUBS));
        super::crashes::kill_at(&workdir, step);
        workdir.write("spool/inbox/a/bad.in", BROKEN);
        once(&workdir).exits(1);
        assert_eq!(versions(&workdir, "spool/archive", ""), [CLUBS]);
        assert_eq!(time(workdir.path("spool/archive/a/x.in")), written);

        workdir.run(&["retry", "--all"]).exits(0);
        assert_eq!(versions(&workdir, "spool/inbox", ""), [BROKEN]);
        assert_eq!(workdir.files("spool/quarantine"), NOTHING);
        assert_nothing_hidden(&workdir);
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_that_grows_during_its_copy_is_not_deleted() {
    let workdir = Workdir::new();
    let _mount = Mount::tmpfs(&workdir, "archive");
    let daemon = stopping_at(&workdir, "copied");
    let other_name = workdir.write("x", KEYS);
    fs::hard_link(&other_name, workdir.path("spool/inbox/x.in")).unwrap();
    while_stopped(&daemon, || fs::write(other_name, CLUBS).unwrap());
    daemon.wait_for_log("x.in: solved as clubs");
    assert_eq!(versions(&workdir, "spool/archive", ""), [CLUBS, KEYS]);
}

#[test]
#[ignore = "needs root"]
fn unreadable_at_first_and_without_the_lease() {
    let workdir = Workdir::new();
    let mut daemon = unprivileged_daemon(&workdir);
    chmod(workdir.write("upload", "4\n"), 0o600);
    let mut writer = fs::File::options().append(true).open(workdir.path("upload")).unwrap();
    fs::rename(workdir.path("upload"), workdir.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "Permission denied");
    writer.write_all(&CLUBS.as_bytes()[2..]).unwrap();
    chmod(workdir.path("spool/inbox/x.in"), 0o644);
    assert_answered_once(&workdir, &mut daemon);
}

#[test]
#[ignore = "needs root"]
fn with_no_events_it_polls_and_says_so() {
    let workdir = Workdir::new();
    fs::create_dir_all(workdir.path("spool/inbox/share")).unwrap();
    let daemon = Daemon::start(&workdir);
    // The watch stays on the folder that this covers.
    let _mount = Mount::tmpfs(&workdir, "inbox/share");
    daemon.drop_file("share/x.in", CLUBS);
    assert_eq!(daemon.answer("share/x.out"), CLUBS_ANSWER);
    daemon.wait_for_log("falling back on polling the inbox: files arrive, but no events do");
}

#[test]
#[ignore = "needs root"]
fn with_no_watches_left_it_polls_and_says_so() {
    for watches in [0, 1] {
        let workdir = configured("watch.rescan = '1h'");
        // The limit is that of a user namespace of its own, so nothing else feels it.
        let script =
            format!("echo {watches} >/proc/sys/user/max_inotify_watches && exec {BINARY} watch");
        let daemon = Daemon::start_with(
            &workdir,
            workdir.program("unshare").args(["-Ur", "sh", "-c", &script]),
        );
        fs::create_dir(workdir.path("spool/inbox/a")).unwrap();
        daemon.wait_for_log("falling back on polling the inbox: no watches are left");
        daemon.drop_file("a/x.in", CLUBS);
        assert_eq!(daemon.answer("a/x.out"), CLUBS_ANSWER);
    }
}

#[test]
fn an_error_at_close_publishes_nothing() {
    for (text, folder) in [(CLUBS, "outbox"), (BROKEN, "quarantine")] {
        let workdir = hasty();
        workdir.write("spool/inbox/x.in", text);
        let mut command = workdir.command(&["watch", "--once"]);
        let ran = finish(command.env("FAILPOINTS", "close=return"), b"");
        ran.fails(3, &format!("cannot write to the {folder} folder"));
        assert_contains(&ran.stderr, "cannot write the metrics");
        assert_eq!(workdir.files("spool/inbox"), ["x.in"]);
        assert_eq!(workdir.files(format!("spool/{folder}")), NOTHING);
    }
}

#[test]
fn after_a_failed_sync_of_the_whole_disk_its_files_are_written_again() {
    let workdir = Workdir::new();
    (0..300).for_each(|i| drop(workdir.write(format!("spool/inbox/{i}.in"), CLUBS)));
    let mut command = workdir.command(&["watch", "--once"]);
    // Only a large group is synced with its whole disk, so the first commit waits for one.
    let ran = finish(command.env("FAILPOINTS", "syncfs=1*return;smallest-group=1*return(64)"), b"");
    ran.fails(0, "300 solved");
    assert_contains(&ran.stderr, "Input/output error");
}

#[test]
#[ignore = "needs root, sshfs and openssh-sftp-server"]
fn a_full_disk_behind_sshfs_publishes_no_cut_answer() {
    let workdir = Workdir::new();
    let far = Mount::tmpfs(&workdir, "far");
    let _outbox = Mount::sshfs(&workdir, "outbox", &far);
    fs::write(far.path.join("ballast"), vec![0; 248 << 10]).unwrap();
    let (input, answer) = free_clubs(5000);
    let daemon = Daemon::start(&workdir);
    daemon.drop_file("x.in", input);
    daemon.wait_until_waiting("x.in", "cannot write to the outbox");
    assert!(!far.path.join("x.out").exists());
    fs::remove_file(far.path.join("ballast")).unwrap();
    daemon.archived("x.in");
    assert_eq!(workdir.read("spool/far/x.out"), answer);
}

#[test]
#[ignore = "needs root"]
fn the_late_bytes_of_an_unseen_writer_reach_another_mount() {
    let workdir = hasty();
    let _mount = Mount::tmpfs(&workdir, "quarantine");
    let mut daemon = unprivileged_daemon(&workdir);
    let mut writer = fs::File::create(workdir.write("upload", "")).unwrap();
    writer.write_all(b"4\n1 4\n").unwrap();
    fs::rename(workdir.path("upload"), workdir.path("spool/inbox/x.in")).unwrap();
    daemon.wait_for_log("x.in: quarantined");
    writer.write_all(b"0\n").unwrap();
    daemon.wait_for_log("x.in was written to after it had left the inbox");
    assert_eq!(versions(&workdir, "spool/quarantine", "x.in"), ["4\n1 4\n0\n"]);

    // The writer outlasts a later drop of its name, and a restart.
    daemon.move_in("x.in", "later\n");
    daemon.wait_until("the later drop is refused", || daemon.status()["refused"] == 2);
    daemon.stop();
    writer.write_all(b"0\n0\n").unwrap();
    once(&workdir).fails(0, "0 solved");
    let kept = versions(&workdir, "spool/quarantine", "x.in");
    assert!(kept[0] == "later\n" && kept.contains(&CLUBS.to_owned()), "{kept:?}");
}

#[test]
#[ignore = "needs root"]
fn a_good_drop_does_not_wait_behind_unreadable_files() {
    let workdir = Workdir::new();
    (0..500).for_each(|i| chmod(workdir.write(format!("spool/inbox/{i}.in"), CLUBS), 0o600));
    let daemon = unprivileged_daemon(&workdir);
    daemon.wait_until("all are held", || {
        workdir.read("spool/state/solverd.prom").contains("held_files 500")
    });
    daemon.move_in("400.in", CLUBS);
    chmod(workdir.path("spool/inbox/450.in"), 0o644);
    assert_eq!([daemon.answer("400.out"), daemon.answer("450.out")], [CLUBS_ANSWER; 2]);
}

#[test]
fn no_temporary_file_is_left_at_any_low_limit_of_open_files() {
    for limit in 10..18 {
        let workdir = Workdir::new();
        (0..60).for_each(|i| drop(workdir.write(format!("spool/inbox/a/{i}.in"), CLUBS)));
        let script = format!("ulimit -n {limit} && exec {BINARY} watch --once --workers 8");
        finish(workdir.program("sh").args(["-c", &script]), b"");
        let temporary = workdir.files("").into_iter().filter(|name| name.ends_with(".tmp"));
        assert_eq!(temporary.collect::<Vec<_>>(), NOTHING, "{limit}");
        once(&workdir).exits(0);
        assert_eq!(versions(&workdir, "spool/outbox", ""), [CLUBS_ANSWER; 60], "{limit}");
    }
}
