//! The two-signal shutdown. The first SIGINT or SIGTERM asks for a stop, and the second exits.

use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::job::Stop;

/// Returns a stop that the first signal raises, after which `on_stop` is called. The second signal
/// calls `before_exit`, which must not block or print, and ends the process with `exit_code`.
pub(crate) fn on_signals(
    exit_code: u8,
    on_stop: impl FnOnce() + Send + 'static,
    before_exit: impl FnOnce() + Send + 'static,
) -> io::Result<Stop> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let stop = Stop::default();
    let raised = stop.clone();
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        raised.raise();
        // `on_stop` may wait for a blocked standard error, and the second signal must still work.
        let _ = thread::Builder::new().spawn(on_stop);
        signals.next();
        before_exit();
        signal_hook::low_level::exit(exit_code.into());
    })?;
    Ok(stop)
}
