//! The size of the terminal.

/// The number of columns of standard output, if that is a terminal.
pub(crate) fn columns() -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok()?;
    Some(size.ws_col.into()).filter(|&columns| columns > 0)
}
