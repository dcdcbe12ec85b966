//! What judging asks of the means of reaching workers.

use std::borrow::Cow;
use std::sync::Arc;

use super::order::{Order, Reply};
use super::worker_info::WorkerInfo;
use crate::judge::task::Failure;

/// Reads the file with this hash, if it is one of an order's.
pub(crate) type Files<'a> = &'a dyn Fn(&str) -> Result<Option<Cow<'a, [u8]>>, Failure>;

/// Carries orders to workers.
pub(crate) trait Transport: Send + Sync {
    /// The workers that answer, or why none can be heard. It is cheap to call often.
    fn workers(&self) -> Result<Vec<Arc<WorkerInfo>>, String>;

    /// Waits for the reply, and gives the worker the files that it asks for meanwhile. For as long
    /// as the worker has no free slot, it asks each second whether to `keep_waiting`.
    fn send(
        &self,
        worker: &WorkerInfo,
        order: &Order,
        files: Files,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<(Reply, Vec<u8>), Lost>;

    /// The words for where the workers are to be found.
    fn place(&self) -> String;
}

/// Why an order came to nothing.
pub(crate) enum Lost {
    /// The worker had left, or the connection to it broke.
    Unreached,
    /// The worker fell silent with the order in hand.
    Died,
    /// The worker did not take it, or it was taken back.
    NotBegun,
    /// The worker has failed, in these words.
    Failed(String),
    /// One of the order's files can no longer be read.
    Unreadable(Failure),
}
