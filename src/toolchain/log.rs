//! A file of the cache with a line of JSON for each thing that was learnt. A line that is torn or
//! unknown costs only the work of learning it again.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{Cache, Key};

/// Without a cache it has no file, and nothing is kept.
pub(crate) struct Log(Option<File>);

impl Log {
    pub(crate) fn open(cache: &Cache, key: Key) -> Self {
        Self(cache.log(key))
    }

    /// What it held when it was opened. Call it before [`Log::append`].
    pub(crate) fn read<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        let lines = self.0.iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        lines.map_while(Result::ok).flat_map(|line| serde_json::from_slice(&line))
    }

    pub(crate) fn append(&self, cache: &Cache, line: &impl Serialize) {
        if let Some((mut file, json)) = self.0.as_ref().zip(serde_json::to_string(line).ok()) {
            // The line break comes first, to end a line that a kill has left unfinished.
            let _ = file.write_all(format!("\n{json}").as_bytes());
            cache.grow(json.len() as u64);
        }
    }
}
