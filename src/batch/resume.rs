//! Keeps the records of answered tests from one run to the next, as one line of JSON each.
//!
//! A record is believed only while the files that it describes have the hashes that it gives. So
//! the state needs no syncing, and a torn, lost or unknown line costs one test's work at most.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::fault::MachineError;
use crate::job::{Comparison, Trace};
use crate::report::OutFolder;
use crate::testset::STATE_FOLDER;

/// The number is the version of the format. Files of other versions are ignored, so their tests
/// are solved again.
const STEM: &str = "resume-v2";

/// What is stored about an answered test, so that a later run need not solve it again.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) problem: String,
    pub(super) input_hash: String,
    pub(super) answer_hash: String,
    pub(super) conditions: Conditions,
    pub(super) work: Work,
    pub(super) compared: Option<Compared>,
}

/// What an answer depends on besides its input and its problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Conditions {
    /// The version of the solver that really ran.
    pub(super) version: String,
    pub(super) time_limit: Duration,
}

/// What solving a test took, and what the solver had to say.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: Option<f64>,
    pub(super) peak_memory_bytes: Option<u64>,
    pub(super) worker: Option<String>,
    pub(super) bounds: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// The result of comparing the set's answer with ours.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Compared {
    pub(super) expected_hash: String,
    pub(super) comparison: Comparison,
}

impl Work {
    pub(super) fn of(trace: &Trace) -> Self {
        let seconds = |time: Duration| time.as_nanos() as f64 / 1e9;
        Self {
            seconds: seconds(trace.solving_time()),
            cpu_seconds: trace.usage.map(|usage| seconds(usage.cpu_time)),
            peak_memory_bytes: trace.usage.map(|usage| usage.peak_memory_bytes),
            worker: trace.worker.clone(),
            bounds: trace.bounds.clone(),
            notes: trace.notes.clone(),
        }
    }
}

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
