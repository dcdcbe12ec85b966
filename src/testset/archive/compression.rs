//! The compressors that a tar may be wrapped in. Each is undone as a stream.

use std::io::{self, BufRead, BufReader, Read, Write};

use ruzstd::decoding::StreamingDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};

/// The most history that a stream may make us keep. `xz -9` needs 64 MiB, and `zstd --long` 128.
const LARGEST_WINDOW: u32 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    /// The compression of a stream that begins with `head`.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // The second is a skippable frame, with which `pzstd` begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// Decompresses all of `packed`. Parallel compressors write several streams in a row, and
    /// `bsdtar` pads the last with zeros when it writes to a pipe.
    pub(super) fn undo(self, packed: impl Read, out: &mut dyn Write) -> io::Result<()> {
        let mut packed = BufReader::with_capacity(1 << 16, packed);
        while packed.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
            self.undo_stream(&mut packed, out)?;
        }
        Ok(())
    }

    fn undo_stream(self, packed: impl BufRead, out: &mut dyn Write) -> io::Result<u64> {
        match self {
            Self::Gzip => io::copy(&mut flate2::bufread::GzDecoder::new(packed), out),
            Self::Bzip2 => io::copy(&mut bzip2::bufread::BzDecoder::new(packed), out),
            Self::Xz => {
                let kibibytes = LARGEST_WINDOW >> 10;
                io::copy(&mut lzma_rust2::XzReader::new_mem_limit(packed, true, kibibytes), out)
            }
            Self::Zstd => undo_zstd_frame(packed, out),
        }
    }
}

/// The decoder leaves it to us to skip a frame of metadata, and to compare the checksum.
fn undo_zstd_frame(mut packed: impl BufRead, out: &mut dyn Write) -> io::Result<u64> {
    let frame = StreamingDecoder::new_with_max_window_size(&mut packed, LARGEST_WINDOW.into());
    let mut frame = match frame {
        Ok(frame) => frame,
        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
            length,
            ..
        })) => return io::copy(&mut packed.take(length.into()), &mut io::sink()),
        Err(error) => return Err(io::Error::other(error)),
    };
    let size = io::copy(&mut frame, out)?;
    let stored = frame.decoder.get_checksum_from_data();
    if stored.is_some() && stored != frame.decoder.get_calculated_checksum() {
        return Err(io::Error::other("its checksum is wrong"));
    }
    Ok(size)
}
