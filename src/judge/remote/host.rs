//! Does a sender's orders on a worker, with the executor that would do the same work for a local run.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::order::{Bundle, Order, Refusal, Reply};
use super::speed;
use super::worker_info::{VERSION, WorkerInfo};
use crate::config::{Config, SandboxMode};
use crate::judge::Error;
use crate::judge::executor::{Executor, Session};
use crate::judge::local::Local;
use crate::judge::open_test::{FileId, LARGEST_TEST, TestDigest, TestHandle};
use crate::judge::task::{Failure, Outcome};
use crate::named_locks::NamedLocks;
use crate::package::{Data, JuryProgram, Test};
use crate::sandbox::{Blob, Scratch};
use crate::toolchain::{Program, Toolchain, blame_odd_names, unpack};

/// How often the speed is measured again while senders ask. A worker may start in a busy spell.
const REMEASURE: Duration = Duration::from_secs(10);

/// Gets a file from the sender.
type Fetch<'a> = &'a dyn Fn(&FileId) -> io::Result<Vec<u8>>;

/// The part of a worker that runs strangers' code.
pub(crate) struct Host {
    local: Local,
    sandbox: Vec<String>,
    /// The best speed so far, and when it was last measured.
    speed: Mutex<(f64, Instant)>,
    /// By the hash of a file that is being fetched, or of the programs that are being built.
    locks: NamedLocks,
    /// The commands with `--force` for which the cache has forgotten its programs.
    forced_by: Mutex<HashSet<u64>>,
}

impl Host {
    pub(crate) fn new(config: &Config) -> Result<Self, Error> {
        if config.judge.sandbox == SandboxMode::Off {
            let message = "a worker runs solutions only in the sandbox, \
                           so `cluster.solutions` cannot go with `judge.sandbox = \"off\"`";
            return Err(config.error(None, message).into());
        }
        let toolchain = Arc::new(Toolchain::new(config, Vec::new())?);
        let refusal = |what: &str| io::Error::other(format!("`cluster.solutions` needs {what}"));
        toolchain.cache.folder().map_err(|why| refusal(&format!("a cache: {why}")))?;
        let layers = toolchain.launcher.layers();
        Ok(Self {
            sandbox: layers.map_err(|why| refusal(&format!("the sandbox: {why}")))?.names(),
            local: Local::new(toolchain),
            speed: Mutex::new((speed::measure(), Instant::now())),
            locks: NamedLocks::default(),
            forced_by: Mutex::default(),
        })
    }

    /// Adds what it can do to `info`.
    pub(crate) fn complete(&self, info: WorkerInfo) -> WorkerInfo {
        let (languages, sandbox) = (self.local.toolchain().installed(), self.sandbox.clone());
        WorkerInfo {
            versions: vec![VERSION],
            languages,
            sandbox,
            speed: self.speed.lock().0,
            ..info
        }
    }

    /// Measures its speed again, if that is due. It takes a moment.
    pub(crate) fn remeasure(&self) {
        let mut speed = self.speed.lock();
        if speed.1.elapsed() > REMEASURE {
            speed.1 = Instant::now();
            drop(speed);
            let measured = speed::measure();
            let mut speed = self.speed.lock();
            speed.0 = speed.0.max(measured);
        }
    }

    /// Returns the reply with its bytes. `fetch` gives the files that the cache lacks.
    pub(crate) fn perform(&self, order: &Order, fetch: Fetch) -> (Reply, Vec<u8>) {
        if let Some(command) = order.forced_by
            && let mut forced_by = self.forced_by.lock()
            && forced_by.insert(command)
        {
            self.local.toolchain().cache.forget();
        }
        let (folders, build_time, language) = Default::default();
        let mut job = Job { host: self, fetch, folders, build_time, language };
        let mut outcome = job.perform(order).map_err(|failure| match failure {
            Failure::Rejected { errors, .. } => Refusal::Rejected(errors),
            Failure::Jury(finding) => Refusal::Jury(finding),
            Failure::NotInstalled(why) => Refusal::Lacks(why),
            other => Refusal::Unable(other.to_string()),
        });
        let bytes = outcome.as_mut().ok().and_then(Outcome::bytes_mut).map(std::mem::take);
        let compiler =
            job.language.and_then(|name| self.local.toolchain().compiler_in_words(&name));
        (Reply { outcome, compiler, build_time: job.build_time }, bytes.unwrap_or_default())
    }
}

