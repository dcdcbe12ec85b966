//! What a sender and a worker say to each other about one order.
//!
//! Orders do not wait in a stream. The sender must choose the worker, for its languages and for
//! what it has compiled, and a lost order is simply sent again. So the server only passes these
//! notes on, and a full or restarted server loses nothing.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Error;
use crate::judge::remote::Reply;

/// Where every worker answers with its info. The first release neither listens here nor below.
pub(super) const ROLL_CALL: &str = "solverd.v1.judges";

/// How often a worker says that it still has an order.
pub(super) const PULSE: Duration = Duration::from_secs(1);
/// A worker that has said nothing for this long is taken for dead.
pub(super) const SILENCE: Duration = Duration::from_secs(5);

/// Where the worker with this id takes orders. It writes its notes to the order's reply subject.
pub(super) fn orders(worker: u64) -> String {
    format!("{ROLL_CALL}.{worker}")
}

/// A worker's note. The sender answers each but the last, so the worker also hears if it is gone.
#[derive(Serialize, Deserialize)]
pub(super) enum Note {
    Pulse,
    /// The pulse of an order that still waits for a slot.
    Queued,
    /// The answer is these bytes of the file.
    Need {
        hash: String,
        offset: usize,
        length: usize,
    },
    /// The next bytes of the reply follow the note.
    Part,
    Done(Box<Reply>),
}

impl Note {
    /// A line of JSON, and then `bytes`.
    pub(super) fn with(&self, bytes: &[u8]) -> Result<Bytes, Error> {
        Ok([&serde_json::to_vec(self)?[..], b"\n", bytes].concat().into())
    }

    pub(super) fn open(message: &[u8]) -> Result<(Self, &[u8]), Error> {
        let end = memchr::memchr(b'\n', message).ok_or("a message is not solverd's")?;
        Ok((serde_json::from_slice(&message[..end])?, &message[end + 1..]))
    }
}
