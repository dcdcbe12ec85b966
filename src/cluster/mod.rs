//! Solving on other machines, through a NATS JetStream work queue. All async code is in here.
//!
//! The server is a means of transport and never the truth. Whatever it loses, the sender sends
//! again; whatever no living sender wants, the next to look deletes.

mod janitor;
mod link;
mod parcel;
mod remote;
mod sender;
mod wire;
mod worker;

pub(crate) use remote::engine;
pub(crate) use sender::Sender;
pub(crate) use worker::serve;

/// Any failure to talk to the server. All are handled alike: say why, and try again later.
type Error = async_nats::Error;
