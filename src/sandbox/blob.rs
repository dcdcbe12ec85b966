//! An input, an output or an answer of any size. A large one stays in its file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

pub(crate) enum Blob<'a> {
    Memory(Cow<'a, [u8]>),
    /// The first `length` bytes of the file.
    File {
        file: File,
        length: u64,
    },
}

impl Blob<'_> {
    pub(crate) const EMPTY: Self = Self::Memory(Cow::Borrowed(&[]));

    /// Up to this size, bytes are best kept in memory.
    pub(crate) const SMALL: u64 = 1 << 20;

    /// The first `limit` bytes of a regular file.
    pub(crate) fn of_file(file: File, limit: u64) -> io::Result<Self> {
        let length = file.metadata()?.len().min(limit);
        let blob = Self::File { file, length };
        if length <= Self::SMALL { blob.into_vec().map(Self::from) } else { Ok(blob) }
    }

    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File { length, .. } => *length,
        }
    }

    /// The bytes of `range`, as far as it has them.
    pub(crate) fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let [start, end] = [range.start, range.end].map(|offset| offset.min(self.len()));
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&bytes[start as usize..end as usize])),
            Self::File { file, .. } => read_range(file, start..end).map(Cow::Owned),
        }
    }

    pub(crate) fn whole(&self) -> io::Result<Cow<'_, [u8]>> {
        self.read(0..self.len())
    }

    pub(crate) fn into_vec(self) -> io::Result<Vec<u8>> {
        match self {
            Self::Memory(bytes) => Ok(bytes.into_owned()),
            Self::File { file, length } => read_range(&file, 0..length),
        }
    }

    /// Between two files, the kernel does the copying.
    pub(crate) fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => out.write_all(bytes),
            Self::File { file, length } => {
                let mut file = file;
                file.rewind()?;
                let is_whole = io::copy(&mut file.take(*length), out)? == *length;
                if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
            }
        }
    }
}

pub(super) fn read_range(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start).map(|()| bytes)
}

impl<'a> From<&'a [u8]> for Blob<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Memory(bytes.into())
    }
}

impl From<Vec<u8>> for Blob<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Memory(bytes.into())
    }
}
