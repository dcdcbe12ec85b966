//! Pulls the jobs that this machine can do, no more at a time than it has slots.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use async_nats::{RequestErrorKind, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use log::{info, warn};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::files::TooLarge;
use super::host::Host;
use super::link::{self, Link};
use super::needs::{Ability, Needs, ProblemInfo, RELEASE, WorkerInfo};
use super::parcel::{self, Parcel};
use super::streams::Streams;
use super::warnings::Warnings;
use super::wire::{self, Declined, Done, HEARTBEAT, JobId, Note, Permission, Reply, Work};
use super::{Error, other_release, solving};
use crate::config::{Cluster, Config, ConfigError};
use crate::engine::Engine;
use crate::judge::open_test::FileId;
use crate::stop::Stop;
use crate::text::printable;

/// The pause after a failure.
const PAUSE: Duration = Duration::from_secs(1);
/// The length of a request for a job.
const POLL: Duration = Duration::from_secs(1);
/// For how long a queue may hold a slot while it has no job for it.
const SLOT_HOLD: Duration = Duration::from_millis(10);
/// How long a sender has to answer.
const ANSWER_TIME: Duration = Duration::from_secs(5);
/// How long a job may wait here for a slot, before it goes back to the queue.
const SLOT_WAIT: Duration = Duration::from_millis(50);
/// For how long a worker pulls from a queue after a sender has last advertised it.
const INTEREST: Duration = Duration::from_secs(10);
/// The server deletes the consumer of a queue from which nobody has pulled for this long.
const CONSUMER_EXPIRES: Duration = Duration::from_secs(600);

/// What was done, with the parts of the reply.
type JobResult = Result<(Done, Vec<Vec<u8>>), Declined>;

#[derive(Debug, thiserror::Error)]
#[error("its sender does not answer, and may be suspended")]
struct SilentSender;

struct Worker {
    id: u64,
    link: Link,
    engine: Engine,
    host: Option<Host>,
    /// As it was last announced.
    info: Mutex<WorkerInfo>,
    free: Arc<Semaphore>,
    /// When each queue that it pulls from was last advertised.
    queues: Mutex<HashMap<String, Instant>>,
    /// The last sender that did not answer, and when.
    silent_sender: Mutex<Option<(u64, Instant)>>,
    warnings: Warnings,
    stop: Stop,
}

/// Works until `stop` is raised and the jobs in hand are done. The outer error is the machine's.
pub(crate) fn serve(
    config: &Config,
    cluster: &Cluster,
    engine: Engine,
    host: Option<Host>,
    slots: usize,
    stop: Stop,
) -> io::Result<Result<(), ConfigError>> {
    let machine = printable(rustix::system::uname().nodename().to_bytes());
    let (id, name) = (RandomState::new().hash_one(0), format!("{machine}:{}", std::process::id()));
    let info = Mutex::new(WorkerInfo {
        id,
        name,
        release: RELEASE.to_owned(),
        slots,
        ..WorkerInfo::default()
    });
    let runtime = link::runtime()?;
    let link = match runtime.block_on(Link::open(config, cluster)) {
        Ok(link) => link,
        Err(error) => return Ok(Err(error)),
    };
    let (free, (queues, silent_sender, warnings)) =
        (Arc::new(Semaphore::new(slots)), Default::default());
    let worker = Arc::new(Worker {
        id,
        link,
        engine,
        host,
        info,
        free,
        queues,
        silent_sender,
        warnings,
        stop,
    });
    runtime.block_on(worker.run()).map(Ok).map_err(io::Error::other)
}

