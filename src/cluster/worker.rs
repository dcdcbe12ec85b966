//! Takes jobs for the problems that this machine has, no more at a time than it has slots.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use log::{info, warn};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::sleep;

use super::link::{self, Link};
use super::orders::Orders;
use super::parcel::Parcel;
use super::wire::{self, Order, Permission, Question, Reply, Start, Work};
use super::{Error, janitor};
use crate::config::{Cluster, Config, ConfigError};
use crate::engine::{self, Engine};
use crate::fault::MachineError;
use crate::job::{Refusal, Solver, Trace};
use crate::judge::remote::{Host, WorkerInfo};
use crate::report::attempt::brief;
use crate::stop::Stop;
use crate::text::printable;

/// The length of a request for a job, and of the pause after a failure.
const MOMENT: Duration = Duration::from_secs(1);

struct Worker {
    name: String,
    link: Link,
    engine: Engine,
    slots: u32,
    free: Arc<Semaphore>,
    stop: Stop,
    is_failing: AtomicBool,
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
    let name = format!("{machine}:{}", std::process::id());
    let (id, release) = (RandomState::new().hash_one(0), env!("CARGO_PKG_VERSION").to_owned());
    let info = WorkerInfo { id, name: name.clone(), release, slots, ..WorkerInfo::default() };
    let languages =
        host.as_ref().map(|host| host.complete(WorkerInfo::default()).shown_languages());
    Ok(link::runtime()?.block_on(async {
        let link = Link::open(config, cluster).await?;
        link.wait_briefly().await;
        tokio::spawn(janitor::run(link.clone()));
        let (free, slots) = (Arc::new(Semaphore::new(slots)), slots as u32);
        let worker =
            Arc::new(Worker { name, link, engine, slots, free, stop, is_failing: false.into() });
        let mut problems = JoinSet::new();
        for solver in worker.engine.solvers() {
            Arc::clone(&worker).announce(Arc::clone(solver)).await;
            problems.spawn(Arc::clone(&worker).take_jobs(Arc::clone(solver)));
        }
        let Worker { name, link, engine, free, stop, .. } = &*worker;
        let (free, stop, host) = (Arc::clone(free), stop.clone(), host.map(Arc::new));
        if let Ok(orders) = (Orders { link: link.clone(), info, host, free, stop }).listen().await {
            problems.spawn(orders);
        }
        link.wait_briefly().await;
        if let Some(languages) = languages {
            info!("running solutions; this machine has {languages}");
        }
        info!(
            "ready, with {slots} slots as {name}, for {} from {}",
            engine.known_names(),
            link.servers
        );
        problems.join_all().await;
        Ok(())
    }))
}

impl Worker {
    /// Answers the questions that senders ask about this problem.
    async fn announce(self: Arc<Self>, solver: Arc<dyn Solver>) {
        let subscribed = self.link.client.subscribe(wire::workers(solver.name()));
        let Ok(mut questions) = subscribed.await else { return };
        tokio::spawn(async move {
            while let Some(message) = questions.next().await {
                match Question::of(&message.payload) {
                    Question::Presence => self.link.answer(message, &"").await,
                    Question::Checker => self.link.answer(message, &solver.checker()).await,
                    Question::Version => {
                        let solver = Arc::clone(&solver);
                        let version = spawn_blocking(move || solver.version()).await;
                        self.link.answer(message, &version.unwrap_or_default()).await;
                    }
                }
            }
        });
    }

    async fn take_jobs(self: Arc<Self>, solver: Arc<dyn Solver>) {
        let (mut consumer, mut jobs) = (None, JoinSet::new());
        while !self.stop.is_raised() {
            while jobs.try_join_next().is_some() {}
            // Another problem may take the slot before a job comes. That one job then waits here.
            drop(self.free.acquire().await);
            match self.pull(&mut consumer, solver.name()).await {
                Ok(None) => {}
                Ok(Some(message)) => {
                    let (has_slot, slot_taken) = oneshot::channel();
                    jobs.spawn(Arc::clone(&self).keep_alive(
                        message,
                        Arc::clone(&solver),
                        has_slot,
                    ));
                    let _ = slot_taken.await;
                }
                Err(error) => {
                    if !self.is_failing.swap(true, Ordering::Relaxed) {
                        warn!("{}; trying again until it works", self.link.explain(&error));
                    }
                    sleep(MOMENT / 4).await;
                }
            }
        }
        jobs.join_all().await;
    }

    /// Asks for one job. A consumer that the server has lost gives no error, only no jobs, so it is
    /// looked up again whenever none came.
    async fn pull(
        &self,
        kept: &mut Option<PullConsumer>,
        problem: &str,
    ) -> Result<Option<Message>, Error> {
        self.link.session()?;
        let consumer = match kept.take() {
            Some(consumer) => consumer,
            None => self.consumer(problem).await?,
        };
        if self.is_failing.swap(false, Ordering::Relaxed) {
            info!("the server is back");
        } else if self.stop.is_raised() {
            return Ok(None);
        }
        let mut batch = consumer.batch().max_messages(1).expires(MOMENT).messages().await?;
        let message = batch.next().await.transpose()?;
        *kept = message.is_some().then_some(consumer);
        Ok(message)
    }

