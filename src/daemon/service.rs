//! Signals, and the notifications that systemd expects. Outside systemd none is sent.

use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::Receiver;
use sd_notify::NotifyState;
use signal_hook::consts::SIGHUP;
use signal_hook::iterator::Signals;

use crate::stop::{self, Stop};

/// Returns the stop, and a channel that gets a message for each request to reload. A second request
/// to stop calls `before_exit` and ends the process, however stuck the loop is.
pub(super) fn handle_signals(
    before_exit: impl FnOnce() + Send + 'static,
) -> io::Result<(Stop, Receiver<()>)> {
    // A request that does not fit is dropped: the loop is about to wake and reload anyway.
    let (sender, reloads) = crossbeam_channel::bounded(8);
    let mut hangups = Signals::new([SIGHUP])?;
    thread::Builder::new().name("reloads".into()).spawn(move || {
        for _ in hangups.forever() {
            let _ = sender.try_send(());
        }
    })?;
    Ok((stop::on_signals(0, || {}, before_exit)?, reloads))
}

pub(super) fn ready() {
    tell(&[NotifyState::Ready]);
}

pub(super) fn reloading() {
    let now = NotifyState::monotonic_usec_now().ok();
    tell(&[NotifyState::Reloading].into_iter().chain(now).collect::<Vec<_>>());
}

/// Asks for `patience` in which to finish the files in hand.
pub(super) fn stopping(patience: Duration) {
    let microseconds = u32::try_from(patience.as_micros()).unwrap_or(u32::MAX);
    tell(&[NotifyState::Stopping, NotifyState::ExtendTimeoutUsec(microseconds)]);
}

/// Feeds the watchdog, and sets the line that `systemctl status` shows.
pub(super) fn alive(status: &str) {
    tell(&[NotifyState::Watchdog, NotifyState::Status(status)]);
}

/// The longest that [`alive`] may be left uncalled.
pub(super) fn heartbeat() -> Duration {
    sd_notify::watchdog_enabled().map_or(Duration::MAX, |timeout| timeout / 2)
}

fn tell(states: &[NotifyState]) {
    // If a notification is lost, systemd's own timeouts deal with it.
    let _ = sd_notify::notify(states);
}
