//! Sends a job and waits for its result, on behalf of one thread of `watch` or `batch`.
//!
//! A job is given up as soon as the server or the last worker goes away. The driver keeps its file,
//! says why, and asks again.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_nats::jetstream::stream::DirectGetErrorKind;
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;

use super::link::{self, Link};
use super::parcel::Parcel;
use super::wire::{self, JobId, Leave, Order, Reply, Start, Work};
use super::{Error, janitor};
use crate::config::{Cluster, Config, ConfigError};
use crate::job::{Cause, Refusal, Setback, Stop, Trace};
use crate::text::printable;

/// A job that this many workers began and none finished is refused.
const FATAL_DEATHS: u32 = 5;

const TICK: Duration = Duration::from_millis(250);
/// How long a worker's sign of life is believed.
const PRESENCE: Duration = Duration::from_secs(1);
/// How often to make sure that the server still has a job.
const AUDIT: Duration = Duration::from_secs(5);

pub(crate) struct Sender {
    shared: Arc<Shared>,
    runtime: Runtime,
}

struct Shared {
    id: u64,
    link: Link,
    books: Mutex<Books>,
}

#[derive(Default)]
struct Books {
    jobs_sent: u64,
    open: HashMap<u64, OpenJob>,
    /// By the hash of a job's content, so that the count outlives the job's being sent again.
    deaths: HashMap<blake3::Hash, u32>,
    /// By problem: when a worker last answered for it.
    present: HashMap<String, Instant>,
    /// The session in which the streams were last seen to exist.
    prepared: Option<u64>,
}

struct OpenJob {
    content: blake3::Hash,
    is_started: bool,
    results: mpsc::Sender<Bytes>,
}

/// Why a job was given up.
enum Lapse {
    NoWorker,
    Stopped,
    Server(Error),
}

impl From<Error> for Lapse {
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
        let shared =
            Arc::new(Shared { id: RandomState::new().hash_one(0), link, books: Mutex::default() });
        runtime.block_on(Arc::clone(&shared).listen()).map_err(io::Error::other)?;
        runtime.block_on(shared.link.greet());
        runtime.spawn(janitor::run(shared.link.clone()));
        Ok(Ok(Self { shared, runtime }))
    }

    /// Has some worker do `work`, and returns its reply with the reply's one part.
    pub(super) fn send(
        &self,
        problem: &str,
        work: Work,
        parts: &[&[u8]],
        stop: &Stop,
    ) -> Result<(Reply, Vec<u8>), Setback> {
        let sent = self.runtime.block_on(self.shared.send(problem, work, parts, stop));
        sent.map_err(|lapse| match lapse {
            Lapse::Stopped => Setback::Stopped,
            Lapse::NoWorker => {
                let (problem, server) = (printable(problem.as_bytes()), &self.shared.link.server);
                Setback::Unavailable(format!("no worker for {problem} is connected to {server}"))
            }
            Lapse::Server(error) => {
                self.shared.books().prepared = None;
                Setback::Unavailable(self.shared.link.explain(&error))
            }
        })
    }

    /// The version of `problem` that some worker has.
    pub(super) fn version(&self, problem: &str) -> Option<String> {
        let link = &self.shared.link;
        link.session().ok()?;
        self.runtime.block_on(link.ask(wire::workers(problem), &true)).ok()?
    }
}

impl Shared {
    async fn send(
        &self,
        problem: &str,
        work: Work,
        parts: &[&[u8]],
        stop: &Stop,
    ) -> Result<(Reply, Vec<u8>), Lapse> {
        let session = self.link.session()?;
        let mut hasher = blake3::Hasher::new();
        let content = parts
            .iter()
            .fold(hasher.update(problem.as_bytes()), |it, part| it.update(part))
            .finalize();
        if let Some(verdict) = self.verdict_on(content) {
            return Ok(verdict);
        }
        let (results, mut inbox) = mpsc::channel(1);
        let job = {
            let mut books = self.books();
            books.jobs_sent += 1;
            let number = books.jobs_sent;
            books.open.insert(number, OpenJob { content, is_started: false, results });
            JobId { sender: self.id, number }
        };

        let exchange = async {
            let sequence = self.post(&job, session, problem, work, parts).await?;
            let mut audited = Instant::now();
            let message = loop {
                if let Ok(Some(message)) = tokio::time::timeout(TICK, inbox.recv()).await {
                    break message;
                } else if let Some(verdict) = self.verdict_on(content) {
                    return Ok(verdict);
                }
                self.find_worker(problem).await?;
                if audited.elapsed() > AUDIT {
                    audited = Instant::now();
                    if let Some(message) = self.audit(&job, sequence).await? {
                        break message;
                    }
                }
            };
            self.books().deaths.remove(&content);
            let (parcel, inline) = Parcel::<Reply>::open(&message)?;
            let part = parcel.parts(&self.link, &job, inline).await?.pop().unwrap_or_default();
            Ok((parcel.head, part))
        };
        let result = tokio::select! {
            result = exchange => result,
            lapse = self.interruption(&job, session, stop) => Err(lapse),
        };

        self.close(&job, matches!(result, Err(Lapse::NoWorker)));
        // What is left of the job is dropped by the worker that gets it, or by a janitor.
        if self.link.session().is_ok() {
            let _ = self.link.purge(&job).await;
        }
        result
    }

