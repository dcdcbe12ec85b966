//! A test that is ready to be run, without its large files in memory.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use serde_json::json;
use walkdir::WalkDir;

use super::jury::{LARGEST_TEST, Loaded};
use crate::fault::Fault;
use crate::package::{Data, Test};
use crate::protocol::Tokens;
use crate::sandbox::Blob;
use crate::stamp::Stamp;
use crate::testset::{ReadError, Source};
use crate::text::{may_need_cleaning, unix_text};

pub(crate) struct Opened<'t> {
    pub(super) test: &'t Test,
    pub(super) input: Blob<'t>,
    pub(super) answer: Option<Blob<'t>>,
}

/// Why a test cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TestError {
    /// What is wrong with the test.
    #[error("{0}")]
    Jury(String),
    #[error("cannot read a test: {0}")]
    Machine(#[from] io::Error),
}

impl TestError {
    /// What is wrong with the test, unless it is the machine that has failed.
    pub(crate) fn of_the_jury(self) -> io::Result<String> {
        match self {
            Self::Jury(why) => Ok(why),
            machine @ Self::Machine(_) => Err(io::Error::other(machine)),
        }
    }
}

impl Fault for TestError {
    fn is_the_machines(&self) -> bool {
        matches!(self, Self::Machine(_))
    }
}

impl<'t> Opened<'t> {
    pub(super) fn open(test: &'t Test) -> Result<Self, TestError> {
        let open = |role: &str, data| match blob_of(data) {
            Ok(blob) if test.is_loose => Ok(as_unix_text(blob)?),
            Ok(blob) => Ok(blob),
            Err(ReadError::Machine(error)) => Err(TestError::Machine(error)),
            Err(why) => Err(TestError::Jury(format!("the test's {role}: {why}"))),
        };
        let input = open("input", &test.input)?;
        Ok(Self {
            test,
            input,
            answer: test.answer.as_ref().map(|data| open("answer", data)).transpose()?,
        })
    }

    /// The same for two tests that any solution must do the same on.
    pub(super) fn fingerprint(&self) -> io::Result<blake3::Hash> {
        Ok(fingerprint(self.test, hash(&self.input)?, self.answer.as_ref().map(hash).transpose()?))
    }

    /// A large file is read more than once. These tell whether somebody wrote to it in between.
    pub(super) fn stamps(&self) -> Vec<Stamp> {
        let stamp = |blob: &Blob| match blob {
            Blob::Memory(_) => None,
            Blob::File { file, .. } => file.metadata().ok().as_ref().map(Stamp::from),
        };
        self.blobs().filter_map(stamp).collect()
    }

    /// The input, and the answer if there is one.
    pub(super) fn blobs(&self) -> impl Iterator<Item = &Blob<'t>> {
        [&self.input].into_iter().chain(&self.answer)
    }
}

impl<'t> Loaded<'t> {
    pub(crate) fn read(test: &'t Test) -> Result<Self, TestError> {
        let whole = |blob| match blob {
            Blob::Memory(bytes) => Ok(bytes),
            file => file.into_vec().map(Cow::Owned),
        };
        let Opened { input, answer, .. } = Opened::open(test)?;
        Ok(Self { test, input: whole(input)?, answer: answer.map(whole).transpose()? })
    }

    pub(crate) fn as_opened(&self) -> Opened<'_> {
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
        "is_loose": test.is_loose,
        "files": files.collect::<Vec<_>>(),
    });
    blake3::hash(facts.to_string().as_bytes())
}

fn hash(blob: &Blob) -> io::Result<blake3::Hash> {
    match blob {
        Blob::Memory(bytes) => Ok(blake3::hash(bytes)),
        Blob::File { file, length } => {
            let mut file = file;
            file.rewind()?;
            Ok(blake3::Hasher::new().update_reader(file.take(*length))?.finalize())
        }
    }
}

pub(super) fn blob_of(data: &Data) -> Result<Blob<'_>, ReadError> {
    let source = match data {
        Data::Stored(source) => source,
        Data::Bytes(bytes) => return Ok(Blob::from(&**bytes)),
        Data::Generated(_) | Data::Solved => {
            return Err(ReadError::Unreadable("it could not be made".to_owned()));
        }
    };
    if (Blob::SMALL + 1..=LARGEST_TEST).contains(&source.size())
        && let Ok(file) = as_a_file(source)
        && file.metadata().is_ok_and(|metadata| metadata.len() == source.size())
    {
        return Ok(Blob::File { file, length: source.size() });
    }
    // If a large file could not be had, this either says why or does without a temporary file.
    source.read(LARGEST_TEST).map(Blob::from)
}

/// A large file is held whole only if it may have to be changed.
fn as_unix_text(blob: Blob) -> io::Result<Blob> {
    for start in (0..blob.len()).step_by(Blob::SMALL as usize) {
        if may_need_cleaning(&blob.read(start..start + Blob::SMALL)?, start == 0) {
            let cleaned = unix_text(&blob.whole()?);
            return Ok(cleaned.map_or(blob, Blob::from));
        }
    }
    Ok(blob)
}

/// An archive's entry is unpacked into a file that has no name.
fn as_a_file(source: &Source) -> io::Result<File> {
    if source.path().is_some() {
        return source.open();
    }
    let mut file = tempfile::tempfile()?;
    source.copy_to(&mut file).map(|()| file)
}

/// The relative path and the content of each file. The package's reader has checked its links.
pub(super) fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<(PathBuf, Vec<u8>)>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(move |entry| {
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
        Ok((name, fs::read(entry.path())?))
    })
}
