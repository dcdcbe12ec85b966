//! Sends a job and waits for its result, on behalf of one thread of `watch` or `batch`.
//!
//! A job is given up as soon as the server or the last worker goes away. The driver keeps its file,
//! says why, and asks again.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::jetstream::stream::DirectGetErrorKind;
use bytes::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use super::jobs::{FATAL_DEATHS, Jobs};
use super::link::{self, Link};
use super::parcel::Parcel;
use super::throttle::{Throttle, means_no_room};
use super::wire::{self, JobId, Order, Permission, Question, Reply, Work};
use super::{Error, janitor};
use crate::config::{Cluster, Config, ConfigError};
use crate::fault::MachineError;
use crate::job::{Cause, Checker, Refusal, Trace};
use crate::stop::Stop;
use crate::text::printable;

const TICK: Duration = Duration::from_millis(250);
/// How long a worker's sign of life is believed.
const PRESENCE: Duration = Duration::from_secs(1);
/// How often to make sure that the server still has a job.
const AUDIT: Duration = Duration::from_secs(5);

pub(crate) struct Sender {
    shared: Arc<Shared>,
    runtime: Runtime,
}

/// The work that some worker is to do.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) problem: &'a str,
    pub(super) work: Work,
    pub(super) parts: &'a [&'a [u8]],
    /// The version of the problem that the worker must have, if not any will do.
    pub(super) version: Option<&'a str>,
}

/// A worker's reply, with the reply's one part.
type Answered = (Reply, Vec<u8>);

struct Shared {
    id: u64,
    link: Link,
    throttle: Throttle,
    jobs: Mutex<Jobs>,
    /// By problem: when a worker last answered for it.
    workers_seen: Mutex<HashMap<String, Instant>>,
    /// The link's session in which the streams were last seen to exist.
    streams_seen: Mutex<Option<u64>>,
}

/// Why a job was given up.
enum GivenUp {
    NoWorker,
    Stopped,
    Server(Error),
}

impl From<Error> for GivenUp {
    fn from(error: Error) -> Self {
        Self::Server(error)
    }
}

impl Sender {
    /// The outer error is the machine's.
    pub(crate) fn start(
        config: &Config,
        cluster: &Cluster,
    ) -> io::Result<Result<Self, ConfigError>> {
        let runtime = link::runtime()?;
        let link = match runtime.block_on(Link::open(config, cluster)) {
            Ok(link) => link,
            Err(error) => return Ok(Err(error)),
        };
        let (id, throttle) = (RandomState::new().hash_one(0), Throttle::new());
        let (jobs, workers_seen, streams_seen) = Default::default();
        let shared = Arc::new(Shared { id, link, throttle, jobs, workers_seen, streams_seen });
        runtime.block_on(Arc::clone(&shared).listen()).map_err(io::Error::other)?;
        runtime.block_on(shared.link.wait_briefly());
        runtime.spawn(janitor::run(shared.link.clone()));
        Ok(Ok(Self { shared, runtime }))
    }

    pub(super) fn link(&self) -> &Link {
        &self.shared.link
    }

    pub(super) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    pub(super) fn send(&self, request: Request, stop: &Stop) -> Result<Answered, MachineError> {
        let sent = self.runtime.block_on(self.shared.send_in_turn(request, stop));
        sent.map_err(|given_up| match given_up {
            GivenUp::Stopped => MachineError::Stopped,
            GivenUp::NoWorker => {
                let problem = printable(request.problem.as_bytes());
                let servers = &self.shared.link.servers;
                MachineError::Unavailable(format!(
                    "no worker for {problem} is connected to {servers}"
                ))
            }
            GivenUp::Server(error) => {
                *self.shared.streams_seen.lock() = None;
                MachineError::Unavailable(self.shared.link.explain(&error))
            }
        })
    }

    /// The versions of `problem` that the workers have.
    pub(super) fn versions(&self, problem: &str) -> BTreeSet<String> {
        let asked = self.shared.link.ask_all(wire::workers(problem), &Question::Version);
        self.runtime.block_on(asked).unwrap_or_default().into_iter().collect()
    }

    /// The kind of checker that some worker has for `problem`. The first release does not say.
    pub(super) fn checker(&self, problem: &str) -> Option<Checker> {
        let link = &self.shared.link;
        link.session().ok()?;
        self.runtime.block_on(link.ask(wire::workers(problem), &Question::Checker)).ok()?
    }
}

impl Shared {
    /// While the server has no room, sends the job again with ever fewer others beside it.
    async fn send_in_turn(&self, request: Request<'_>, stop: &Stop) -> Result<Answered, GivenUp> {
        let mut earlier = 0;
        loop {
            let turn = self.throttle.turn(earlier).await;
            if stop.is_raised() {
                return Err(GivenUp::Stopped);
            }
            let result = self.send(request, stop).await;
            let is_full = match &result {
                Ok((Reply::Unable(reason), _)) => means_no_room(reason),
                Err(GivenUp::Server(error)) => means_no_room(&error.to_string()),
                _ => false,
            };
            if !is_full {
                return result.inspect(|_| turn.got_through());
            }
            match turn.found_no_room() {
                Some(shares) => earlier = shares,
                None => return result,
            }
        }
    }

