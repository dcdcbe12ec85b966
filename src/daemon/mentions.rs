//! Warns of each thing that is wrong in the inbox once, for as long as it stays there.

use std::collections::HashSet;
use std::mem;
use std::path::{Path, PathBuf};

use log::warn;

use crate::spool::Ignored;
use crate::text::printable_path;

/// The most ignored files that are named from one scan to the next. A test set may bring thousands.
const FEW: usize = 20;

#[derive(Default)]
pub(super) struct Mentions {
    /// The paths that have been met since the last whole scan began, and in the round before.
    current: HashSet<PathBuf>,
    earlier: HashSet<PathBuf>,
    newly_ignored: usize,
}

impl Mentions {
    pub(super) fn ignored(&mut self, file: &Ignored) {
        if !file.is_transient && self.is_new(&file.path) {
            self.newly_ignored += 1;
            if self.newly_ignored <= FEW {
                warn!("{} is left alone: {file}", printable_path(&file.path));
            }
        }
    }

    pub(super) fn unreadable(&mut self, folder: &Path, problem: &str) {
        if self.is_new(folder) {
            warn!("{problem}");
        }
    }

    pub(super) fn begin_scan(&mut self) {
        self.earlier = mem::take(&mut self.current);
    }

    /// Forgets the paths that the scan did not meet.
    pub(super) fn end_scan(&mut self) {
        self.earlier.clear();
        if let more @ 1.. = mem::take(&mut self.newly_ignored).saturating_sub(FEW) {
            warn!("{more} more files are left alone; `solverd status --json` lists them");
        }
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.current.insert(path.to_owned()) && !self.earlier.contains(path)
    }
}
