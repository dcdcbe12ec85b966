//! Folders that are full, read-only, unreadable, silent, or on another mount.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use super::arrivals::assert_answered_once;
use super::*;

/// A small tmpfs, for as long as this lives.
struct Mount(PathBuf);

impl Mount {
    fn new(sandbox: &Sandbox, folder: &str) -> Self {
        let path = sandbox.path(format!("spool/{folder}"));
        fs::create_dir_all(&path).unwrap();
        finish(
            Command::new("mount").args(["-t", "tmpfs", "-o", "size=256k", "tmpfs"]).arg(&path),
            b"",
        )
        .exits(0);
        Self(path)
    }

    fn remount(&self, option: &str) {
        finish(Command::new("mount").args(["-o", &format!("remount,{option}")]).arg(&self.0), b"")
            .exits(0);
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// Drops files that need `folder`, expects them to wait for `reason`, and then has it `mended`.
fn held_until(sandbox: &Sandbox, folder: &str, reason: &str, mend: impl FnOnce()) {
    let mut daemon = Daemon::start(sandbox);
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
    assert_eq!(versions(sandbox, "spool/logs", "").concat().matches("result:").count(), 20);
    assert_eq!(
        sandbox.files("spool/quarantine").len(),
        if folder == "quarantine" { 40 } else { 0 }
    );
    let log = daemon.log();
    assert_eq!(
        [log.matches("stay queued").count(), log.matches("no longer held").count()],
        [1, 1],
        "{log}"
    );
    assert_nothing_hidden(sandbox);
}

const WRITTEN: [&str; 4] = ["outbox", "logs", "archive", "quarantine"];

#[test]
fn a_folder_that_cannot_be_made_holds_files_up() {
    for folder in WRITTEN {
        let sandbox = hasty();
        let obstacle = sandbox.write(format!("spool/{folder}"), "");
        held_until(&sandbox, folder, "File exists", || fs::remove_file(obstacle).unwrap());
    }
}

#[test]
fn once_gives_up_on_a_hold_that_lasts() {
    let sandbox = Sandbox::new();
    sandbox.write("spool/outbox", "");
    sandbox.write("spool/inbox/x.in", CLUBS);
    once(&sandbox).fails(3, "1 held up by the machine");
    assert_eq!(sandbox.files("spool/inbox"), ["x.in"]);
}

#[test]
#[ignore = "needs root"]
fn a_full_or_read_only_folder_holds_files_up() {
    for folder in WRITTEN {
        let sandbox = hasty();
        let mount = Mount::new(&sandbox, folder);
        mount.remount("ro");
        held_until(&sandbox, folder, "Read-only", || mount.remount("rw"));

        let sandbox = hasty();
        let mount = Mount::new(&sandbox, folder);
        let ballast = mount.0.join("ballast");
        fs::write(&ballast, vec![0; 1 << 20]).unwrap_err();
        held_until(&sandbox, folder, "No space left", || fs::remove_file(ballast).unwrap());
    }
}

#[test]
#[ignore = "needs root"]
fn status_says_why_even_when_the_whole_disk_is_full() {
    let sandbox = Sandbox::new();
    let mount = Mount::new(&sandbox, "");
    let mut daemon = Daemon::start(&sandbox);
    let upload = sandbox.write("spool/upload", CLUBS);
    fs::write(mount.0.join("ballast"), vec![0; 1 << 20]).unwrap_err();
    fs::rename(upload, sandbox.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "No space left");
    fs::remove_file(mount.0.join("ballast")).unwrap();
    assert_answered_once(&sandbox, &mut daemon);
}

#[test]
#[ignore = "needs root"]
fn every_folder_may_be_a_mount_of_its_own() {
    for step in ["copy-staged", "copied", "retired"] {
        let sandbox = hasty();
        let _mounts = ["inbox", "outbox", "logs", "archive", "quarantine", "state"]
            .map(|it| Mount::new(&sandbox, it));
        let time = |path: PathBuf| fs::metadata(path).unwrap().modified().unwrap();
        let written = time(sandbox.write("spool/inbox/a/x.in", CLUBS));
        super::crashes::kill_at(&sandbox, step);
        sandbox.write("spool/inbox/a/bad.in", BROKEN);
        once(&sandbox).exits(1);
        assert_eq!(versions(&sandbox, "spool/archive", ""), [CLUBS]);
        assert_eq!(time(sandbox.path("spool/archive/a/x.in")), written);

        sandbox.run(&["retry", "--all"]).exits(0);
        assert_eq!(versions(&sandbox, "spool/inbox", ""), [BROKEN]);
        assert_eq!(sandbox.files("spool/quarantine"), NOTHING);
        assert_nothing_hidden(&sandbox);
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_that_grows_during_its_copy_is_not_deleted() {
    let sandbox = Sandbox::new();
    let _mount = Mount::new(&sandbox, "archive");
    let daemon = Daemon::start_with(
        &sandbox,
        sandbox.command(&["watch"]).env("FAILPOINTS", "copied=1*sleep(1000)"),
    );
    let other_name = sandbox.write("x", KEYS);
    fs::hard_link(&other_name, sandbox.path("spool/inbox/x.in")).unwrap();
    daemon.archived("x.in");
    fs::write(other_name, CLUBS).unwrap();
    daemon.wait_for_log("x.in: solved as clubs");
    assert_eq!(versions(&sandbox, "spool/archive", ""), [CLUBS, KEYS]);
}

#[test]
#[ignore = "needs root"]
fn unreadable_at_first_and_without_the_lease() {
    let sandbox = Sandbox::new();
    let permit =
        |path: PathBuf, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    permit(sandbox.path(""), 0o777);
    finish(sandbox.program("cp").args([BINARY, "solverd"]), b"").exits(0);
    let mut command = sandbox.program("setpriv");
    command.args(["--reuid=65534", "--regid=65534", "--clear-groups", "./solverd", "watch"]);
    let mut daemon = Daemon::start_with(&sandbox, &mut command);

    permit(sandbox.write("upload", "4\n"), 0o600);
    let mut writer = fs::File::options().append(true).open(sandbox.path("upload")).unwrap();
    fs::rename(sandbox.path("upload"), sandbox.path("spool/inbox/x.in")).unwrap();
    daemon.wait_until_waiting("x.in", "Permission denied");
    writer.write_all(&CLUBS.as_bytes()[2..]).unwrap();
    permit(sandbox.path("spool/inbox/x.in"), 0o644);
    assert_answered_once(&sandbox, &mut daemon);
}

#[test]
#[ignore = "needs root"]
fn with_no_events_it_polls_and_says_so() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("spool/inbox/share")).unwrap();
    let daemon = Daemon::start(&sandbox);
    // The watch stays on the folder that this covers.
    let _mount = Mount::new(&sandbox, "inbox/share");
    daemon.drop_file("share/x.in", CLUBS);
    assert_eq!(daemon.answer("share/x.out"), CLUBS_ANSWER);
    daemon.wait_for_log("falling back on polling the inbox: files arrive, but no events do");
}

#[test]
#[ignore = "needs root"]
fn with_no_watches_left_it_polls_and_says_so() {
    for watches in [0, 1] {
        let sandbox = configured("watch.rescan = '1h'");
        // The limit is that of a user namespace of its own, so nothing else feels it.
        let script =
            format!("echo {watches} >/proc/sys/user/max_inotify_watches && exec {BINARY} watch");
        let daemon = Daemon::start_with(
            &sandbox,
            sandbox.program("unshare").args(["-Ur", "sh", "-c", &script]),
        );
        fs::create_dir(sandbox.path("spool/inbox/a")).unwrap();
        daemon.wait_for_log("falling back on polling the inbox: no watches are left");
        daemon.drop_file("a/x.in", CLUBS);
        assert_eq!(daemon.answer("a/x.out"), CLUBS_ANSWER);
    }
}
