//! What the dispatcher asks for, and what it hears back. Each task gets exactly one report.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Setup;
use crate::pool::Permit;
use crate::report::journal::Record;
use crate::spool::{Name, Spellings, Version};

/// One attempt at the oldest file of one name.
pub(super) struct Task {
    pub(super) name: Name,
    pub(super) spellings: Spellings,
    /// Whether the last that was heard of it is that it was moved into place.
    pub(super) is_renamed: bool,
    pub(super) sighting: Option<Sighting>,
    /// Needed for a large file.
    pub(super) permit: Option<Permit>,
    pub(super) setup: Arc<Setup>,
}

/// A version of a file, and when it was first seen.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub(super) version: Version,
    pub(super) since: Instant,
}

pub(super) struct Report {
    pub(super) name: Name,
    /// The files of that name that may still be in the inbox.
    pub(super) left: Spellings,
    /// How long the worker was busy with it.
    pub(super) cost: Duration,
    pub(super) ending: Ending,
}

pub(super) enum Ending {
    /// Archived or quarantined.
    Finished(Box<Record>),
    /// Nothing was decided: the file is gone or has changed, or the daemon is stopping.
    Void,
    HasWriter,
    /// It may not be complete. It counts as complete if it is unchanged at `until`.
    Unsettled {
        reason: String,
        sighting: Sighting,
        until: Instant,
    },
    NeedsMemory(u64),
    Held(Hold),
}

/// Something that is not the file's fault. All files with the same hold wait together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hold {
    pub(super) reason: Arc<str>,
    /// Whether it is expected to clear without anybody's help.
    pub(super) is_passing: bool,
}

impl Hold {
    pub(super) fn machine(reason: &str) -> Self {
        Self { reason: reason.into(), is_passing: false }
    }
}
