//! The messages between solverd and a supervisor: a length, with any descriptors, and then JSON.
//!
//! Both ends are the same binary, so the format needs no version.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::command::Command;
use super::finished::Finished;
use super::layers::Layers;
use super::rlimits::{explain, is_shortage};

/// The first argument of a process that is to be a supervisor.
pub(super) const SUPERVISOR: &str = "__supervisor";

/// The first message to a supervisor. It answers with [`Reply::Ready`].
#[derive(Serialize, Deserialize)]
pub(super) struct SupervisorSetup {
    /// `None` for a supervisor of unconfined programs.
    pub(super) layers: Option<Layers>,
    /// The cgroup below which it may make its own.
    pub(super) cgroup: Option<OsString>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request<T> {
    /// It comes with the program's standard input and output, and up to two descriptors that cancel
    /// the run.
    Run {
        /// `None` is the last one again.
        launch: Option<T>,
        /// Whether the second descriptor is a file for the supervisor to copy the output to.
        captures: bool,
    },
    /// solverd is alive, and has no more use for the supervisor.
    End,
}

/// What to run, and where.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub(super) command: Command,
    pub(super) scratch: OsString,
}

impl Launch {
    pub(super) fn scratch(&self) -> &Path {
        self.scratch.as_ref()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// With those of the wanted layers that work.
    Ready(Option<Layers>),
    Started {
        group: i32,
    },
    Finished(Finished),
    /// The machine's fault, and not the program's.
    Failed {
        reason: String,
        /// Whether the machine has run short of something, so that another try may succeed.
        is_shortage: bool,
    },
}

impl Reply {
    pub(super) fn failed(error: io::Error) -> Self {
        let error = explain(error);
        Self::Failed { is_shortage: is_shortage(&error), reason: error.to_string() }
    }
}

pub(super) fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    let bytes = [&json.len().to_le_bytes()[..], &json].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    let sent = retry_on_intr(|| {
        sendmsg(socket, &[IoSlice::new(&bytes)], &mut control, SendFlags::NOSIGNAL)
    })?;
    socket.write_all(&bytes[sent..])
}

pub(super) fn receive<T: DeserializeOwned>(
    mut socket: &UnixStream,
) -> io::Result<(T, Vec<OwnedFd>)> {
    // Waiting in `recvmsg` would also wake us in vain when the other end reads our last message.
    retry_on_intr(|| poll(&mut [PollFd::new(socket, PollFlags::IN)], None))?;
    let mut length = [0; size_of::<usize>()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    if received.flags.contains(ReturnFlags::CTRUNC) {
        return Err(Errno::MFILE.into());
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(passed) = message {
            descriptors.extend(passed);
        }
    }
    let mut json = vec![0; usize::from_le_bytes(length)];
    socket.read_exact(&mut json)?;
    Ok((serde_json::from_slice(&json)?, descriptors))
}
