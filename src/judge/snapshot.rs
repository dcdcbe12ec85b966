//! Tells whether the files of a problem have changed, and whether they may still be changing.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::stamp::Stamp;
use crate::sys::files::{self, Writers};
use crate::testset::files_below;

/// The files at or below some places, at one moment.
#[derive(PartialEq)]
pub(super) struct Snapshot(Vec<(PathBuf, Stamp)>);

impl Snapshot {
    pub(super) fn of(places: &[PathBuf]) -> io::Result<Self> {
        Ok(Self(
            files_below(places)?
                .into_iter()
                .map(|(path, file)| (path, Stamp::from(&file)))
                .collect(),
        ))
    }

    /// A file that changed less than `settle` ago.
    pub(super) fn fresh(&self, settle: Duration) -> Option<&PathBuf> {
        self.all_fresh(settle).map(|(path, _)| path).next()
    }

    /// A fresh file that may well get more bytes: it is empty, or its writers cannot be seen.
    pub(super) fn unfinished(&self, settle: Duration) -> Option<&PathBuf> {
        files::ignore_file_signals();
        let is_hidden_from_us =
            |path| File::open(path).is_ok_and(|file| files::writers(file) == Writers::Unknown);
        let mut fresh = self.all_fresh(settle);
        fresh
            .find(|(path, stamp)| stamp.size() == 0 || is_hidden_from_us(path))
            .map(|(path, _)| path)
    }

    fn all_fresh(&self, settle: Duration) -> impl Iterator<Item = &(PathBuf, Stamp)> {
        self.0.iter().filter(move |(_, stamp)| stamp.is_within(settle))
    }
}
