//! Signals, and the notifications that systemd expects. Outside systemd none is sent.

use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::Receiver;
use sd_notify::NotifyState;
use signal_hook::consts::SIGHUP;
use signal_hook::iterator::Signals;

use crate::job::Stop;
use crate::shutdown;

pub(super) enum Request {
    Reload,
    /// Wakes the loop, so that it sees that the stop is raised.
    Stop,
}

/// Turns signals into requests. A second request to stop calls `before_exit` and ends the process,
/// however stuck the loop is.
pub(super) fn handle_signals(
    before_exit: impl FnOnce() + Send + 'static,
) -> io::Result<(Stop, Receiver<Request>)> {
    // A request that does not fit is dropped: the loop is about to wake and reload anyway.
    let (sender, requests) = crossbeam_channel::bounded(8);
    let (mut hangups, reloads) = (Signals::new([SIGHUP])?, sender.clone());
    thread::Builder::new().name("reloads".into()).spawn(move || {
        hangups.forever().for_each(|_| drop(reloads.try_send(Request::Reload)));
    })?;
    let stop = shutdown::on_signals(0, move || drop(sender.try_send(Request::Stop)), before_exit)?;
    Ok((stop, requests))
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