/// One order while it is done. What it lays out on disk lasts as long as it does.
struct Job<'a> {
    host: &'a Host,
    fetch: Fetch<'a>,
    folders: Vec<Scratch>,
    build_time: Duration,
    /// That of the setup's own program.
    language: Option<String>,
}

impl Job<'_> {
    fn perform(&mut self, order: &Order) -> Result<Outcome, Failure> {
        if order.version != VERSION {
            return Err(Failure::NotInstalled("it is of another release".to_owned()));
        }
        let session = self.open(order)?;
        let (test, other) = order.task.files();
        let test = test.map(|digest| self.test(digest)).transpose()?;
        let other = other.map(|file| self.bytes(file)).transpose()?.map(Blob::from);
        let handle = test.as_ref().map(TestHandle::new);
        let task = order.task.map(
            |_| handle.as_ref().ok_or_else(Failure::mismatch),
            |_| other.as_ref().ok_or_else(Failure::mismatch),
        )?;
        Ok(session.perform(&task)?.outcome)
    }

    /// Two slots that need the same programs build them once, and the second finds them in the cache.
    fn open(&mut self, order: &Order) -> Result<Box<dyn Session>, Failure> {
        let (host, setup) = (self.host, order.setup.map(|bundle| self.program(bundle))?);
        let mut names =
            setup.rules().into_iter().flat_map(|rules| [&rules.input_file, &rules.output_file]);
        if !names.all(|name| name.as_deref().is_none_or(stays_in_its_folder)) {
            return Err(
                io::Error::other("the order names a file outside the solution's folder").into()
            );
        }
        self.language =
            setup.own_program().and_then(|own| host.local.toolchain().language_of(&own.source));
        let (name, start) = (serde_json::json!(order.setup).to_string(), Instant::now());
        let session = host.locks.with(&name, || host.local.open(&setup));
        self.build_time = start.elapsed();
        session
    }

    /// A file is fetched once and then kept in the cache, which checks its hash at each use.
    fn bytes(&self, file: &FileId) -> io::Result<Vec<u8>> {
        if file.size > LARGEST_TEST {
            return Err(io::Error::other("a file of the order is too large"));
        }
        let cache = &self.host.local.toolchain().cache;
        self.host.locks.with(&file.hash, || {
            if let Some(bytes) = cache.bytes(&file.hash) {
                return Ok(bytes);
            }
            let bytes = (self.fetch)(file)?;
            let is_intact = cache.put_bytes(&bytes) == file.hash;
            is_intact
                .then_some(bytes)
                .ok_or_else(|| io::Error::other("a file of the order does not have its hash"))
        })
    }

    fn program(&mut self, bundle: &Bundle) -> Result<JuryProgram, Failure> {
        let Bundle { name, archive, language, entry, keeps_code_page, protocol } = bundle.clone();
        let source = Program::unbundle(&self.bytes(&archive)?, self.folder()?);
        let source = source.map_err(|error| blame_odd_names(error.into()))?;
        Ok(JuryProgram::new(name, Program { language, entry, keeps_code_page, ..source }, protocol))
    }

    fn test(&mut self, digest: &TestDigest) -> io::Result<Test> {
        let TestDigest { input, answer, files, is_loose, tokens, checker_args, args } =
            digest.clone();
        let data = |file: FileId| Ok::<_, io::Error>(Data::Bytes(self.bytes(&file)?.into()));
        let mut test = Test::new("", String::new(), data(input)?, answer.map(data).transpose()?);
        if let Some(files) = files {
            let (archive, folder) = (self.bytes(&files)?, self.folder()?);
            unpack(&archive, folder)?;
            test.files = Some(folder.path().to_owned());
        }
        Ok(Test { is_loose, tokens, checker_args, args, ..test })
    }

    fn folder(&mut self) -> io::Result<&Scratch> {
        self.folders.push(Scratch::new()?);
        Ok(&self.folders[self.folders.len() - 1])
    }
}

fn stays_in_its_folder(name: &str) -> bool {
    Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