impl Worker {
    async fn run(self: Arc<Self>) -> Result<(), Error> {
        let (link, WorkerInfo { id, name, slots, .. }) = (&self.link, self.info.lock().clone());
        let adverts = link.client.subscribe(wire::WANTED).await?;
        let mut questions = link.client.subscribe(wire::worker(id)).await?;
        link.wait_briefly().await;
        let _ = self.announce().await;
        if self.host.is_some() {
            info!("running solutions; this machine has {}", self.info.lock().shown_languages());
        }
        info!(
            "ready, with {slots} slots as {name}, for {} from {}",
            self.engine.known_names(),
            link.servers
        );
        let answer = async {
            while let Some(question) = questions.next().await {
                link.answer(question, &self.describe().await?).await;
            }
            Ok(())
        };
        let ended = tokio::select! {
            () = Arc::clone(&self).follow(adverts) => Ok(()),
            never = self.keep_announcing() => never,
            ended = answer => ended,
            ended = other_release::listen(link, &name, |words| self.warnings.warn(words)) => ended,
        };
        let leave =
            link.with_streams(async |streams| Ok(streams.workers.delete(id.to_string()).await?));
        let _ = timeout(PAUSE, leave).await;
        ended
    }

    async fn keep_announcing(self: &Arc<Self>) -> ! {
        let mut is_failing = false;
        loop {
            sleep(if is_failing { HEARTBEAT / 4 } else { HEARTBEAT }).await;
            let announced = self.announce().await;
            match &announced {
                Err(error) if !is_failing => {
                    warn!("{}; trying again until it works", self.link.explain(error))
                }
                Ok(()) if is_failing => info!("the server is back"),
                _ => {}
            }
            is_failing = announced.is_err();
        }
    }

    async fn announce(self: &Arc<Self>) -> Result<(), Error> {
        let info = self.describe().await?;
        let (key, entry) = (info.id.to_string(), serde_json::to_vec(&info)?);
        self.link
            .with_streams(async |streams| {
                Ok(streams.workers.put(key, entry.into()).await.map(drop)?)
            })
            .await
    }

    /// Looks at its programs again, since they may be replaced while it runs.
    async fn describe(self: &Arc<Self>) -> Result<WorkerInfo, Error> {
        let worker = Arc::clone(self);
        let described = spawn_blocking(move || {
            let problems = worker.engine.solvers().iter().map(|solver| {
                (
                    solver.name().to_lowercase(),
                    ProblemInfo { version: solver.version(), checker: solver.checker() },
                )
            });
            let problems = problems.collect();
            let info = WorkerInfo { problems, ..worker.info.lock().clone() };
            let info = worker.host.iter().fold(info, |info, host| host.complete(info));
            worker.info.lock().clone_from(&info);
            info
        });
        Ok(described.await?)
    }

    /// Pulls from each queue that is advertised and whose needs it meets, until the stop.
    async fn follow(self: Arc<Self>, mut adverts: Subscriber) {
        let mut pulling = JoinSet::new();
        while !self.stop.is_raised() {
            while pulling.try_join_next().is_some() {}
            let Ok(Some(advert)) = timeout(PAUSE / 4, adverts.next()).await else { continue };
            if let Some(words) = other_release::in_words("sender", &advert.payload) {
                self.warnings.warn(words);
            } else if let Ok(needs) = serde_json::from_slice::<Needs>(&advert.payload)
                && needs.are_met_by(&self.info.lock())
                && self.queues.lock().insert(needs.queue(), Instant::now()).is_none()
            {
                pulling.spawn(Arc::clone(&self).take_jobs(needs.into()));
            }
        }
        pulling.join_all().await;
    }

    async fn take_jobs(self: Arc<Self>, needs: Arc<Needs>) {
        let (queue, mut consumer, mut jobs) = (needs.queue(), None, JoinSet::new());
        while let Ok(slot) = Arc::clone(&self.free).acquire_owned().await
            && self.is_still_wanted(&queue)
        {
            while jobs.try_join_next().is_some() {}
            match self.pull(&mut consumer, &queue, slot).await {
                Ok(None) => {}
                Ok(Some((job, slot))) => {
                    drop(jobs.spawn(Arc::clone(&self).keep_alive(job, Arc::clone(&needs), slot)))
                }
                Err(error) => {
                    if self.link.session().is_ok() {
                        self.warnings.warn(self.link.explain(&error));
                    }
                    sleep(PAUSE / 4).await;
                }
            }
        }
        jobs.join_all().await;
    }

    fn is_still_wanted(&self, queue: &str) -> bool {
        let mut queues = self.queues.lock();
        let is_wanted = !self.stop.is_raised()
            && queues.get(queue).is_some_and(|time| time.elapsed() < INTEREST);
        if !is_wanted {
            queues.remove(queue);
        }
        is_wanted
    }

