//! Has other machines run a jury's programs and its solutions.
//!
//! The sender keeps the package, decides which tests are needed, and scores. All that it asks of a
//! worker is an [`Errand`], which names its files by their content and can be repeated anywhere.
//! So a worker keeps nothing but its cache, and whatever dies costs only time.

mod courier;
mod errand;
mod file;
mod known;
mod needs;
mod offer;
mod pool;
mod roster;
mod sent_jury;
mod slots;

#[cfg(feature = "cluster")]
pub(crate) use courier::{Courier, Lost};
pub(crate) use errand::{
    Errand, Order, Outcome, Question, Reply, SentChecker, SentJury, SentJuryProgram, SentProgram,
    SentTest,
};
pub(crate) use file::SentFile;
pub(super) use known::Known;
pub(super) use needs::Needs;
pub(crate) use offer::{Offer, VERSION};
pub(super) use pool::{Answered, Failure};
pub(crate) use pool::{Patience, Pool};
pub(super) use sent_jury::{Remote, Shipment};
pub(super) use slots::Slot;
