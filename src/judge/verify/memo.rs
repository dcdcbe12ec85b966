//! Remembers what one of the jury's programs said, so that a second run need not ask again.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, MutexGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sync::lock;
use crate::toolchain::{Cache, Lines};

/// A log in the cache, with a line of JSON for each question. One that is lost costs only time.
pub(super) struct Memo<'a, T> {
    lines: Lines<'a>,
    known: Mutex<HashMap<String, T>>,
}

impl<'a, T: Clone + Serialize + DeserializeOwned> Memo<'a, T> {
    /// `subject` is all that the answers depend on, apart from the questions. With `force`,
    /// what earlier runs have learnt is not used.
    pub(super) fn open(cache: &'a Cache, subject: &[&[u8]], force: bool) -> Self {
        let lines = Lines::open(cache, hash(subject));
        let known = Mutex::new(lines.read().take_while(|_| !force).collect());
        Self { lines, known }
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
        if is_reusable {
            self.lines.append(&(&key, &answer));
        }
        self.known().insert(key, answer.clone());
        Ok(answer)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, T>> {
        lock(&self.known)
    }
}

pub(super) fn hash(parts: &[&[u8]]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}
