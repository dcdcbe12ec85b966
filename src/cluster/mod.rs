//! Solving and judging on other machines, through a NATS server. All async code is in here.
//!
//! Inputs to solve are jobs, which wait in a JetStream work queue. The orders of judging go straight
//! to a worker, as [`notes`] explains.
//!
//! The server only carries jobs, and the sender's folders are the record. The sender sends again
//! whatever the server loses, and every process deletes the messages that no sender still wants.

mod janitor;
mod jobs;
mod link;
mod login;
mod notes;
mod orders;
mod parcel;
mod remote;
mod sender;
mod streams;
mod throttle;
mod transport;
mod wire;
mod worker;

pub(crate) use remote::engine;
pub(crate) use sender::Sender;
pub(crate) use transport::NatsTransport;
pub(crate) use worker::serve;

/// Any failure to talk to the server. All are handled alike: say why, and try again later.
type Error = async_nats::Error;