    async fn send(&self, request: Request<'_>, stop: &Stop) -> Result<Answered, GivenUp> {
        let session = self.link.session()?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(request.problem.as_bytes());
        let content =
            request.parts.iter().fold(&mut hasher, |hasher, part| hasher.update(part)).finalize();
        if let Some(refused) = self.refuse_if_fatal(content) {
            return Ok(refused);
        }
        let (number, mut results) = self.jobs.lock().open(content);
        let job = JobId { sender: self.id, number };

        let exchange = async {
            let sequence = self.post(&job, session, request).await?;
            let mut audited = Instant::now();
            let message = loop {
                if let Ok(Some(message)) = tokio::time::timeout(TICK, results.recv()).await {
                    break message;
                } else if let Some(refused) = self.refuse_if_fatal(content) {
                    return Ok(refused);
                }
                self.find_worker(request.problem).await?;
                if audited.elapsed() > AUDIT {
                    audited = Instant::now();
                    if let Some(message) = self.audit(&job, sequence).await? {
                        break message;
                    }
                }
            };
            self.jobs.lock().forget_deaths(content);
            let (parcel, inline) = Parcel::<Reply>::open(&message)?;
            let part = parcel.parts(&self.link, &job, inline).await?.pop().unwrap_or_default();
            Ok((parcel.head, part))
        };
        let result = tokio::select! {
            result = exchange => result,
            given_up = self.interruption(&job, session, stop) => Err(given_up),
        };

        self.jobs.lock().close(number, matches!(result, Err(GivenUp::NoWorker)));
        // What is left of the job is dropped by the worker that gets it, or by a janitor.
        if self.link.session().is_ok() {
            let _ = self.link.purge(&job).await;
        }
        result
    }

    /// Puts a job in the queue, and returns its number there.
    async fn post(&self, job: &JobId, session: u64, request: Request<'_>) -> Result<u64, GivenUp> {
        let Request { problem, work, parts, version } = request;
        if *self.streams_seen.lock() != Some(session) {
            self.link.create_streams().await?;
            *self.streams_seen.lock() = Some(session);
        }
        self.find_worker(problem).await?;
        let order = Order { id: job.clone(), work, version: version.map(String::from) };
        Ok(Parcel::send(&self.link, job, job.queued(&wire::token(problem)), order, parts).await?)
    }

    /// Ends when the connection breaks, or on a stop if no worker has begun the job.
    async fn interruption(&self, job: &JobId, session: u64, stop: &Stop) -> GivenUp {
        loop {
            tokio::time::sleep(TICK).await;
            if stop.is_raised() && !self.jobs.lock().is_started(job.number) {
                return GivenUp::Stopped;
            } else if self.link.session().ok() != Some(session) {
                return GivenUp::Server("the connection broke".into());
            }
        }
    }

    async fn find_worker(&self, problem: &str) -> Result<(), GivenUp> {
        if self.workers_seen.lock().get(problem).is_none_or(|seen| seen.elapsed() > PRESENCE) {
            let asked = self.link.ask::<String>(wire::workers(problem), &Question::Presence);
            asked.await?.ok_or(GivenUp::NoWorker)?;
            self.workers_seen.lock().insert(problem.to_owned(), Instant::now());
        }
        Ok(())
    }

    /// The stored result of a job that has left the queue, in case we did not hear of it.
    async fn audit(&self, job: &JobId, sequence: u64) -> Result<Option<Bytes>, Error> {
        match self.link.stream(wire::JOBS).await?.direct_get(sequence).await {
            Err(error) if error.kind() == DirectGetErrorKind::NotFound => {}
            queued => return Ok(queued.map(|_| None)?),
        }
        let data = self.link.stream(wire::DATA).await?;
        let result = data.direct_get_last_for_subject(job.data("result")).await;
        Ok(Some(result.map_err(|_| "it has lost a job")?.payload))
    }

    /// The refusal of a job that has killed too many workers.
    fn refuse_if_fatal(&self, content: blake3::Hash) -> Option<Answered> {
        self.jobs.lock().take_if_fatal(content).then(|| {
            let message = format!("{FATAL_DEATHS} workers died with this job in hand");
            (Reply::Refused(Trace::default(), Refusal::new(Cause::Crashed, message)), Vec::new())
        })
    }

    /// Subscribes to all that workers and janitors have to say to us.
    async fn listen(self: Arc<Self>) -> Result<(), Error> {
        let client = &self.link.client;
        let mut results = client.subscribe(wire::results(self.id)).await?;
        let mut starts = client.subscribe(wire::start(self.id)).await?;
        let mut inquiries = client.subscribe(wire::wanted(self.id)).await?;
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Some(result) = results.next() => {
                        if let Some(job) = JobId::of(&result.subject) {
                            self.jobs.lock().deliver(job.number, result.payload);
                        }
                    }
                    Some(question) = starts.next() => {
                        let permission = serde_json::from_slice(&question.payload)
                            .map_or(Permission::Unwanted, |start| self.jobs.lock().permit(&start));
                        self.link.answer(question, &permission).await;
                    }
                    Some(question) = inquiries.next() => {
                        let numbers = self.jobs.lock().numbers();
                        self.link.answer(question, &numbers).await;
                    }
                    else => return,
                }
            }
        });
        Ok(())
    }
}
