//! Drives the real binary on real folders.

// Each test binary uses its own part of this harness.
#![allow(dead_code)]

pub(crate) mod browser;
pub(crate) mod daemon;
pub(crate) mod manual;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

const LONGEST_COMMAND: Duration = Duration::from_mins(10);

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_solverd");

/// A clubs input, and its answer.
pub(crate) const CLUBS: &str = "4\n1 4\n0\n0\n0\n";
pub(crate) const CLUBS_ANSWER: &str = "4 1 2 3\n";
pub(crate) const KEYS: &str = "2\n0.4 0.5\n0.5 0.6\n0\n";
pub(crate) const BINCOIN: &str = "5 3\n3 1 4 2 5\n5 2 4 1 3\n4 1 3 2 5\n";
/// A clubs input that names a club which does not exist.
pub(crate) const BROKEN: &str = "4\n0\n1 9\n0\n0\n";
pub(crate) const NOTHING: [&str; 0] = [];

/// A clubs input of `n` clubs that need nothing, and its answer.
pub(crate) fn free_clubs(n: usize) -> (String, String) {
    let order: Vec<_> = (1..=n).map(|club| club.to_string()).collect();
    (format!("{n}\n{}", "0\n".repeat(n)), order.join(" ") + "\n")
}

/// An empty working directory, removed when it is dropped.
pub(crate) struct Workdir(tempfile::TempDir);

/// What a finished command left behind.
#[derive(Debug)]
pub(crate) struct Ran {
    /// -1 after a signal.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Workdir {
    pub(crate) fn new() -> Self {
        Self(tempfile::Builder::new().prefix("solverd-test-").tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes the folders that lead to it.
    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes an executable shell script, in which `$HERE` is this folder.
    pub(crate) fn script(&self, name: &str, body: &str) {
        // A file that this process held open while another test forked could not be executed.
        let text = format!("#!/bin/sh\nHERE='{}'\n{body}\n", self.0.path().display());
        let mut writer = self.program("sh");
        writer.args(["-c", r#"cat >"$0.new" && chmod +x "$0.new" && mv "$0.new" "$0""#, name]);
        assert_eq!(finish(&mut writer, text.as_bytes()).code, 0);
    }

    #[track_caller]
    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Everything but folders below `folder`, hidden files too, as sorted relative paths.
    pub(crate) fn files(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let folder = self.path(folder);
        let mut files: Vec<_> = walkdir::WalkDir::new(&folder)
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| entry.path().strip_prefix(&folder).unwrap().to_string_lossy().into())
            .collect();
        files.sort();
        files
    }

    /// `solverd ARGS` in this folder, shielded from the settings of whoever runs the tests.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Any program, set up as [`Workdir::command`] sets up solverd.
    pub(crate) fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        for name in ["SOLVERD_CONFIG", "RUST_LOG", "FAILPOINTS", "NOTIFY_SOCKET", "JOURNAL_STREAM"]
        {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        finish(&mut self.command(args), b"")
    }

    pub(crate) fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        finish(&mut self.command(args), stdin.as_ref())
    }
}

impl Ran {
    /// The standard output of a command that must have exited with `code`.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &str {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        &self.stdout
    }

    /// Expects `code`, no result, and `reason` on standard error.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, reason: &str) {
        assert_contains(&self.stderr, reason);
        assert_eq!(self.exits(code), "");
    }
}

/// Runs `command` to its end, which must come before a deadline that only a hang can miss.
pub(crate) fn finish(command: &mut Command, stdin: &[u8]) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut pipe = child.stdin.take().unwrap();
    let process = pidfd_open(Pid::from_child(&child), PidfdFlags::empty()).unwrap();
    let (has_ended, ended) = mpsc::channel::<()>();
    let output = std::thread::scope(|scope| {
        let command = &*command;
        scope.spawn(move || {
            if ended.recv_timeout(LONGEST_COMMAND) == Err(RecvTimeoutError::Timeout) {
                let _ = pidfd_send_signal(process, Signal::KILL);
                panic!("{command:?} did not end");
            }
        });
        // A command may well refuse its input before it has read all of it.
        scope.spawn(move || pipe.write_all(stdin).ok());
        let output = child.wait_with_output().unwrap();
        drop(has_ended);
        output
    });
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// Whether `condition` comes true before a deadline that only a hang can miss.
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

#[track_caller]
pub(crate) fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(eventually(condition), "gave up waiting until {what}");
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
