//! Does a sender's errands on a worker, with the code that would do the same work for a local run.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::jury::{Jury, Loaded, Unready};
use super::remote::{Errand, Offer, Order, Outcome, Reply, SentProgram, VERSION};
use super::test_run::TestRun;
use super::unpack::{Fetch, Unpacker};
use super::verify::{Question, Validator};
use super::{Error, prepare, speed};
use crate::config::{Config, SandboxMode};
use crate::package::{Finding, Generation, JuryProgram};
use crate::protocol::Protocol;
use crate::sync::{NamedLocks, lock};
use crate::toolchain::{BuildError, Executable, Toolchain};

/// How often the speed is measured again while senders ask. A worker may start in a busy spell.
const REMEASURE: Duration = Duration::from_secs(10);

/// The part of a worker that runs strangers' code.
pub(crate) struct Host {
    toolchain: Arc<Toolchain>,
    sandbox: Vec<String>,
    /// The best speed so far, and when it was last measured.
    speed: Mutex<(f64, Instant)>,
    /// By the hash of a file that is being fetched, or of a program that is being built.
    locks: NamedLocks,
    /// The commands with `--force` for which the cache has forgotten its programs.
    forced_by: Mutex<HashSet<u64>>,
}

/// An errand that has ended early, with its outcome.
type Early<T> = Result<T, Box<Outcome>>;

impl Host {
    pub(crate) fn new(config: &Config) -> Result<Self, Error> {
        if config.judge.sandbox == SandboxMode::Off {
            let message = "a worker runs solutions only in the sandbox, \
                           so `cluster.solutions` cannot go with `judge.sandbox = \"off\"`";
            return Err(config.error(None, message).into());
        }
        let keys = config.cluster.iter().flat_map(|it| it.credentials.iter().chain(&it.key_file));
        let secret =
            keys.map(|path| config.base().join(path)).chain(config.path().map(PathBuf::from));
        let toolchain = Arc::new(Toolchain::new(config, secret.collect())?);
        let refusal = |what: &str| io::Error::other(format!("`cluster.solutions` needs {what}"));
        toolchain.cache.folder().map_err(|why| refusal(&format!("a cache: {why}")))?;
        let layers = toolchain.launcher.layers();
        let sandbox = layers.map_err(|why| refusal(&format!("the sandbox: {why}")))?.names();
        let speed = Mutex::new((speed::measure(), Instant::now()));
        Ok(Self {
            toolchain,
            sandbox,
            speed,
            locks: NamedLocks::default(),
            forced_by: Mutex::default(),
        })
    }

    /// Adds what it can do to `offer`.
    pub(crate) fn complete(&self, offer: Offer) -> Offer {
        let (languages, sandbox) = (self.toolchain.installed(), self.sandbox.clone());
        Offer { versions: vec![VERSION], languages, sandbox, speed: lock(&self.speed).0, ..offer }
    }

    /// Measures its speed again, if that is due. It takes a moment.
    pub(crate) fn remeasure(&self) {
        let mut speed = lock(&self.speed);
        if speed.1.elapsed() > REMEASURE {
            speed.1 = Instant::now();
            drop(speed);
            let measured = speed::measure();
            let mut speed = lock(&self.speed);
            speed.0 = speed.0.max(measured);
        }
    }

    /// `fetch` gives the files that the cache lacks.
    pub(crate) fn perform(&self, order: &Order, fetch: Fetch) -> (Reply, Vec<u8>) {
        let mut forced_by = lock(&self.forced_by);
        if order.force && forced_by.insert(order.command) {
            self.toolchain.cache.forget();
        }
        drop(forced_by);
        let files = Unpacker::new(&self.toolchain, &self.locks, fetch);
        let mut visit =
            Visit { host: self, order, files, build_time: Duration::ZERO, language: None };
        let (outcome, bytes) = visit.perform().unwrap_or_else(|outcome| (*outcome, Vec::new()));
        let compiler = visit.language.and_then(|name| self.toolchain.compiler_in_words(&name));
        (Reply { outcome, compiler, build_time: visit.build_time }, bytes)
    }
}

/// One errand while it is done.
struct Visit<'a> {
    host: &'a Host,
    order: &'a Order,
    files: Unpacker<'a>,
    build_time: Duration,
    /// That of the errand's own program.
    language: Option<String>,
}

