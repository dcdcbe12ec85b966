//! What a sender asks of a worker, and what it hears back. These are sent as JSON.
//!
//! An order holds sources, tests and limits, and never a command or a path of either machine.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::judge::open_test::FileId;
use crate::judge::task::{HashedTask, Outcome, Setup};
use crate::package::Finding;
use crate::protocol::Protocol;

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(super) version: u32,
    pub(super) setup: Setup<Bundle>,
    pub(super) task: HashedTask,
    /// With `--force`, a number that is the same in all the orders of one command. The worker then
    /// builds each program once more.
    pub(super) forced_by: Option<u64>,
}

/// A program whose files are in an archive that the worker can ask for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Bundle {
    /// What findings call it.
    pub(super) name: String,
    pub(super) archive: FileId,
    pub(super) language: Option<String>,
    pub(super) entry: Option<String>,
    pub(super) keeps_code_page: bool,
    pub(super) protocol: Protocol,
}

/// It comes with the bytes of its outcome.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) outcome: Result<Outcome, Refusal>,
    pub(super) compiler: Option<String>,
    /// How much of the order's time went into building.
    pub(super) build_time: Duration,
}

/// Why a worker has no outcome.
#[derive(Serialize, Deserialize)]
pub(crate) enum Refusal {
    /// The setup's own program does not compile.
    Rejected(String),
    /// The checker or the interactor does not compile.
    Jury(Finding),
    /// This worker lacks a tool, which another may have.
    Lacks(String),
    /// This worker has failed, through no fault of the order.
    Unable(String),
}

impl Reply {
    pub(crate) fn unable(why: String) -> Self {
        Self { outcome: Err(Refusal::Unable(why)), compiler: None, build_time: Duration::ZERO }
    }
}
