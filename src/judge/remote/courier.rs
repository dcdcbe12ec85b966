//! What judging asks of the means of reaching workers.

use std::sync::Arc;

use super::errand::{Order, Reply};
use super::offer::Offer;

/// Carries errands to workers.
pub(crate) trait Courier: Send + Sync {
    /// The workers that answer, or why none can be heard. It is cheap to call often.
    fn workers(&self) -> Result<Vec<Arc<Offer>>, String>;

    /// Waits for the reply, and gives the worker the files that it asks for meanwhile. For as long
    /// as the worker has no free slot, it asks each second whether to `keep_waiting`.
    fn send(
        &self,
        worker: &Offer,
        order: &Order,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<(Reply, Vec<u8>), Lost>;

    /// The words for where the workers are to be found.
    fn place(&self) -> String;
}

/// Why an errand came to nothing.
pub(crate) enum Lost {
    /// The worker had left, or the connection to it broke.
    Unreached,
    /// The worker fell silent with the errand in hand.
    Died,
    /// The worker did not take it, or it was taken back.
    NotBegun,
    /// The worker has failed, in these words.
    Failed(String),
    /// One of the errand's files can no longer be read, for this reason.
    Unreadable(String),
}
