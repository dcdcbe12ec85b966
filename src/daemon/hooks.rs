//! Runs the config's `[hooks]` for finished files, one at a time and in their order.
//!
//! Events wait in memory, on a thread of their own, so no hook can hold up the work. An event is
//! made only once its input has left the inbox, so a kill can lose it but cannot repeat it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, io, thread};

use crossbeam_channel::Sender;
use log::warn;
use serde::Serialize;
use toml::Spanned;

use crate::config::{self, Argv, Config, ConfigError, Folder, Folders};
use crate::report::journal::{Fate, Record};
use crate::sandbox::{Launcher, Limits, Scratch, Streams};
use crate::spool::Name;
use crate::text::printable_path;
use crate::toolchain::{DEFAULT_MEMORY, DEFAULT_OUTPUT, Executable, Program, Toolchain};

const VERSION: u32 = 1;

/// The most events that may wait. Any more are dropped, and count as failures.
const BACKLOG: usize = 100_000;

/// A hook must not speak to systemd in the daemon's name.
const PRIVATE_VARIABLES: [&str; 4] =
    ["NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "JOURNAL_STREAM"];

/// The hooks of one config, whose programs have been found.
pub(crate) struct Hooks {
    solved: Option<Arc<Hook>>,
    refused: Option<Arc<Hook>>,
    judged: Option<Arc<Hook>>,
}

struct Hook {
    event: &'static str,
    executable: Executable,
    limits: Limits,
}

/// What a hook reads on standard input.
#[derive(Serialize)]
struct Event<'a> {
    version: u32,
    event: &'static str,
    #[serde(flatten)]
    record: &'a Record,
    /// The path of the answer or of the author's text, if there is one.
    answer: Option<String>,
}

struct HookCall {
    hook: Arc<Hook>,
    file: String,
    json: Vec<u8>,
}

pub(super) struct HookRunner {
    calls: Sender<HookCall>,
    counts: Arc<Counts>,
    is_dropping: bool,
}

#[derive(Default)]
struct Counts {
    pending: AtomicU64,
    failures: AtomicU64,
}

impl Hooks {
    pub(crate) fn resolve(config: &Config) -> Result<Self, ConfigError> {
        let config::Hooks { solved, refused, judged, time } = &config.hooks;
        let limits =
            Limits { time: *time, cpu_time: None, memory: DEFAULT_MEMORY, output: DEFAULT_OUTPUT };
        let resolve = |event: &'static str, argv: &Option<Spanned<Argv>>| {
            let Some(argv) = argv else { return Ok(None) };
            let key = Spanned::new(argv.span(), event.to_owned());
            let program = Program::from_command(config, &key, argv.get_ref())?;
            let built = Toolchain::new(config, Vec::new())?.build(&program);
            let executable =
                built.map_err(|why| config.error(Some(key.span()), &why.to_string()))?;
            Ok(Some(Arc::new(Hook { event, executable, limits })))
        };
        Ok(Self {
            solved: resolve("solved", solved)?,
            refused: resolve("refused", refused)?,
            judged: resolve("judged", judged)?,
        })
    }
}

impl HookRunner {
    pub(super) fn start() -> io::Result<Self> {
        let (calls, waiting) = crossbeam_channel::unbounded::<HookCall>();
        let counts = Arc::<Counts>::default();
        let runner = Self { calls, counts: Arc::clone(&counts), is_dropping: false };
        thread::Builder::new().name("hooks".into()).spawn(move || {
            let launcher = Launcher::default();
            for call in waiting {
                if let Err(why) = call.run(&launcher) {
                    counts.failures.fetch_add(1, Ordering::SeqCst);
                    warn!("{}: the `{}` hook {why}", call.file, call.hook.event);
                }
                counts.pending.fetch_sub(1, Ordering::SeqCst);
            }
        })?;
        Ok(runner)
    }

    /// Has the hook for `record`, if there is one, run in its turn.
    pub(super) fn announce(&mut self, hooks: &Hooks, record: &Record, folders: &Folders) {
        let is_solved = record.result == Fate::Solved;
        let (hook, extension) = match (is_solved, &record.score) {
            (true, None) => (&hooks.solved, "out"),
            (true, Some(_)) => (&hooks.judged, "txt"),
            (false, _) => (&hooks.refused, ""),
        };
        let Some(hook) = hook else { return };
        self.is_dropping &= !self.calls.is_empty();
        if self.calls.len() >= BACKLOG {
            self.counts.failures.fetch_add(1, Ordering::SeqCst);
            if !std::mem::replace(&mut self.is_dropping, true) {
                warn!("{BACKLOG} events wait for the hooks, so further ones are dropped");
            }
            return;
        }
        let answer = Name::of(record.name.as_ref()).filter(|_| is_solved).map(|(name, _)| {
            format!("{}/{}", printable_path(&folders[Folder::Outbox]), name.shown_as(extension))
        });
        let event = Event { version: VERSION, event: hook.event, record, answer };
        if let Ok(mut json) = serde_json::to_vec(&event) {
            json.push(b'\n');
            self.counts.pending.fetch_add(1, Ordering::SeqCst);
            let _ = self.calls.send(HookCall {
                hook: Arc::clone(hook),
                file: record.name.clone(),
                json,
            });
        }
    }

    pub(super) fn failures(&self) -> u64 {
        self.counts.failures.load(Ordering::SeqCst)
    }

    /// The number of events whose hooks have not yet ended.
    pub(super) fn pending(&self) -> u64 {
        self.counts.pending.load(Ordering::SeqCst)
    }
}

impl HookCall {
    /// The error can follow "the hook".
    fn run(&self, launcher: &Launcher) -> Result<(), String> {
        let ran = Scratch::new().and_then(|scratch| {
            let mut command = self.hook.executable.command(self.hook.limits);
            let inherited = env::vars_os()
                .filter(|(name, _)| !PRIVATE_VARIABLES.iter().any(|private| name == private));
            command.env.extend(inherited);
            let streams = Streams::reading(scratch.unnamed(&self.json)?);
            let finished = self.hook.executable.run(launcher, &command, &scratch, streams)?;
            Ok((finished.ending.failure(command.limits), finished.stderr_tail().pop()))
        });
        match ran.map_err(|machine_error| format!("did not start: {machine_error}"))? {
            (None, _) => Ok(()),
            (Some((_, how)), None) => Err(how),
            (Some((_, how)), Some(last_line)) => Err(format!("{how}: {last_line}")),
        }
    }
}
