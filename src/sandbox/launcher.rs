//! solverd's side of a run. It keeps supervisors between runs, since starting one costs more than a
//! small test does.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Stdio};
use std::sync::OnceLock;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::Pid;

use super::blob::{Blob, read_range};
use super::cancellation::Cancellation;
use super::command::{Command, Streams};
use super::finished::Finished;
use super::idle::Idle;
use super::layers::Layers;
use super::rlimits::{Inherited, explain, is_shortage, shortage};
use super::scratch::{self, Scratch};
use super::wire::{self, Launch, Reply, Request, SupervisorSetup};
use super::{cgroup, disk, tree};
use crate::sys::files;

/// Output is captured on the disk of the scratch folders if that has this much room, and else in
/// memory, where it cannot take the room of a program's own files.
const ROOM_FOR_OUTPUT: u64 = 4 << 30;

/// Call this before the process has a second thread or a child.
pub(crate) fn prepare_process() {
    Inherited::Processes.raise();
    files::raise_open_file_limit();
    files::ignore_file_signals();
    cgroup::delegated();
}

/// Runs programs, for any number of threads at once. Dropping it ends its supervisors.
#[derive(Default)]
pub(crate) struct Launcher {
    idle: Idle<Supervisor>,
    layers: OnceLock<Layers>,
}

impl Launcher {
    /// Runs `command` in `scratch` to its end. An error is the machine's fault, and comes
    /// whenever the machine may have decided how the program ended.
    pub(crate) fn run(
        &self,
        command: &Command,
        scratch: &Scratch,
        streams: Streams,
    ) -> io::Result<Finished> {
        self.run_until(command, scratch, streams, &[])
    }

    /// The same, but the program is killed as soon as one of at most two `cancellations` is raised.
    pub(crate) fn run_until(
        &self,
        command: &Command,
        scratch: &Scratch,
        streams: Streams,
        cancellations: &[&Cancellation],
    ) -> io::Result<Finished> {
        let (finished, stdout) = self.launch(command, scratch, streams, cancellations)?;
        Ok(Finished { stdout: stdout.into_vec()?, ..finished })
    }

    /// The same, but the output comes apart, and is not read if it is large.
    pub(crate) fn launch(
        &self,
        command: &Command,
        scratch: &Scratch,
        streams: Streams,
        cancellations: &[&Cancellation],
    ) -> io::Result<(Finished, Blob<'static>)> {
        let layers = command.access.as_ref().map(|_| self.layers()).transpose()?;
        let run = |mut supervisor: Supervisor| {
            let ran = supervisor.run(command, scratch, streams, cancellations)?;
            self.idle.put(supervisor);
            Ok(ran)
        };
        let idle = self.take_idle(layers.is_some(), scratch);
        let ran = idle.map_or_else(|| Supervisor::start(layers), Ok).and_then(run).map_err(explain);
        // Each holds processes and descriptors that the next try may need.
        if ran.as_ref().is_err_and(is_shortage) {
            self.idle.clear();
        }
        ran
    }

    /// The layers that confine programs here. The error says why the base is missing.
    pub(crate) fn layers(&self) -> io::Result<Layers> {
        if let Some(&layers) = self.layers.get() {
            return Ok(layers);
        }
        let wanted = Layers::wanted();
        if wanted.landlock < 1 {
            return Err(io::Error::other(
                "Landlock is missing: it needs Linux 5.13 or later, with `landlock` in the \
                 kernel's `lsm=` list, and a container or service that allows its system calls",
            ));
        }
        // A process cannot leave its namespaces again, so trying them takes a whole supervisor.
        // A passing shortage must not cost a layer for the rest of solverd's life.
        let supervisor = match Supervisor::start(Some(wanted)).map_err(explain) {
            Err(error) if !is_shortage(&error) => {
                log::debug!("the sandbox has no namespaces: {error}");
                Supervisor::start(Some(Layers { namespaces: false, ..wanted })).map_err(explain)
            }
            started => started,
        }?;
        let found = supervisor.layers.unwrap_or(wanted);
        self.idle.put(supervisor);
        Ok(*self.layers.get_or_init(|| found))
    }

    /// Prefers the one that last ran in `scratch`, which may have the command ready.
    fn take_idle(&self, is_confining: bool, scratch: &Scratch) -> Option<Supervisor> {
        let fitness = |supervisor: &Supervisor| {
            let is_ready = supervisor.last_command_in(scratch).is_some();
            (supervisor.layers.is_some() == is_confining).then_some(is_ready)
        };
        std::iter::from_fn(|| self.idle.take(fitness))
            .find_map(|mut supervisor| supervisor.is_alive().then_some(supervisor))
    }
}