    async fn consumer(&self, problem: &str) -> Result<PullConsumer, Error> {
        self.link.create_streams().await?;
        let name = wire::token(problem);
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: wire::jobs(problem),
            ack_wait: wire::ACK_WAIT,
            max_ack_pending: -1,
            max_waiting: 1 << 16,
            ..Default::default()
        };
        Ok(self.link.stream(wire::JOBS).await?.get_or_create_consumer(&name, config).await?)
    }

    /// Handles a job while it tells the server that it is at it, and acknowledges the job last.
    async fn keep_alive(
        self: Arc<Self>,
        message: Message,
        solver: Arc<dyn Solver>,
        has_slot: oneshot::Sender<()>,
    ) {
        let heartbeat = async {
            loop {
                sleep(wire::ACK_WAIT / 5).await;
                let _ = message.ack_with(AckKind::Progress).await;
            }
        };
        let handled = tokio::select! {
            handled = self.handle(&message.payload, solver, has_slot) => handled,
            never = heartbeat => never,
        };
        // Without an acknowledgement the job comes again, which is harmless.
        let _ = match handled {
            Ok(()) => message.double_ack().await,
            Err(error) => {
                warn!("giving a job back: {}", self.link.explain(&error));
                message.ack_with(AckKind::Nak(Some(MOMENT))).await
            }
        };
    }

    /// Succeeds when the job's result is stored, or when nobody wants one.
    async fn handle(
        &self,
        message: &[u8],
        solver: Arc<dyn Solver>,
        has_slot: oneshot::Sender<()>,
    ) -> Result<(), Error> {
        let Ok((order, inline)) = Parcel::<Order>::open(message) else {
            warn!("dropping a message that is no job");
            return Ok(());
        };
        let id = &order.head.id;
        let Some(slot) = self.take_slots(id).await? else { return self.link.purge(id).await };
        drop(has_slot);
        let answered = self.answer(&order, inline, solver).await;
        if let Err(error) = &answered {
            // Without a reply, the sender would count the job's next start as the death of a worker.
            Parcel::publish(&self.link, id.data("result"), Reply::Unable(self.link.explain(error)))
                .await?;
        }
        drop(slot);
        answered
    }

    async fn answer(
        &self,
        order: &Parcel<Order>,
        inline: &[u8],
        solver: Arc<dyn Solver>,
    ) -> Result<(), Error> {
        let Order { id, work, version } = &order.head;
        let largest = order.lengths().iter().copied().max().unwrap_or(0);
        let trace = Trace { worker: Some(self.name.clone()), ..Trace::default() };
        let (reply, answer) = match self.engine.admit(largest as u64) {
            Err(refusal) => (Reply::Refused(trace, refusal), Vec::new()),
            Ok(()) => {
                let (work, parts) = (*work, order.parts(&self.link, id, inline).await?);
                let version = version.clone();
                spawn_blocking(move || perform(&*solver, work, version, &parts, trace)).await?
            }
        };
        let is_unable = matches!(reply, Reply::Unable(_));
        Parcel::send(&self.link, id, id.data("result"), reply, &[&answer]).await?;
        if is_unable {
            // A worker that fails at once would take the jobs from those that work.
            sleep(MOMENT).await;
        }
        Ok(())
    }

    /// Takes a slot, or all of them if the job's sender says so. `None` if the job is not wanted.
    async fn take_slots(&self, job: &wire::JobId) -> Result<Option<OwnedSemaphorePermit>, Error> {
        for slots in [1, self.slots] {
            let taken = Arc::clone(&self.free).acquire_many_owned(slots).await?;
            let start = Start { number: job.number, is_alone: slots == self.slots };
            match self.link.ask(wire::start(job.sender), &start).await? {
                Some(Permission::Go) => return Ok(Some(taken)),
                Some(Permission::OnlyAlone) => {}
                Some(Permission::Unwanted) | None => break,
            }
        }
        Ok(None)
    }
}

/// The reply to a job, with its one part.
fn perform(
    solver: &dyn Solver,
    work: Work,
    required_version: Option<String>,
    parts: &[Vec<u8>],
    mut trace: Trace,
) -> (Reply, Vec<u8>) {
    let (stop, name) = (Stop::default(), printable(solver.name().as_bytes()));
    let unable = |trace: &Trace, reason: String| {
        warn!("{name}: {reason}");
        Reply::Unable(format!("worker {}: {reason}", trace.worker.as_deref().unwrap_or_default()))
    };
    let reply = match (work, parts) {
        _ if required_version.is_some_and(|version| version != solver.version()) => {
            unable(&trace, format!("declined a job, since its {name} is not the sender's version"))
        }
        (Work::Solve, [input]) => match solve(solver, input, &mut trace, &stop) {
            Ok(Ok(answer)) => {
                info!("{name}: solved {} bytes in {}", input.len(), brief(trace.total_time()));
                return (Reply::Solved(trace), answer);
            }
            Ok(Err(refusal)) => {
                info!("{name}: no answer: {}", refusal.diagnostic);
                Reply::Refused(trace, refusal)
            }
            Err(machine_error) => unable(&trace, machine_error.to_string()),
        },
        (Work::Compare, [input, ours, expected]) => {
            match engine::compare(solver, input, ours, expected, &stop) {
                Ok(comparison) => {
                    let (summary, message) = wire::split_message(comparison);
                    return (Reply::Compared(summary), message);
                }
                Err(machine_error) => unable(&trace, machine_error.to_string()),
            }
        }
        _ => unable(&trace, "a job has the wrong number of parts".to_owned()),
    };
    (reply, Vec::new())
}

/// Solves, and records the version of a built-in problem too.
fn solve(
    solver: &dyn Solver,
    input: &[u8],
    trace: &mut Trace,
    stop: &Stop,
) -> Result<Result<Vec<u8>, Refusal>, MachineError> {
    let solved = engine::solve(solver, input, trace, stop);
    trace.version.get_or_insert_with(|| solver.version());
    solved
}
