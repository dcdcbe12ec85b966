//! The executor that has other machines do the tasks, and the worker's end of it.
//!
//! The sender keeps the package, decides which tests are needed, and scores. All that it asks of a
//! worker is an [`Order`](order::Order), which names its files by their content and can be repeated anywhere. So
//! a worker keeps nothing but its cache, and whatever dies costs only time.

mod cluster;
mod host;
mod needs;
mod order;
mod pool;
mod roster;
mod slots;
mod speed;
mod transport;
mod worker_info;

pub(super) use cluster::Cluster;
pub(crate) use pool::{Patience, Pool};
#[cfg(feature = "cluster")]
pub(crate) use {
    super::open_test::FileId,
    host::Host,
    order::{Order, Refusal, Reply},
    transport::{Files, Lost, Transport},
    worker_info::WorkerInfo,
};
