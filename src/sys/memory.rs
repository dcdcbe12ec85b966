//! Hints about memory, to the kernel, the allocator and the CPU. None changes a result.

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

/// Has the allocator keep a few megabytes for the next file, instead of faulting them in again.
pub(crate) fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set two thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

/// Starts to bring `value` into the cache, on CPUs that can be asked to.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no visible effect, and every x86-64 has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
}
