//! Saves a failing input as a test. No file is ever replaced.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::outcome::Counterexample;
use crate::sys::durable;

/// Writes `stress-N.in` and its answer in `folder`, with the first N that is free.
pub(crate) fn save(folder: &Path, failure: &Counterexample) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let mut number = 0;
    loop {
        number += 1;
        let [input, answer] =
            ["in", "ans"].map(|end| folder.join(format!("stress-{number}.{end}")));
        if answer.symlink_metadata().is_ok() {
            continue;
        }
        match create(&input, &failure.candidate.input) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            created => created?,
        }
        let answered = failure.answer.as_ref().map_or(Ok(()), |bytes| create(&answer, bytes));
        answered.inspect_err(|_| _ = fs::remove_file(&input))?;
        return Ok(input);
    }
}

/// Writes a new file, and leaves none if that fails.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    durable::write_and_close(File::create_new(path)?, bytes)
        .inspect_err(|_| _ = fs::remove_file(path))
}
