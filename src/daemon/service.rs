//! Signals, and the few words that systemd expects. Outside systemd the words go nowhere.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::Receiver;
use log::info;
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::job::Stop;
use crate::spool::Suspects;

pub(super) enum Request {
    Reload,
    /// Wakes the loop, to see that the stop is raised.
    Stop,
}

/// From now on signals are kept for [`relay`], instead of killing the process.
pub(super) fn listen() -> io::Result<Signals> {
    Signals::new([SIGHUP, SIGINT, SIGTERM])
}

/// Passes signals on. A second request to stop ends the process, however stuck the loop is.
pub(super) fn relay(
    mut signals: Signals,
    stop: Stop,
    suspects: Arc<Suspects>,
) -> io::Result<Receiver<Request>> {
    let (sender, requests) = crossbeam_channel::bounded(8);
    thread::Builder::new().name("signals".into()).spawn(move || {
        for signal in &mut signals {
            let request = if signal == SIGHUP {
                Request::Reload
            } else if stop.is_raised() {
                info!("exiting at once; the files in hand stay in the inbox");
                suspects.excuse_those_in_hand();
                signal_hook::low_level::exit(0)
            } else {
                stop.raise();
                Request::Stop
            };
            // With a full channel the loop has a reload to do already, and will see the stop.
            let _ = sender.try_send(request);
        }
    })?;
    Ok(requests)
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
    // A manager that does not hear us will act on that by itself.
    let _ = sd_notify::notify(states);
}
