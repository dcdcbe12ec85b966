//! The process between solverd and its programs. It runs one at a time, and leaves no process and
//! no file behind, whether the program ends or solverd does.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::Duration;
use std::{io, thread};

use rustix::io::Errno;

use super::cgroup::Cgroup;
use super::confine::Confinement;
use super::layers::Layers;
use super::prepared::ReadyCommand;
use super::rlimits::{FEWEST_OPEN_FILES, Inherited};
use super::run::{Given, Runner};
use super::wire::{self, Launch, Reply, Request, SupervisorSetup};
use super::{cgroup, namespaces, scratch};
use crate::fault::is_machine_fault;
use crate::sys::{signals, spawn};

/// A killed solverd may lose its socket a moment before the locks on its scratch folders.
const UNTIL_LOCKS_ARE_GONE: Duration = Duration::from_millis(20);

/// Acts as a supervisor until solverd is gone, if this process was started as one.
pub(crate) fn supervise_if_asked() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|argument| argument == wire::SUPERVISOR)?;
    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else {
        return Some(ExitCode::FAILURE);
    };
    if let Err(error) = serve(&socket) {
        let _ = wire::send(&socket, &Reply::failed(error), &[]);
    }
    Some(ExitCode::SUCCESS)
}

fn serve(socket: &UnixStream) -> io::Result<()> {
    let mut runner = set_up(wire::receive(socket)?.0)?;
    wire::send(socket, &Reply::Ready(runner.layers()), &[])?;
    let mut last = None;
    loop {
        let (request, mut descriptors) = match wire::receive::<Request<Launch>>(socket) {
            Ok(received) => received,
            Err(error) if is_machine_fault(&error) => return Err(error),
            Err(_) => break,
        };
        let Request::Run { launch, captures } = request else { return Ok(()) };
        if let Some(launch) = launch {
            last = Some((ReadyCommand::new(&launch)?, launch));
        }
        let (prepared, launch) = last.as_mut().ok_or(Errno::INVAL)?;
        let cancellations = descriptors.split_off(descriptors.len().min(2));
        let [stdin, output] = descriptors.try_into().map_err(|_| Errno::INVAL)?;
        let given = Given { stdin, output, captures, cancellations };
        let reply = match runner.run(socket, launch, prepared, given) {
            Ok(finished) => Reply::Finished(finished),
            Err(error) => Reply::failed(error),
        };
        if wire::send(socket, &reply, &[]).is_err() {
            scratch::remove(launch.scratch());
        }
    }
    thread::sleep(UNTIL_LOCKS_ARE_GONE);
    scratch::sweep();
    Ok(())
}

fn set_up(SupervisorSetup { layers, cgroup: parent }: SupervisorSetup) -> io::Result<Runner> {
    if Inherited::OpenFiles.hard().is_some_and(|hard| hard < FEWEST_OPEN_FILES) {
        return Err(Errno::MFILE.into());
    }
    signals::restore_defaults();
    // A program's limits are those of its command, and not those of the shell that started solverd.
    for limit in [Inherited::AddressSpace, Inherited::Data, Inherited::FileSize, Inherited::CpuTime]
    {
        limit.raise();
    }
    // Where huge pages are always on, one byte of a sparse array would count as 2 MiB.
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // They are found now, before the supervisor moves to a cgroup and to namespaces of its own.
    cgroup::counting_tasks();
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    // A set-user-ID program would be beyond the reach of our signals.
    rustix::thread::set_no_new_privs(true)?;
    // Only a kernel that has no ambient capabilities refuses.
    let _ = rustix::thread::clear_ambient_capability_set();
    let Some(layers) = layers else { return Runner::new(None) };

    spawn::close_inherited_on_exec()?;
    // If the machine runs out of memory all the same, the kernel should pick a program first.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let cgroup = parent.and_then(|parent| Cgroup::enter(parent.as_ref()).ok());
    if layers.namespaces {
        namespaces::enter()?;
    }
    let layers = Layers { cgroup: cgroup.is_some(), ..layers };
    Runner::new(Some(Confinement::new(layers, cgroup)?))
}
