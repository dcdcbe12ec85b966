//! The hot folder. A file passes through four kinds of thread:
//!
//! 1. The `watcher` turns file events into hints.
//! 2. The `dispatch` loop keeps the `queue`, and decides what is tried when.
//! 3. A `worker` reads the file, has the engine solve it, and writes the result under a hidden name.
//! 4. A `committer` syncs results in groups, publishes them, and retires their inputs.

mod committer;
mod dispatch;
mod examples;
mod finder;
mod holds;
mod queue;
mod records;
mod service;
mod task;
mod watcher;
mod worker;

use std::sync::Arc;
use std::{io, thread};

use log::{info, warn};

use crate::config::{Config, Folder, Folders};
use crate::engine::Engine;
use crate::job::Stop;
use crate::pool::Pool;
use crate::spool::{LockError, Spool, Suspects, Trouble};
use crate::sys::files;
use crate::text::printable_path;
use dispatch::Dispatcher;
use finder::Finder;
use records::Records;
pub(crate) use records::Tally;
use worker::Worker;

/// The most files between the queue and their end. Every channel has room for all of them.
const WINDOW: usize = 1024;

/// A config, and what was made of it. A reload replaces it.
pub(crate) struct Setup {
    pub(crate) config: Config,
    pub(crate) engine: Engine,
    pub(crate) folders: Folders,
    pub(crate) workers: usize,
}

pub(crate) struct Options {
    /// Exit once the inbox is empty.
    pub(crate) once: bool,
    pub(crate) examples: bool,
    /// Reads the config again. The error is a whole report.
    pub(crate) reload: Box<dyn Fn() -> Result<Setup, String>>,
}

/// Why the daemon cannot go on. Nothing about one file is ever one of these.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fatal {
    #[error(transparent)]
    Lock(#[from] LockError),
    #[error(transparent)]
    Trouble(#[from] Trouble),
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
    #[error("a thread of the daemon has died, which is a bug")]
    Broken,
}

/// Runs until a signal stops it, or with `once` until there is nothing more that it can do.
pub(crate) fn run(setup: Setup, options: Options) -> Result<Tally, Fatal> {
    files::ignore_file_signals();
    files::raise_open_file_limit();
    let signals = service::listen()?;
    let spool = Spool::new(setup.folders.clone());
    let lock = spool.lock()?;
    if setup.config.work.sync {
        lock.sync();
    }
    for folder in Folder::ALL {
        info!("{:<11} {}", format!("{}:", folder.key()), printable_path(&setup.folders[folder]));
        spool.create(folder).unwrap_or_else(|trouble| warn!("{trouble}"));
    }
    if options.examples {
        examples::drop_in(&spool)?;
    }

    let (stop, suspects) = (Stop::default(), Arc::new(Suspects::load(&spool, setup.workers)?));
    let (reporter, reports) = crossbeam_channel::bounded(WINDOW);
    let (finished, to_commit) = crossbeam_channel::bounded(WINDOW);
    let committers = committer::start(&spool, &to_commit, &reporter)?;
    let worker = Worker {
        spool: spool.clone(),
        suspects: Arc::clone(&suspects),
        stop: stop.clone(),
        finished,
        reporter,
    };
    let pool = Pool::start(setup.workers, WINDOW, move |number, task| worker.work(number, task))?;

    let requests = service::relay(signals, stop.clone(), Arc::clone(&suspects))?;
    let records = Records::open(&setup.folders[Folder::State]).map_err(|error| {
        Trouble(format!("cannot use {}: {error}", printable_path(&setup.folders[Folder::State])))
    })?;
    let finder = Finder::start(spool.clone(), lock, setup.config.watch.mode, options.once);
    let is_broken = move || committers.iter().any(thread::JoinHandle::is_finished);
    let parts = dispatch::Parts { spool, finder, records, suspects, pool, reports, requests, stop };
    Dispatcher::new(parts, setup, options).run(is_broken)
}

impl Setup {
    /// Takes from `old` what cannot change while the daemon runs, and names the keys that differed.
    fn keep_what_needs_a_restart(&mut self, old: &Self) -> Vec<&'static str> {
        fn keep<T: Clone + PartialEq>(new: &mut T, old: &T) -> bool {
            std::mem::replace(new, old.clone()) != *old
        }
        let (config, before) = (&mut self.config, &old.config);
        let changes = [
            ("`root` or `[folders]`", keep(&mut self.folders, &old.folders)),
            ("`work.workers`", keep(&mut self.workers, &old.workers)),
            ("`watch.mode`", keep(&mut config.watch.mode, &before.watch.mode)),
            ("`limits.in_flight`", keep(&mut config.limits.in_flight, &before.limits.in_flight)),
            ("`[cluster]`", keep(&mut config.cluster, &before.cluster)),
        ];
        changes.into_iter().filter(|&(_, is_changed)| is_changed).map(|(key, _)| key).collect()
    }
}
