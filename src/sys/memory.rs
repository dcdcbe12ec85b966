//! Memory for a whole file.

use std::io;

use rustix::mm::{Advice, madvise};

const HUGE_PAGE: usize = 2 << 20;

/// An empty buffer with room for `size` bytes, and for the read that finds the end after them.
///
/// A large one asks for huge pages: faulting small ones in takes longer than parsing what they hold.
pub(crate) fn buffer(size: u64) -> io::Result<Vec<u8>> {
    let mut buffer = Vec::<u8>::new();
    buffer.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX).saturating_add(1))?;
    let spare = buffer.spare_capacity_mut();
    let skipped = spare.as_ptr().align_offset(HUGE_PAGE).min(spare.len());
    let pages = &mut spare[skipped..];
    let length = pages.len() - pages.len() % HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within our own allocation, and this advice changes no content.
        let _ = unsafe { madvise(pages.as_mut_ptr().cast(), length, Advice::LinuxHugepage) };
    }
    Ok(buffer)
}