    /// Asks for one job. If none is waiting, `slot` is left to the other queues until one comes.
    ///
    /// A consumer that the server has lost gives no error, only no jobs, so it is looked up again
    /// whenever none came.
    async fn pull(
        &self,
        kept: &mut Option<PullConsumer>,
        queue: &str,
        slot: OwnedSemaphorePermit,
    ) -> Result<Option<(Message, OwnedSemaphorePermit)>, Error> {
        self.link.session()?;
        let consumer = match kept.take() {
            Some(consumer) => consumer,
            None => self.consumer(queue).await?,
        };
        // NATS 2.9 may leave a request unanswered, all the more often the sooner it expires.
        let mut batch = consumer.batch().max_messages(1).expires(POLL).messages().await?;
        if let Ok(job) = timeout(SLOT_HOLD, batch.next()).await {
            *kept = Some(consumer);
            return Ok(job.transpose()?.map(|job| (job, slot)));
        }
        drop(slot);
        let Ok(Some(job)) = timeout(2 * POLL, batch.next()).await else { return Ok(None) };
        let job = job?;
        *kept = Some(consumer);
        match timeout(SLOT_WAIT, Arc::clone(&self.free).acquire_owned()).await {
            Ok(slot) => Ok(Some((job, slot?))),
            Err(_) => job.ack_with(AckKind::Nak(None)).await.map(|()| None),
        }
    }

    async fn consumer(&self, queue: &str) -> Result<PullConsumer, Error> {
        let config = pull::Config {
            durable_name: Some(queue.to_owned()),
            filter_subject: format!("{}.{queue}.>", wire::JOBS),
            ack_wait: wire::SILENCE,
            inactive_threshold: CONSUMER_EXPIRES,
            max_ack_pending: -1,
            max_waiting: 1 << 16,
            ..Default::default()
        };
        self.link
            .with_streams(async |streams| {
                Ok(streams.jobs.get_or_create_consumer(queue, config).await?)
            })
            .await
    }

    /// Handles a job while it tells the server that it is at it, and acknowledges the job last.
    async fn keep_alive(
        self: Arc<Self>,
        job: Message,
        needs: Arc<Needs>,
        slot: OwnedSemaphorePermit,
    ) {
        let heartbeat = async {
            loop {
                sleep(HEARTBEAT).await;
                let _ = job.ack_with(AckKind::Progress).await;
            }
        };
        let Some(id) = JobId::of(&job.subject) else { return drop(job.ack().await) };
        let handled = tokio::select! {
            handled = self.handle(&job, id, needs, slot) => handled,
            never = heartbeat => never,
        };
        // Without an acknowledgement the job comes again, which is harmless.
        let Err(error) = handled else { return drop(job.double_ack().await) };
        let note = serde_json::json!(Note::HandBack { number: id.number, worker: self.id });
        let _ = self.link.client.publish(wire::notes(id.sender), note.to_string().into()).await;
        let ack = if self.stop.is_raised() {
            AckKind::Nak(None)
        } else if error.is::<SilentSender>() && self.link.session().is_ok() {
            // Its jobs must not keep others' waiting. It sends them again when it finds them gone.
            self.warnings.warn(format!("dropping a job: {error}"));
            AckKind::Ack
        } else {
            self.warnings.warn(format!("giving a job back: {}", self.link.explain(&error)));
            AckKind::Nak(Some(PAUSE))
        };
        let _ = job.ack_with(ack).await;
    }

    /// Waits for the answer of this `sender`, unless it has just failed to give one.
    async fn hear_from<T>(
        &self,
        sender: u64,
        answer: impl Future<Output = T>,
    ) -> Result<T, SilentSender> {
        if self
            .silent_sender
            .lock()
            .is_some_and(|(id, since)| id == sender && since.elapsed() < PAUSE)
        {
            return Err(SilentSender);
        }
        timeout(ANSWER_TIME, answer).await.map_err(|_| {
            *self.silent_sender.lock() = Some((sender, Instant::now()));
            SilentSender
        })
    }

