//! Keeps in the cache the inputs and the answers that the jury's programs have made, and the files
//! that have come from another machine.

use std::fs::File;
use std::io::{self, Read, Write};

use crate::package::Finding;
use crate::toolchain::Cache;

/// The content of a file, or the jury's fault that kept it from being made.
pub(super) type Made<E = Finding> = io::Result<Result<Vec<u8>, E>>;

/// What `make` gave for this `key` before, unless `force` is set, or else what it gives now.
///
/// An entry is the content and then its hash, so one that is torn or mixed up is made again.
pub(super) fn cached<E>(
    cache: &Cache,
    key: &serde_json::Value,
    force: bool,
    make: impl FnOnce() -> Made<E>,
) -> Made<E> {
    let entry = cache.log(blake3::hash(key.to_string().as_bytes()));
    if let Some(bytes) = entry.as_ref().filter(|_| !force).and_then(read) {
        return Ok(Ok(bytes));
    }
    let made = make()?;
    if let (Some(entry), Ok(bytes)) = (&entry, &made)
        && write(entry, bytes).is_ok()
    {
        cache.grow(bytes.len() as u64);
    }
    Ok(made)
}

fn read(mut entry: &File) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).ok()?;
    let hash = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&bytes) == hash[..]).then_some(bytes)
}

fn write(mut entry: &File, bytes: &[u8]) -> io::Result<()> {
    entry.set_len(0)?;
    entry.write_all(bytes)?;
    entry.write_all(blake3::hash(bytes).as_bytes())
}
