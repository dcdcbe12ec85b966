//! A test that is ready to be run, without its large files in memory.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use walkdir::WalkDir;

use super::jury::{LARGEST_TEST, Loaded, bytes_of};
use crate::package::{Data, Test};
use crate::protocol::Tokens;
use crate::sandbox::Blob;
use crate::testset::Source;

pub(super) struct Opened<'t> {
    pub(super) test: &'t Test,
    pub(super) input: Blob<'t>,
    pub(super) answer: Option<Blob<'t>>,
}

/// The size and the time of the last write of each large file.
#[derive(PartialEq)]
pub(super) struct Stamps(Vec<Option<(u64, i64, i64)>>);

impl<'t> Opened<'t> {
    /// The error says what is wrong with the test.
    pub(super) fn open(test: &'t Test) -> Result<Self, String> {
        let input = blob_of(&test.input).map_err(|why| format!("the test's input: {why}"))?;
        let answer = test.answer.as_ref().map(blob_of).transpose();
        Ok(Self { test, input, answer: answer.map_err(|why| format!("the test's answer: {why}"))? })
    }

    /// The same for two tests that any solution must do the same on.
    pub(super) fn fingerprint(&self) -> io::Result<blake3::Hash> {
        Ok(fingerprint(self.test, hash(&self.input)?, self.answer.as_ref().map(hash).transpose()?))
    }

    /// A large file is read more than once. These tell whether somebody wrote to it in between.
    pub(super) fn stamps(&self) -> Stamps {
        let stamp = |blob: &Blob| match blob {
            Blob::Memory(_) => None,
            Blob::File { file, .. } => {
                file.metadata().ok().map(|it| (it.len(), it.mtime(), it.mtime_nsec()))
            }
        };
        Stamps([&self.input].into_iter().chain(&self.answer).map(stamp).collect())
    }
}

impl Loaded<'_> {
    pub(super) fn as_opened(&self) -> Opened<'_> {
        let answer = self.answer.as_deref().map(Blob::from);
        Opened { test: self.test, input: Blob::from(&*self.input), answer }
    }

    /// That of [`Opened::fingerprint`].
    pub(crate) fn fingerprint(&self) -> blake3::Hash {
        fingerprint(self.test, blake3::hash(&self.input), self.answer.as_deref().map(blake3::hash))
    }
}

fn fingerprint(test: &Test, input: blake3::Hash, answer: Option<blake3::Hash>) -> blake3::Hash {
    let files = test.files.iter().flat_map(|folder| files_below(folder)).flatten();
    let files = files.map(|(name, bytes)| {
        (name.to_string_lossy().into_owned(), blake3::hash(&bytes).to_string())
    });
    let facts = json!({
        "input": input.to_string(),
        "answer": answer.map(|hash| hash.to_string()),
        "tokens": test.tokens.as_ref().map(Tokens::fingerprint),
        "checker_args": test.checker_args,
        "args": test.args,
        "files": files.collect::<Vec<_>>(),
    });
    blake3::hash(facts.to_string().as_bytes())
}

pub(super) fn hash(blob: &Blob) -> io::Result<blake3::Hash> {
    match blob {
        Blob::Memory(bytes) => Ok(blake3::hash(bytes)),
        Blob::File { file, length } => {
            let mut file = file;
            file.rewind()?;
            Ok(blake3::Hasher::new().update_reader(file.take(*length))?.finalize())
        }
    }
}

pub(super) fn blob_of(data: &Data) -> Result<Blob<'_>, String> {
    if let Data::Stored(source) = data
        && (Blob::SMALL + 1..=LARGEST_TEST).contains(&source.size())
        && let Ok(file) = as_a_file(source)
        && file.metadata().is_ok_and(|metadata| metadata.len() == source.size())
    {
        return Ok(Blob::File { file, length: source.size() });
    }
    // If a large file could not be had, this either says why or does without a temporary file.
    bytes_of(data).map(Blob::Memory)
}

/// An archive's entry is unpacked into a file that has no name.
fn as_a_file(source: &Source) -> io::Result<File> {
    let Some(path) = source.path() else {
        let mut file = tempfile::tempfile()?;
        return source.copy_to(&mut file).map(|()| file);
    };
    File::open(path)
}

/// The relative path and the content of each file. The package's reader has checked its links.
pub(super) fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<(PathBuf, Vec<u8>)>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(move |entry| {
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
        Ok((name, fs::read(entry.path())?))
    })
}
