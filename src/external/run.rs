//! Runs one command under limits, through a supervisor: a second solverd process that outlives
//! this one just long enough to clean up.
//!
//! The supervisor reads a [`Request`] and the files' bytes from its standard input, whose end
//! tells it that we are gone. It writes [`Event`]s and then the program's output. Each side reads
//! all that the other has to say before it speaks, so neither can block the other for good.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::Pid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::scratch;
use crate::job::Usage;
use crate::sys::process::kill_group;

/// What a program may use, together with its children.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Limits {
    pub(super) time: Duration,
    pub(super) memory: u64,
    pub(super) output: u64,
}

/// What a program is given.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    pub(super) stdin: &'a [u8],
    /// Files for its scratch folder, by relative path.
    pub(super) files: &'a [(&'a str, &'a [u8])],
    /// A file of the scratch folder in which it may leave a message.
    pub(super) message_file: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) argv: Vec<OsString>,
    pub(super) limits: Limits,
    pub(super) scratch: OsString,
    pub(super) stdin_length: u64,
    pub(super) file_lengths: Vec<(String, u64)>,
    pub(super) message_file: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Started {
        group: i32,
    },
    Ended {
        report: Report,
        output_length: usize,
    },
    /// The machine's fault, not the program's.
    Failed(String),
}

/// How a run went.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) ending: Ending,
    pub(super) usage: Usage,
    /// The start of its message file, or else the end of its standard error, in printable lines.
    pub(super) last_words: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    Exit(i32),
    Signal(i32),
    OverTime,
    OverMemory,
    OverOutput,
}

/// Runs `argv` and returns its report and standard output. An error is the machine's fault.
pub(super) fn run(
    argv: Vec<OsString>,
    limits: Limits,
    inputs: &Inputs,
) -> io::Result<(Report, Vec<u8>)> {
    // The supervisor makes the folder, so that it never exists without somebody to remove it.
    let name = format!("solverd-{:016x}", RandomState::new().hash_one(std::process::id()));
    let scratch = std::path::absolute(std::env::temp_dir().join(name))?;
    let file_lengths = inputs.files.iter().map(|&(name, bytes)| (name.into(), bytes.len() as u64));
    let request = Request {
        argv,
        limits,
        scratch: scratch.clone().into(),
        stdin_length: inputs.stdin.len() as u64,
        file_lengths: file_lengths.collect(),
        message_file: inputs.message_file.map(String::from),
    };
    // This path is the running binary even when an upgrade has replaced it on disk. The group of
    // its own keeps a terminal's Ctrl-C away.
    let mut supervisor = Command::new("/proc/self/exe")
        .arg0("solverd")
        .arg("supervise")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let result = converse(&mut supervisor, &request, inputs);
    let _ = supervisor.wait();
    if result.is_err() {
        scratch::remove(&scratch);
    }
    result
}

fn converse(
    supervisor: &mut Child,
    request: &Request,
    inputs: &Inputs,
) -> io::Result<(Report, Vec<u8>)> {
    let mut lifeline = supervisor.stdin.take().expect("it is piped");
    let mut events = BufReader::new(supervisor.stdout.take().expect("it is piped"));
    // A supervisor that stops reading has failed, and its next event says why.
    let _ = send(&mut lifeline, request).and_then(|()| {
        lifeline.write_all(inputs.stdin)?;
        inputs.files.iter().try_for_each(|(_, bytes)| lifeline.write_all(bytes))
    });
    let mut running = None;
    loop {
        match receive(&mut events) {
            Ok(Event::Started { group }) => running = Pid::from_raw(group),
            Ok(Event::Ended { report, output_length }) => {
                let mut output = vec![0; output_length];
                events.read_exact(&mut output)?;
                return Ok((report, output));
            }
            Ok(Event::Failed(reason)) => return Err(io::Error::other(reason)),
            Err(_) => {
                running.into_iter().for_each(kill_group);
                return Err(io::Error::other("its supervisor was killed"));
            }
        }
    }
}

pub(super) fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

pub(super) fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
