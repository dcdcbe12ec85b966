//! Remembers finished tests from one run to the next, as one line of JSON each.
//!
//! A memo is believed only while the files that it describes have the hashes that it gives. So
//! the state needs no syncing, and a torn, lost or unknown line costs one test's work at most.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Error;
use crate::report::set::{OutFolder, TestResult};
use crate::testset::STATE_FOLDER;

/// The number in it is the version of the format. Files of another version are never opened.
const STEM: &str = "resume-v1";

/// A result, and what it depends on besides the input and problem that it names.
#[derive(Serialize, Deserialize)]
pub(super) struct Memo {
    pub(super) result: TestResult,
    /// The solver's version and the limits that it ran under.
    pub(super) conditions: String,
    pub(super) answer_hash: String,
    pub(super) expected_hash: Option<String>,
}

/// Memos by the name of their test.
pub(super) type Memos = HashMap<String, Memo>;

/// What earlier runs in this folder finished, however they split the set.
pub(super) fn load(out: &OutFolder) -> Result<Memos, Error> {
    let own = own_file(out);
    let mut memos = Memos::new();
    let mut files: Vec<_> = fs::read_dir(out.path().join(STATE_FOLDER))
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| is_state_file(&entry.path()))
        .collect();
    files.sort_by_cached_key(|entry| entry.metadata().and_then(|data| data.modified()).ok());
    for file in files {
        let (found, is_tidy) = read(&file.path());
        if !is_tidy && own.ends_with(file.file_name()) {
            out.publish(&[out.stage(&own, lines(found.values()).as_bytes())?])?;
        }
        memos.extend(found);
    }
    Ok(memos)
}

pub(super) fn save<'a>(
    out: &OutFolder,
    memos: impl Iterator<Item = &'a Memo>,
) -> Result<(), Error> {
    match lines(memos) {
        text if text.is_empty() => Ok(()),
        text => Ok(out.append(&own_file(out), &text)?),
    }
}

fn own_file(out: &OutFolder) -> PathBuf {
    Path::new(STATE_FOLDER).join(out.own_name(STEM, "jsonl"))
}

fn is_state_file(path: &Path) -> bool {
    let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(STEM));
    rest.is_some_and(|rest| rest.starts_with(['.', '-']))
}

/// The last memo of each test, and whether the file holds nothing else.
fn read(path: &Path) -> (Memos, bool) {
    let bytes = fs::read(path).unwrap_or_default();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let memos: Memos = lines
        .clone()
        .filter_map(|line| serde_json::from_slice::<Memo>(line).ok())
        .map(|memo| (memo.result.name.clone(), memo))
        .collect();
    let is_tidy = memos.len() == lines.count() && bytes.ends_with(b"\n");
    (memos, is_tidy)
}

fn lines<'a>(memos: impl Iterator<Item = &'a Memo>) -> String {
    memos.filter_map(|memo| serde_json::to_string(memo).ok()).map(|line| line + "\n").collect()
}
