//! Real file systems for the tests that need root. Each is unmounted when it is dropped.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use super::*;

pub(super) struct Mount {
    pub(super) path: PathBuf,
    loop_device: Option<String>,
}

impl Mount {
    /// A small tmpfs on `spool/FOLDER`.
    pub(super) fn tmpfs(workdir: &Workdir, folder: &str) -> Self {
        Self::by(workdir, folder, &["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs"])
    }

    /// An empty exFAT, which ignores letter case and forbids some characters.
    pub(super) fn exfat(workdir: &Workdir, folder: &str) -> Self {
        let run = |args: &[&str]| {
            finish(workdir.program(args[0]).args(&args[1..]), b"").exits(0).to_owned()
        };
        let image = format!("{folder}.img");
        run(&["truncate", "-s", "8M", &image]);
        run(&["mkfs.exfat", &image]);
        let device = run(&["losetup", "--find", "--show", &image]).trim().to_owned();
        let mut mount = Self::by(workdir, folder, &["mount.exfat-fuse", &device]);
        mount.loop_device = Some(device);
        mount
    }

    /// The folder of `far` through sshfs, whose server is a child process and not on any network.
    pub(super) fn sshfs(workdir: &Workdir, folder: &str, far: &Self) -> Self {
        workdir.script("ssh", "exec /usr/lib/openssh/sftp-server 2>/dev/null");
        let option = format!("ssh_command={}", workdir.path("ssh").display());
        Self::by(
            workdir,
            folder,
            &["sshfs", "-o", &option, &format!("none:{}", far.path.display())],
        )
    }

    fn by(workdir: &Workdir, folder: &str, command: &[&str]) -> Self {
        let path = workdir.path(format!("spool/{folder}"));
        fs::create_dir_all(&path).unwrap();
        let status = workdir.program(command[0]).args(&command[1..]).arg(&path).status();
        assert!(status.unwrap().success(), "{command:?}");
        Self { path, loop_device: None }
    }

    pub(super) fn remount(&self, option: &str) {
        let option = format!("remount,{option}");
        finish(Command::new("mount").args(["-o", &option]).arg(&self.path), b"").exits(0);
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.path).status();
        if let Some(device) = &self.loop_device {
            let _ = Command::new("losetup").args(["--detach", device]).status();
        }
    }
}

pub(super) fn chmod(path: PathBuf, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A daemon that runs as `nobody`, and so cannot see root's writers or read root's private files.
pub(super) fn unprivileged_daemon(workdir: &Workdir) -> Daemon<'_> {
    fs::create_dir_all(workdir.path("spool/inbox")).unwrap();
    ["", "spool", "spool/inbox"].into_iter().for_each(|folder| chmod(workdir.path(folder), 0o777));
    finish(workdir.program("cp").args([BINARY, "solverd"]), b"").exits(0);
    let mut command = workdir.program("setpriv");
    command.args(["--reuid=65534", "--regid=65534", "--clear-groups", "./solverd", "watch"]);
    Daemon::start_with(workdir, &mut command)
}
