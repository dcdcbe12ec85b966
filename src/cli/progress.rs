//! What a person sees of a run of `batch`, `judge` or `verify`: a bar while it lasts, and then its
//! result.

use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Exit, print, say};
use crate::stop::Stop;
use crate::text::printable_path;

const TICK: Duration = Duration::from_millis(100);

/// Counts tests on standard error. It draws itself only on a terminal, and leaves no trace.
pub(super) struct Bar(ProgressBar);

impl Bar {
    /// A bar for a run that knows all its tests at the start, and so can tell the time that is left.
    pub(super) fn with_time_left() -> Self {
        Self::new(", {eta} left")
    }

    /// A bar for a run that finds more tests as it goes.
    pub(super) fn with_time_spent() -> Self {
        Self::new(" tests, {elapsed}")
    }

    fn new(time: &str) -> Self {
        let template = ["{bar:32.cyan/blue} {human_pos}/{human_len}", time, "{msg}"].concat();
        let style = ProgressStyle::with_template(&template).expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self(bar)
    }

    /// A stop that the first signal raises, with a line above the bar. The second ends the process.
    pub(super) fn stop_on_signal(&self) -> anyhow::Result<Stop> {
        let bar = self.0.clone();
        super::stop_on_signal(Exit::Interrupted as u8, move || {
            bar.suspend(|| say("finishing the tests in hand; interrupt again to quit now\n"));
        })
    }

    pub(super) fn add_tests(&self, tests: usize) {
        self.0.inc_length(tests as u64);
    }

    pub(super) fn finish_tests(&self, tests: usize) {
        self.0.inc(tests as u64);
    }

    pub(super) fn show_failures(&self, failures: usize) {
        self.0.set_message(format!(", {failures} failing"));
    }

    /// Logs a warning without tearing the bar.
    pub(super) fn warn(&self, warning: &str) {
        self.0.suspend(|| log::warn!("{warning}"));
    }

    pub(super) fn clear(&self) {
        self.0.finish_and_clear();
    }
}

/// Prints the summary of a run, and below it the path of its `page`.
pub(super) fn print_summary(summary: &str, page: &Path) -> anyhow::Result<()> {
    print(format!("{summary}report: {}\n", printable_path(page)).as_bytes())
}
