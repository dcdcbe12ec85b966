//! Solving and judging on other machines, through a NATS server. All async code is in here.
//!
//! Every job waits in a JetStream work queue, which has a subject for each set of [`needs`]. Workers
//! announce themselves in a key-value bucket, and [`files`] travel by hash through an object store.
//!
//! The server only carries work, and the sender's folders are the record. So anything on the server
//! may be lost, and the sender then sends it again.

mod executor;
mod files;
mod host;
mod jobs;
mod judges;
mod link;
mod login;
mod named_locks;
mod needs;
mod other_release;
mod parcel;
mod roster;
mod sender;
mod solver;
mod solving;
mod speed;
mod streams;
mod warnings;
mod wire;
mod worker;

pub(crate) use host::Host;
pub(crate) use judges::Judges;
pub(crate) use sender::Sender;
pub(crate) use solver::engine;
pub(crate) use worker::serve;

/// Any failure to talk to the server. All are handled alike: say why, and try again later.
type Error = async_nats::Error;
