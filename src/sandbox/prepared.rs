//! A command that is ready to start. A supervisor keeps its last one, since the next test most often
//! needs the same again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};

use super::command::{Command, Limits, search_path};
use super::confine::{Confinement, FileRules};
use super::wire::Task;
use crate::sys::exec::{Exec, Memory};

pub(super) struct Prepared {
    exec: Exec,
    rules: Option<FileRules>,
}

impl Prepared {
    pub(super) fn new(Task { command, scratch }: &Task) -> io::Result<Self> {
        let (program, arguments) = command.argv.split_first().ok_or(Errno::INVAL)?;
        let program = Path::new(scratch).join(program).into();
        let argv = [program].into_iter().chain(arguments.iter().cloned());
        Ok(Self { exec: Exec::new(argv, variables(command, scratch))?, rules: None })
    }

    /// Starts the `task` that it was made from.
    pub(super) fn spawn(
        &mut self,
        task: &Task,
        confinement: Option<&Confinement>,
        streams: [BorrowedFd; 3],
    ) -> io::Result<Pid> {
        let (limits, scratch) = (task.command.limits, task.scratch());
        let confined = match confinement.zip(task.command.access.as_ref()) {
            Some((confinement, access)) => {
                let rules = confinement.rules(self.rules.take(), access, scratch)?;
                Some((confinement, &*self.rules.insert(rules)))
            }
            None => None,
        };
        // Only a tracer can tell a small program's own peak from one that it has inherited.
        let is_traced = confined.is_some_and(|(confinement, _)| confinement.layers.tracer);
        let memory = if is_traced { Memory::Shared } else { Memory::Copied };
        let folder = std::ffi::CString::new(task.scratch.as_encoded_bytes())?;
        self.exec.spawn(memory, streams, &|| {
            rustix::process::chdir(&*folder)?;
            set_apart(limits)?;
            confined.map_or(Ok(()), |(confinement, rules)| confinement.enter(rules, limits))
        })
    }
}

/// Each as `NAME=value`.
fn variables(command: &Command, scratch: &OsString) -> impl Iterator<Item = OsString> {
    let usual = [
        ("PATH", search_path()),
        ("LANG", "C.UTF-8".into()),
        ("HOME", scratch.clone()),
        ("TMPDIR", scratch.clone()),
    ];
    let mut variables = BTreeMap::from(usual.map(|(name, value)| (OsString::from(name), value)));
    variables.extend(command.env.iter().cloned());
    variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref()))
}

/// What every program's first process does before `exec`, whether it is confined or not.
fn set_apart(limits: Limits) -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    for (resource, limit) in [
        (Resource::Core, 0),
        (Resource::Stack, limits.stack()),
        (Resource::Fsize, limits.file_size()),
    ] {
        let maximum = getrlimit(resource).maximum;
        let current = Some(limit.min(maximum.unwrap_or(u64::MAX)));
        setrlimit(resource, Rlimit { current, maximum })?;
    }
    Ok(())
}
