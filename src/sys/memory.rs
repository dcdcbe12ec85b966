//! Hints about memory, to the kernel, the allocator and the CPU. None changes a result.

use std::io;

use rustix::mm::{Advice, madvise};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// An empty buffer with room for `size` bytes, and for the read that finds the end after them.
pub(crate) fn buffer(size: u64) -> io::Result<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX).saturating_add(1))?;
    advise(&mut buffer, HUGE_PAGE, Advice::LinuxHugepage);
    advise(&mut buffer, PAGE, Advice::LinuxPopulateWrite);
    Ok(buffer)
}

/// An empty vector that is about to get `count` items. Faulting its pages in one by one would take
/// longer than filling them.
pub(crate) fn about_to_fill<T>(count: usize) -> Vec<T> {
    let mut vector = Vec::with_capacity(count);
    advise(&mut vector, HUGE_PAGE, Advice::LinuxHugepage);
    advise(&mut vector, PAGE, Advice::LinuxPopulateWrite);
    vector
}

/// `count` copies of `value`, as fast as [`about_to_fill`] has them.
pub(crate) fn filled<T: Clone>(value: T, count: usize) -> Vec<T> {
    let mut vector = about_to_fill(count);
    vector.resize(count, value);
    vector
}

/// Gives `advice` on the whole pages in the spare room of `vector`, if that is worth a call.
fn advise<T>(vector: &mut Vec<T>, page: usize, advice: Advice) {
    let spare = vector.spare_capacity_mut();
    let (start, size) = (spare.as_mut_ptr().cast::<u8>(), size_of_val(spare));
    let skipped = start.align_offset(page);
    let length = size.saturating_sub(skipped) / page * page;
    // Advice costs time for each page, even one that the allocator has kept from the last file.
    if length >= 16 * PAGE && !is_resident(start.wrapping_add(skipped + length - PAGE)) {
        // SAFETY: the range lies within our own allocation, and neither advice changes its content.
        let _ = unsafe { madvise(start.add(skipped).cast(), length, advice) };
    }
}

fn is_resident(page: *mut u8) -> bool {
    let mut state = 0;
    // SAFETY: the call touches no memory but `state`, which has the one byte that one page needs.
    unsafe { libc::mincore(page.cast(), PAGE, &mut state) == 0 && state & 1 == 1 }
}

/// Has the allocator keep a few megabytes for the next file, instead of faulting them in again.
pub(crate) fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set two thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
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