    /// Succeeds when the job's sender has its reply, or when nobody wants one.
    async fn handle(
        self: &Arc<Self>,
        job: &Message,
        id: JobId,
        needs: Arc<Needs>,
        slot: OwnedSemaphorePermit,
    ) -> Result<(), Error> {
        let Some(_slots) = self.ask_to_begin(id, slot).await? else { return Ok(()) };
        let decline = |error: Error| {
            let why = self.link.explain(&error);
            Err(if error.is::<TooLarge>() { Declined::Failed(why) } else { Declined::Retry(why) })
        };
        let result = self.perform(job, needs).await.unwrap_or_else(decline);
        let mut has_failed = matches!(result, Err(Declined::Failed(_)));
        let packed = self.pack(result)?;
        let wrap = async |streams: &Streams| parcel::wrap(packed, &streams.files).await;
        let reply = self.link.with_streams(wrap).await.or_else(|error| {
            has_failed = true;
            self.pack(decline(error))
        })?;
        match self.hear_from(id.sender, self.link.client.request(id.reply(), reply)).await? {
            Err(error) if error.kind() != RequestErrorKind::NoResponders => {
                return Err(error.into());
            }
            // A worker that fails at once would take the jobs from those that work.
            _ if has_failed => sleep(PAUSE).await,
            _ => {}
        }
        Ok(())
    }

    /// Keeps `slot`, or takes all of them if the job's sender says so. `None` if the job is not wanted.
    async fn ask_to_begin(
        &self,
        job: JobId,
        mut slot: OwnedSemaphorePermit,
    ) -> Result<Option<OwnedSemaphorePermit>, Error> {
        let all = self.info.lock().slots;
        while !self.stop.is_raised() {
            let is_alone = slot.num_permits() == all;
            let note = Note::Begin { number: job.number, worker: self.id, is_alone };
            match self
                .hear_from(job.sender, self.link.ask(wire::notes(job.sender), &note))
                .await??
            {
                Some(Permission::Go) => return Ok(Some(slot)),
                Some(Permission::OnlyAlone) if !is_alone => drop(slot),
                _ => return Ok(None),
            }
            slot = Arc::clone(&self.free).acquire_many_owned(all as u32).await?;
        }
        Err("it is stopping".into())
    }

    async fn perform(
        self: &Arc<Self>,
        job: &Message,
        needs: Arc<Needs>,
    ) -> Result<JobResult, Error> {
        let parcel = self
            .link
            .with_streams(async |streams| Parcel::unwrap(&job.payload, &streams.files).await);
        let Some(Parcel { head: work, parts }) = parcel.await? else {
            return Ok(Err(Declined::MissingFile));
        };
        let (worker, runtime) = (Arc::clone(self), Handle::current());
        let performed = spawn_blocking(move || {
            let Worker { link, engine, host, stop, .. } = &*worker;
            let fetch = |file: &FileId| {
                let get = async |streams: &Streams| streams.files.get(file).await;
                let fetched = runtime.block_on(link.with_streams(get));
                fetched
                    .map_err(|error| Declined::Retry(link.explain(&error)))?
                    .ok_or(Declined::MissingFile)
            };
            match (&work, &needs.ability, host) {
                (Work::Judge(order), _, Some(host)) => host.perform(order, parts, &fetch, stop),
                (_, Ability::Problem { name, version }, _) => {
                    let own_name = worker.info.lock().name.clone();
                    solving::perform((engine, &own_name), (name, version.as_deref()), &work, &parts)
                }
                _ => Err(Declined::Failed("a job is in the wrong queue".to_owned())),
            }
        });
        Ok(performed.await.unwrap_or_else(|panic| Err(Declined::Failed(panic.to_string()))))
    }

    fn pack(&self, performed: JobResult) -> Result<Bytes, Error> {
        if let Err(Declined::Failed(why)) = &performed {
            warn!("giving a job back: {}", printable(why.as_bytes()));
        }
        let (result, parts) = match performed {
            Ok((done, parts)) => (Ok(done), parts),
            Err(declined) => (Err(declined), Vec::new()),
        };
        Ok(parcel::pack(&Reply { worker: self.info.lock().clone(), result }, &parts)?)
    }
}