    async fn post(
        &self,
        job: &JobId,
        session: u64,
        problem: &str,
        work: Work,
        parts: &[&[u8]],
    ) -> Result<u64, Lapse> {
        if self.books().prepared != Some(session) {
            self.link.create_streams().await?;
            self.books().prepared = Some(session);
        }
        self.find_worker(problem).await?;
        Ok(Parcel::send(
            &self.link,
            job,
            job.queued(&wire::token(problem)),
            Order { id: job.clone(), work },
            parts,
        )
        .await?)
    }

    /// Ends when the connection breaks, or on a stop if no worker has begun the job.
    async fn interruption(&self, job: &JobId, session: u64, stop: &Stop) -> Lapse {
        loop {
            tokio::time::sleep(TICK).await;
            let is_started = self.books().open.get(&job.number).is_some_and(|job| job.is_started);
            if stop.is_raised() && !is_started {
                return Lapse::Stopped;
            } else if self.link.session().ok() != Some(session) {
                return Lapse::Server("the connection broke".into());
            }
        }
    }

    async fn find_worker(&self, problem: &str) -> Result<(), Lapse> {
        if self.books().present.get(problem).is_none_or(|seen| seen.elapsed() > PRESENCE) {
            self.link
                .ask::<String>(wire::workers(problem), &false)
                .await?
                .ok_or(Lapse::NoWorker)?;
            self.books().present.insert(problem.to_owned(), Instant::now());
        }
        Ok(())
    }

    /// The stored result of a job that has left the queue, in case we did not hear of it.
    async fn audit(&self, job: &JobId, sequence: u64) -> Result<Option<Bytes>, Error> {
        match self.link.stream(wire::JOBS).await?.direct_get(sequence).await {
            Err(error) if error.kind() == DirectGetErrorKind::NotFound => {}
            queued => return Ok(queued.map(|_| None)?),
        }
        let result = self
            .link
            .stream(wire::DATA)
            .await?
            .direct_get_last_for_subject(job.data("result"))
            .await;
        Ok(Some(result.map_err(|_| "it has lost a job")?.payload))
    }

    /// The refusal of a job that has killed too many workers.
    fn verdict_on(&self, content: blake3::Hash) -> Option<(Reply, Vec<u8>)> {
        let mut books = self.books();
        books.deaths.get(&content).filter(|&&deaths| deaths >= FATAL_DEATHS)?;
        books.deaths.remove(&content);
        let refusal = Refusal::new(
            Cause::Crashed,
            format!("{FATAL_DEATHS} workers died with this job in hand"),
        );
        Some((Reply::Refused(Trace::default(), refusal), Vec::new()))
    }

    fn close(&self, job: &JobId, are_workers_gone: bool) {
        let mut books = self.books();
        if let Some(job) =
            books.open.remove(&job.number).filter(|job| job.is_started && are_workers_gone)
        {
            *books.deaths.entry(job.content).or_default() += 1;
        }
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
                    Some(result) = results.next() => self.deliver(&result.subject, result.payload),
                    Some(question) = starts.next() => {
                        let start = serde_json::from_slice(&question.payload);
                        let leave = start.map_or(Leave::Unwanted, |start| self.books().admit(&start));
                        self.link.answer(question, &leave).await;
                    }
                    Some(question) = inquiries.next() => {
                        let numbers: Vec<_> = self.books().open.keys().copied().collect();
                        self.link.answer(question, &numbers).await;
                    }
                    else => return,
                }
            }
        });
        Ok(())
    }

    /// A result that comes twice or late finds no room, or nobody waiting.
    fn deliver(&self, subject: &str, result: Bytes) {
        let books = self.books();
        if let Some(job) = JobId::of(subject).and_then(|job| books.open.get(&job.number)) {
            let _ = job.results.try_send(result);
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
    fn admit(&mut self, start: &Start) -> Leave {
        let Some(job) = self.open.get_mut(&start.number) else { return Leave::Unwanted };
        // The server hands a job on only when its worker has fallen silent.
        if std::mem::take(&mut job.is_started) {
            *self.deaths.entry(job.content).or_default() += 1;
        }
        match self.deaths.get(&job.content) {
            Some(FATAL_DEATHS..) => Leave::Unwanted,
            Some(_) if !start.is_alone => Leave::OnlyAlone,
            _ => {
                job.is_started = true;
                Leave::Go
            }
        }
    }
}
