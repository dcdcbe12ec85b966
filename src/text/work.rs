//! Counts the bytes that the reader looks at, so that a test can hold it to linear time without a
//! clock. Every search through a text reports here. Outside tests nothing is counted.

#[cfg(test)]
thread_local!(static BYTES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

#[inline(always)]
pub(super) fn add(_bytes: usize) {
    #[cfg(test)]
    BYTES.set(BYTES.get() + _bytes);
}

/// The number of bytes that `read` looks at.
#[cfg(test)]
pub(super) fn of(read: impl FnOnce()) -> usize {
    let before = BYTES.get();
    read();
    BYTES.get() - before
}
