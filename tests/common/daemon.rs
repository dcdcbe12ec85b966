//! A running `solverd watch`, with its folders under `spool/` in a sandbox.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, kill_process};

use super::{Workdir, eventually};

/// Killed when it is dropped.
pub(crate) struct Daemon<'a> {
    workdir: &'a Workdir,
    child: Child,
    stderr: PathBuf,
}

impl<'a> Daemon<'a> {
    /// Starts `solverd watch`, which reads the sandbox's `config.toml` if there is one.
    #[track_caller]
    pub(crate) fn start(workdir: &'a Workdir) -> Self {
        Self::start_with(workdir, &mut workdir.command(&["watch"]))
    }

    /// Starts `command` and waits until it watches.
    #[track_caller]
    pub(crate) fn start_with(workdir: &'a Workdir, command: &mut Command) -> Self {
        let daemon = Self::spawn(workdir, command);
        daemon.wait_for_log("ready, with");
        daemon
    }

    /// Starts `command` and does not wait for anything.
    pub(crate) fn spawn(workdir: &'a Workdir, command: &mut Command) -> Self {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let stderr = workdir.path(format!("stderr-{}", RUNS.fetch_add(1, Ordering::Relaxed)));
        let child = command.stderr(File::create(&stderr).unwrap()).spawn().unwrap();
        Self { workdir, child, stderr }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Writes a file straight into the inbox, as `cp` does.
    pub(crate) fn drop_file(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        self.workdir.write(Path::new("spool/inbox").join(name), bytes);
    }

    /// Writes a file elsewhere and moves it into the inbox, as `mv` does.
    pub(crate) fn move_in(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let finished = self.workdir.write("upload", bytes);
        fs::rename(finished, self.workdir.path("spool/inbox").join(name)).unwrap();
    }

    /// Waits for a file in the outbox, and reads it.
    #[track_caller]
    pub(crate) fn answer(&self, name: impl AsRef<Path>) -> String {
        self.wait_for_file(Path::new("spool/outbox").join(name))
    }

    /// Waits for a file in the archive, and reads it.
    #[track_caller]
    pub(crate) fn archived(&self, name: impl AsRef<Path>) -> String {
        self.wait_for_file(Path::new("spool/archive").join(name))
    }

    /// Waits for an input in the quarantine, and reads its `.err`.
    #[track_caller]
    pub(crate) fn quarantined(&self, name: impl AsRef<Path>) -> String {
        let input = Path::new("spool/quarantine").join(name);
        self.wait_for_file(&input);
        self.workdir.read(input.with_extension("err"))
    }

    #[track_caller]
    pub(crate) fn wait_for_file(&self, name: impl AsRef<Path>) -> String {
        let path = self.workdir.path(name);
        self.wait_until(&format!("{path:?} exists"), || path.is_file());
        self.workdir.read(path)
    }

    /// What `solverd status --json` says.
    pub(crate) fn status(&self) -> serde_json::Value {
        let ran = self.workdir.run(&["status", "--json"]);
        serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error}: {ran:?}"))
    }

    /// Waits until `status` shows that the input `name` waits for a reason that contains `reason`.
    #[track_caller]
    pub(crate) fn wait_until_waiting(&self, name: &str, reason: &str) {
        self.wait_until(&format!("{name} waits because {reason:?}"), || {
            let status = self.status();
            let mut waiting = status["waiting"].as_array().unwrap().iter();
            waiting.any(|w| w["name"] == name && w["reason"].as_str().unwrap().contains(reason))
        });
    }

    /// All that it has written to standard error.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[track_caller]
    pub(crate) fn wait_for_log(&self, part: &str) {
        self.wait_until(&format!("the log has {part:?}"), || self.log().contains(part));
    }

    #[track_caller]
    pub(crate) fn wait_until(&self, what: &str, condition: impl FnMut() -> bool) {
        assert!(eventually(condition), "gave up waiting until {what}; the log:\n{}", self.log());
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for the exit code, which is `None` after a death by signal.
    #[track_caller]
    pub(crate) fn wait(&mut self) -> Option<i32> {
        let ended = eventually(|| self.has_exited());
        assert!(ended, "the daemon did not exit; the log:\n{}", self.log());
        self.child.wait().unwrap().code()
    }

    /// Sends SIGTERM and expects a clean exit.
    #[track_caller]
    pub(crate) fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert_eq!(self.wait(), Some(0), "{}", self.log());
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
