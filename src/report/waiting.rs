//! Tells `status` why files wait, through `state/waiting.json`.
//!
//! The file has a fixed size and is rewritten in place, since a full disk is one of the reasons.
//! Its time of modification is the daemon's heartbeat.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use serde::{Deserialize, Serialize};

use crate::spool::Intake;
use crate::sys::durable;

const VERSION: u32 = 1;
const NAME: &str = "waiting.json";
const SIZE: usize = 64 << 10;

/// Every text in it is printable.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    /// What is wrong with the machine or the cluster.
    pub(crate) problems: Vec<String>,
    /// The reason of each input that has one, as far as there is room.
    pub(crate) files: BTreeMap<String, String>,
    /// The input that has waited longest, if that is longer than `watch.stuck_after`.
    pub(crate) overdue: Option<String>,
    /// What the daemon takes, which a config on disk may no longer say.
    pub(crate) intake: Option<Intake>,
}

#[derive(Serialize, Deserialize)]
struct WaitingJson<T> {
    version: u32,
    #[serde(flatten)]
    waiting: T,
}

/// Writes the file whenever its content changes.
pub(crate) struct WaitingFile {
    path: PathBuf,
    shown: Option<Waiting>,
}

impl WaitingFile {
    pub(crate) fn new(state: &Path) -> Self {
        Self { path: state.join(NAME), shown: None }
    }

    pub(crate) fn show(&mut self, waiting: Waiting) -> io::Result<()> {
        if self.shown.as_ref() == Some(&waiting) && self.touch().is_ok() {
            return Ok(());
        }
        let mut fitting = waiting.clone();
        let mut json = loop {
            let json = serde_json::to_vec(&WaitingJson { version: VERSION, waiting: &fitting })?;
            if json.len() <= SIZE {
                break json;
            }
            if fitting.files.is_empty() {
                fitting = Waiting::default();
            }
            fitting.problems.truncate(fitting.files.len());
            let half = fitting.files.len() / 2;
            fitting.files = fitting.files.into_iter().take(half).collect();
        };
        json.resize(SIZE, b' ');
        let file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        durable::write_and_close(file, &json)?;
        self.shown = Some(waiting);
        Ok(())
    }

    fn touch(&self) -> io::Result<()> {
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        let times = Timestamps { last_access: now, last_modification: now };
        Ok(utimensat(CWD, &self.path, &times, AtFlags::empty())?)
    }
}

impl Waiting {
    /// The time at which the daemon's loop was last known to run.
    pub(crate) fn heartbeat(state: &Path) -> Option<Timestamp> {
        fs::metadata(state.join(NAME)).and_then(|file| file.modified()).ok()?.try_into().ok()
    }

    /// What the running daemon last showed. A read can meet a write, so it is tried a few times.
    pub(crate) fn read(state: &Path) -> Self {
        let read = |_| match serde_json::from_slice(&fs::read(state.join(NAME)).ok()?) {
            Ok(WaitingJson { version: VERSION, waiting }) => Some(waiting),
            _ => None,
        };
        (0..5).find_map(read).unwrap_or_default()
    }
}
