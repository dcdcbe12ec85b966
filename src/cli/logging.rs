//! Sends `log` records to standard error, in the form that suits a terminal or systemd's journal.

use std::io::{self, Write};

use env_logger::{Builder, Env};
use log::{Level, LevelFilter};

pub(super) fn init() {
    let mut builder = Builder::from_env(Env::new().default_filter_or("solverd=info"));
    // Its debug lines can quote credentials.
    builder.filter_module("async_nats", LevelFilter::Off);
    if stderr_is_the_journal() {
        builder.format(|out, record| {
            let priority = match record.level() {
                Level::Error => 3,
                Level::Warn => 4,
                Level::Info => 6,
                Level::Debug | Level::Trace => 7,
            };
            let message = record.args().to_string();
            message.lines().try_for_each(|line| writeln!(out, "<{priority}>{line}"))
        });
    } else {
        builder.format(|out, record| {
            let (now, level) = (jiff::Timestamp::now(), record.level());
            let style = out.default_level_style(level);
            writeln!(out, "{now:.3} {style}{level:<5}{style:#} {}", record.args())
        });
    }
    let _ = builder.try_init();
}

/// The variable alone proves nothing: a child whose output is redirected inherits it too.
fn stderr_is_the_journal() -> bool {
    std::env::var("JOURNAL_STREAM").is_ok_and(|stream| {
        rustix::fs::fstat(io::stderr())
            .is_ok_and(|stat| stream == format!("{}:{}", stat.st_dev, stat.st_ino))
    })
}