struct Supervisor {
    process: Child,
    /// Its end tells the supervisor that solverd is gone.
    socket: UnixStream,
    layers: Option<Layers>,
    /// What it has been told to run last.
    last: Option<Launch>,
    /// The file to which it copies standard output. It serves the next run too, unless a large
    /// output stays in it.
    capture: Option<File>,
}

impl Supervisor {
    fn start(layers: Option<Layers>) -> io::Result<Self> {
        scratch::sweep_once();
        let cgroup = layers.filter(|layers| layers.cgroup).and_then(|_| cgroup::delegated());
        let (socket, theirs) = UnixStream::pair()?;
        // This path is the running binary even when an upgrade has replaced it on disk. The group
        // of its own keeps a terminal's Ctrl-C away.
        let process = process::Command::new("/proc/self/exe")
            .arg0("solverd")
            .arg(wire::SUPERVISOR)
            .env("TMPDIR", std::path::absolute(std::env::temp_dir()).unwrap_or_default())
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut supervisor = Self { process, socket, layers, last: None, capture: None };
        wire::send(
            &supervisor.socket,
            &SupervisorSetup { layers, cgroup: cgroup.map(OsString::from) },
            &[],
        )?;
        match supervisor.reply()? {
            Reply::Ready(layers) => supervisor.layers = layers,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
        Ok(supervisor)
    }

    fn run(
        &mut self,
        command: &Command,
        scratch: &Scratch,
        Streams { stdin, stdout }: Streams,
        cancellations: &[&Cancellation],
    ) -> io::Result<(Finished, Blob<'static>)> {
        let stdin = stdin.map_or_else(|| File::open("/dev/null").map(OwnedFd::from), Ok)?;
        let captures = stdout.is_none();
        let stdout = match stdout {
            Some(stdout) => stdout.into(),
            None => self.capture.take().map_or_else(|| new_capture(scratch), Ok)?,
        };
        let is_new = self.last_command_in(scratch) != Some(command);
        if is_new {
            self.last = Some(Launch { command: command.clone(), scratch: scratch.path().into() });
        }
        let request = Request::Run { launch: self.last.as_ref().filter(|_| is_new), captures };
        let mut descriptors = vec![stdin.as_fd(), stdout.as_fd()];
        descriptors.extend(cancellations.iter().map(|cancellation| cancellation.as_fd()));
        wire::send(&self.socket, &request, &descriptors)?;
        // The other end of a pipe must see it close when the program ends, so `stdout` is
        // dropped here unless it is the capture.
        let capture = captures.then_some(stdout);
        drop(stdin);

        let finished = self.wait()?;
        let output = match (capture, finished.captured) {
            (None, _) => Blob::EMPTY,
            (Some(file), length @ ..=Blob::SMALL) => {
                read_range(self.capture.insert(file), 0..length)?.into()
            }
            (Some(file), length) => Blob::File { file, length },
        };
        Ok((finished, output))
    }

    fn last_command_in(&self, scratch: &Scratch) -> Option<&Command> {
        let last = self.last.as_ref().filter(|last| last.scratch == scratch.path().as_os_str());
        last.map(|last| &last.command)
    }

    fn wait(&mut self) -> io::Result<Finished> {
        let mut running = None;
        loop {
            match self.reply() {
                Ok(Reply::Started { group }) => running = Pid::from_raw(group),
                Ok(Reply::Finished(finished)) => return Ok(finished),
                Ok(_) => return Err(io::ErrorKind::InvalidData.into()),
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    running.into_iter().for_each(tree::kill_group);
                    return Err(error);
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn reply(&self) -> io::Result<Reply> {
        match wire::receive(&self.socket) {
            Ok((Reply::Failed { reason, is_shortage: true }, _)) => Err(shortage(reason)),
            Ok((Reply::Failed { reason, .. }, _)) => Err(io::Error::other(reason)),
            Ok((reply, _)) => Ok(reply),
            Err(_) => Err(io::Error::new(io::ErrorKind::BrokenPipe, "its supervisor was killed")),
        }
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = wire::send(&self.socket, &Request::<Launch>::End, &[]);
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.wait();
        cgroup::remove(self.process.id());
    }
}

/// A file with no name, outside of `scratch`.
fn new_capture(scratch: &Scratch) -> io::Result<File> {
    let roomy =
        scratch.path().parent().filter(|folder| disk::Disk::of(folder).room >= ROOM_FOR_OUTPUT);
    match roomy.and_then(|folder| tempfile::tempfile_in(folder).ok()) {
        Some(file) => Ok(file),
        None => Ok(memfd_create("output", MemfdFlags::CLOEXEC)?.into()),
    }
}
