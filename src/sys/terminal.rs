//! The size of the terminal.

/// The number of columns of standard output, if that is a terminal.
pub(crate) fn columns() -> Option<usize> {
    // SAFETY: all zeroes is a valid `winsize`, and the call writes to nothing else.
    let size = unsafe {
        let mut size: libc::winsize = std::mem::zeroed();
        libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &raw mut size);
        size
    };
    Some(size.ws_col.into()).filter(|&columns| columns > 0)
}
