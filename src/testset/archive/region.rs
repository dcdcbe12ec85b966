//! A range of bytes in an open file, which any number of threads can read at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Each clone has a position of its own.
#[derive(Clone)]
pub(crate) struct Region {
    file: Arc<File>,
    start: u64,
    size: u64,
    position: u64,
}

impl Region {
    pub(super) fn new(file: Arc<File>, start: u64, size: u64) -> Self {
        Self { file, start, size, position: 0 }
    }

    pub(crate) fn whole(file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        Ok(Self::new(Arc::new(file), 0, size))
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// `size` bytes from `offset` on, if the region has that many.
    pub(super) fn part(&self, offset: u64, size: u64) -> Option<Self> {
        (offset.checked_add(size)? <= self.size)
            .then(|| Self::new(Arc::clone(&self.file), self.start + offset, size))
    }
}

impl Read for Region {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..wanted], self.start + self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Region {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
