//! Remembers what one of the jury's programs said, so that a second run need not ask again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::toolchain::Cache;

/// A log in the cache, with a line of JSON for each question. One that is lost costs only time.
pub(super) struct Memo<'a, T> {
    cache: &'a Cache,
    log: Option<File>,
    known: Mutex<HashMap<String, T>>,
}

impl<'a, T: Clone + Serialize + DeserializeOwned> Memo<'a, T> {
    /// `subject` is all that the answers depend on, apart from the questions. With `force`,
    /// what earlier runs have learnt is not used.
    pub(super) fn open(cache: &'a Cache, subject: &[&[u8]], force: bool) -> Self {
        let log = cache.log(hash(subject));
        let lines = log.iter().filter(|_| !force).flat_map(|log| BufReader::new(log).lines());
        let known = lines.map_while(Result::ok).flat_map(|line| serde_json::from_str(&line));
        let known = Mutex::new(known.collect());
        Self { cache, log, known }
    }

    /// The answer to `question`. If it is not known, `ask` gives it, and whether it is reusable.
    pub(super) fn recall(
        &self,
        question: &[&[u8]],
        ask: impl FnOnce() -> io::Result<(T, bool)>,
    ) -> io::Result<T> {
        let key = hash(question).to_hex().to_string();
        if let Some(answer) = self.known().get(&key) {
            return Ok(answer.clone());
        }
        let (answer, is_reusable) = ask()?;
        if let Some(mut log) = self.log.as_ref().filter(|_| is_reusable) {
            // The line break comes first, to end a line that a kill has left unfinished.
            let line = format!("\n{}", serde_json::to_string(&(&key, &answer))?);
            if log.write_all(line.as_bytes()).is_ok() {
                self.cache.grow(line.len() as u64);
            }
        }
        self.known().insert(key, answer.clone());
        Ok(answer)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, T>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn hash(parts: &[&[u8]]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}
