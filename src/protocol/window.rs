//! Moves through a text of any size, with only a small part of it in memory.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::sandbox::Blob;

/// How much of a file is read at a time. In tests, even a short text crosses many edges.
const SIZE: u64 = if cfg!(test) { 3 } else { 128 << 10 };

pub(super) struct Window<'a> {
    /// The offsets at which the text begins and ends.
    pub(super) bounds: Range<u64>,
    /// `None` if `bytes` has it all.
    file: Option<&'a File>,
    bytes: Cow<'a, [u8]>,
    /// The offset of `bytes`.
    offset: u64,
}

impl<'a> Window<'a> {
    pub(super) fn on(blob: &'a Blob) -> Self {
        match blob {
            Blob::Memory(bytes) => Self::in_memory(Cow::Borrowed(bytes)),
            Blob::File { file, length } => {
                Self { bounds: 0..*length, file: Some(file), bytes: Cow::default(), offset: 0 }
            }
        }
    }

    pub(super) fn in_memory(bytes: Cow<'a, [u8]>) -> Self {
        Self { bounds: 0..bytes.len() as u64, file: None, bytes, offset: 0 }
    }

    /// All the bytes of `range`, however many they are.
    pub(super) fn get(&mut self, range: Range<u64>) -> io::Result<&[u8]> {
        if range.start < self.offset || self.end() < range.end {
            self.load(range.start..range.end.max(range.start + SIZE))?;
        }
        Ok(self.held(range))
    }

    /// Some of the bytes from `at` on. There are none only at the end.
    pub(super) fn after(&mut self, at: u64) -> io::Result<&[u8]> {
        if !(self.offset..self.end()).contains(&at) {
            self.load(at..at + SIZE)?;
        }
        Ok(self.held(at..self.end().min(self.bounds.end)))
    }

    /// Some of the bytes that lead up to `at`. There are none only at the start.
    pub(super) fn before(&mut self, at: u64) -> io::Result<&[u8]> {
        if at <= self.offset || self.end() < at {
            self.load(at.saturating_sub(SIZE)..at)?;
        }
        Ok(self.held(self.offset.max(self.bounds.start)..at))
    }

    /// Where the bytes from `at` on stop to `belong`.
    pub(super) fn run_end(&mut self, mut at: u64, belongs: impl Fn(u8) -> bool) -> io::Result<u64> {
        loop {
            let bytes = self.after(at)?;
            let length = bytes.iter().take_while(|&&byte| belongs(byte)).count();
            at += length as u64;
            if length < bytes.len() || bytes.is_empty() {
                return Ok(at);
            }
        }
    }

    /// Where the bytes that lead up to `at` begin to `belong`.
    pub(super) fn run_start(
        &mut self,
        mut at: u64,
        belongs: impl Fn(u8) -> bool,
    ) -> io::Result<u64> {
        loop {
            let bytes = self.before(at)?;
            let length = bytes.iter().rev().take_while(|&&byte| belongs(byte)).count();
            at -= length as u64;
            if length < bytes.len() || bytes.is_empty() {
                return Ok(at);
            }
        }
    }

    /// Shows the text up to `end` to `visit`, piece by piece. No piece is empty.
    pub(super) fn visit(&mut self, end: u64, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let mut at = self.bounds.start;
        while at < end {
            let bytes = self.after(at)?;
            let length = (bytes.len() as u64).min(end - at);
            visit(&bytes[..length as usize]);
            at += length;
        }
        Ok(())
    }

    fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }

    fn held(&self, range: Range<u64>) -> &[u8] {
        &self.bytes[(range.start - self.offset) as usize..(range.end - self.offset) as usize]
    }

    #[cold]
    fn load(&mut self, range: Range<u64>) -> io::Result<()> {
        let Some(file) = self.file else { return Ok(()) };
        let bytes = self.bytes.to_mut();
        bytes.resize((range.end.min(self.bounds.end) - range.start) as usize, 0);
        self.offset = range.start;
        file.read_exact_at(bytes, range.start)
    }
}
