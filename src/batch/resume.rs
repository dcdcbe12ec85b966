//! Keeps the records of answered tests from one run to the next, as one line of JSON each.
//!
//! A record is believed only while the files that it describes have the hashes that it gives. So
//! the state needs no syncing, and a torn, lost or unknown line costs one test's work at most.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::record::Record;
use crate::fault::MachineError;
use crate::report::OutFolder;
use crate::testset::STATE_FOLDER;

/// The number is the version of the format. Files of other versions are ignored, so their tests
/// are solved again.
const STEM: &str = "resume-v2";

/// Records by the name of their test.
pub(super) type Records = HashMap<String, Record>;

/// What earlier runs in this folder finished, however they split the set.
pub(super) fn load(out: &OutFolder) -> Result<Records, MachineError> {
    let own = own_file(out);
    let mut records = Records::new();
    let entries = fs::read_dir(out.path().join(STATE_FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter(|entry| is_resume_file(&entry.path())).collect();
    files.sort_by_cached_key(|file| {
        (file.metadata().and_then(|data| data.modified()).ok(), file.file_name())
    });
    for file in files {
        let (found, is_tidy) = read(&file.path());
        if !is_tidy && own.ends_with(file.file_name()) {
            out.publish(&[out.stage(&own, lines(found.values()).as_bytes())?])?;
        }
        records.extend(found);
    }
    Ok(records)
}

pub(super) fn save(out: &OutFolder, records: &[Record]) -> Result<(), MachineError> {
    match records {
        [] => Ok(()),
        records => out.append(&own_file(out), &lines(records.iter())),
    }
}

fn own_file(out: &OutFolder) -> PathBuf {
    Path::new(STATE_FOLDER).join(out.own_name(STEM, "jsonl"))
}

/// Whether `path` is the file of a whole run or of a shard, in the current format.
fn is_resume_file(path: &Path) -> bool {
    let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(STEM));
    rest.is_some_and(|rest| rest.starts_with(['.', '-']))
}

/// The last record of each test, and whether the file holds nothing else.
fn read(path: &Path) -> (Records, bool) {
    let bytes = fs::read(path).unwrap_or_default();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let parse = |line| serde_json::from_slice::<Record>(line).ok();
    let records: Records =
        lines.clone().filter_map(parse).map(|record| (record.name.clone(), record)).collect();
    let is_tidy = records.len() == lines.count() && bytes.ends_with(b"\n");
    (records, is_tidy)
}

fn lines<'a>(records: impl Iterator<Item = &'a Record>) -> String {
    records
        .filter_map(|record| serde_json::to_string(record).ok())
        .map(|line| line + "\n")
        .collect()
}