impl Visit<'_> {
    fn perform(&mut self) -> Early<(Outcome, Vec<u8>)> {
        let force = self.order.force;
        match &self.order.errand {
            _ if self.order.version != VERSION => {
                Err(Outcome::Lacks("it is of another release".to_owned()).into())
            }
            Errand::Ready => self.ready_jury().map(|_| (Outcome::Done, Vec::new())),
            Errand::Run { solution, test, time, grace } => {
                let mut jury = self.ready_jury()?;
                jury.grace = *grace;
                let (solution, test) = (self.build(solution)?, self.files.test(test, "")?);
                let test = Loaded::read(&test).map_err(io::Error::other)?;
                let run = jury.run(&solution, &test, *time)?;
                Ok(ran(run, jury.unchecked.and_then(|output| lock(&output).take())))
            }
            Errand::Answer { solution, test, name, limit } => {
                let mut jury = self.ready_jury()?;
                jury.package.limits.time = Some(*limit);
                let (built, test) = (self.build(solution)?, self.files.test(test, name)?);
                made(prepare::solve(&jury, &built, &solution.name, &test, force)?)
            }
            Errand::Generate { generator, args, file, name } => {
                let (jury, built) =
                    (self.files.bare_jury(&self.order.jury), self.build(generator)?);
                // A generator has no protocol, and is already built.
                let (source, protocol) = (Default::default(), Protocol::Testlib);
                let generator = JuryProgram::new(generator.name.clone(), source, protocol);
                let generation = Generation { generator, args: args.clone(), file: file.clone() };
                made(prepare::generate(&jury, &built, &generation, name, force)?)
            }
            Errand::Grade { args, text } => {
                let (jury, text) = (self.ready_jury()?, self.files.bytes(text)?);
                Ok(match jury.grade(args, &String::from_utf8_lossy(&text))? {
                    Ok(printed) => (Outcome::Done, printed.into()),
                    Err(why) => (Outcome::Objection(why), Vec::new()),
                })
            }
            Errand::Check { test, output } => {
                let (jury, test) = (self.ready_jury()?, self.files.test(test, "")?);
                let test = Loaded::read(&test).map_err(io::Error::other)?;
                Ok(ran(jury.check(&test, &self.files.bytes(output)?)?, None))
            }
            Errand::Validate { validator, question } => {
                let (host, program) = (self.host, self.files.jury_program(validator)?);
                let build = || Validator::build(&host.toolchain, &program, force);
                let built = self.building(&validator.program.bundle.hash, build)?;
                let Some(question) = question else { return Ok((Outcome::Done, Vec::new())) };
                let test = &self.files.test(&question.test, "")?;
                let Loaded { input, answer, .. } = Loaded::read(test).map_err(io::Error::other)?;
                let text = answer.as_deref().unwrap_or(&input);
                let (args, input) = (&*question.args, answer.as_ref().map(|_| &*input));
                let objection = built.objection(Question { test, text, args, input })?;
                Ok((objection.map_or(Outcome::Done, Outcome::Objection), Vec::new()))
            }
        }
    }

    fn ready_jury(&mut self) -> Early<Jury> {
        let jury = self.files.jury(&self.order.jury)?;
        let name = serde_json::json!(self.order.jury).to_string();
        match self.building(&name, || jury.ready().map_err(Unready::clone)) {
            Ok(()) => Ok(jury),
            Err(Unready::Faulty(finding)) => Err(Outcome::JuryFault(finding).into()),
            Err(Unready::NotInstalled(finding)) => Err(Outcome::Lacks(finding.message).into()),
            Err(Unready::Machine(Finding { path, message, .. })) => {
                Err(Outcome::Unable(format!("{path}: {message}")).into())
            }
        }
    }

    fn build(&mut self, sent: &SentProgram) -> Early<Executable> {
        let (toolchain, program) = (&self.host.toolchain, self.files.program(sent)?);
        self.language = toolchain.language_of(&program);
        Ok(self.building(&sent.bundle.hash, || toolchain.build(&program))?)
    }

    /// Two slots that need the same program build it once, and the second finds it in the cache.
    fn building<T>(&mut self, name: &str, build: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let built = self.host.locks.with(name, build);
        self.build_time += start.elapsed();
        built
    }
}

fn ran(run: TestRun, unchecked: Option<Vec<u8>>) -> (Outcome, Vec<u8>) {
    let (is_flaky, is_unchecked) = (run.is_flaky, unchecked.is_some());
    (Outcome::Ran { run, is_flaky, is_unchecked }, unchecked.unwrap_or_default())
}

fn made(made: Result<Vec<u8>, Finding>) -> Early<(Outcome, Vec<u8>)> {
    Ok((Outcome::Done, made.map_err(Outcome::JuryFault)?))
}

impl From<io::Error> for Box<Outcome> {
    fn from(error: io::Error) -> Self {
        Outcome::Unable(error.to_string()).into()
    }
}

impl From<BuildError> for Box<Outcome> {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Rejected(why) => Outcome::Rejected(why).into(),
            BuildError::NotInstalled(why) => Outcome::Lacks(why).into(),
            BuildError::Machine(error) => error.into(),
        }
    }
}
