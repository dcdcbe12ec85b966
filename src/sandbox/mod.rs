//! Runs one program under limits, and says what happened. It knows no config, language or verdict.
//!
//! A [`Launcher`] hands a [`Command`] to a supervisor: a second solverd process that starts the
//! program, measures it, and ends everything that it started, even if solverd itself is killed.
//! A command with an [`Access`] is also confined by the layers that work on this machine.

mod access;
mod blob;
mod calls;
mod cancellation;
mod cgroup;
mod command;
mod confine;
mod deaths;
mod disk;
mod faults;
mod finished;
mod idle;
mod input_folder;
mod launcher;
mod layers;
mod meter;
mod namespaces;
mod output;
mod prepared;
mod proxy;
mod rlimits;
mod run;
mod scratch;
mod supervisor;
mod tracer;
mod tree;
mod view;
mod wire;

pub(crate) use access::Access;
pub(crate) use blob::Blob;
pub(crate) use cancellation::Cancellation;
pub(crate) use command::{Command, Limits, Streams, search_path};
pub(crate) use finished::{Ending, Finished};
pub(crate) use input_folder::InputFolders;
pub(crate) use launcher::{Launcher, prepare_process};
pub(crate) use rlimits::low_limits;
pub(crate) use scratch::Scratch;
pub(crate) use supervisor::supervise_if_asked;
