//! The connection to one of the servers. It is made in the background, and again whenever it breaks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream;
use async_nats::{Client, Event, Message, RequestErrorKind};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

use super::streams::{Settings, Streams};
use super::{Error, login};
use crate::config::{Cluster, Config, ConfigError};
use crate::text::printable;

#[derive(Clone)]
pub(super) struct Link {
    pub(super) client: Client,
    /// The servers' hosts and ports, and no more of their URLs.
    pub(super) servers: Arc<str>,
    settings: Settings,
    streams: Arc<tokio::sync::Mutex<Option<SeenStreams>>>,
    health: Arc<Health>,
}

/// The streams, after the session in which they were seen to exist.
type SeenStreams = (u64, Arc<Streams>);

/// What the client has reported of its connection.
#[derive(Default)]
struct Health {
    disconnections: AtomicU64,
    last_error: Mutex<Option<String>>,
}

pub(super) fn runtime() -> std::io::Result<Runtime> {
    Builder::new_multi_thread().worker_threads(1).thread_name("cluster").enable_all().build()
}

impl Link {
    /// Fails only for a config that can never work. It does not wait for the server.
    pub(super) async fn open(config: &Config, cluster: &Cluster) -> Result<Self, ConfigError> {
        let bad = |message: &str| config.error(None, message);
        let addresses = login::addresses(cluster).map_err(|message| bad(&message))?;
        let servers: Vec<_> =
            addresses.iter().map(|url| format!("{}:{}", url.host(), url.port())).collect();
        let health = Arc::new(Health::default());
        let listener = Arc::clone(&health);
        let options = login::options(config, cluster, &addresses)
            .await
            .map_err(|message| bad(&message))?
            .name("solverd")
            .retry_on_initial_connect()
            .max_reconnects(None)
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(100) * attempts.saturating_sub(1).min(10) as u32
            })
            .ping_interval(Duration::from_secs(5))
            .event_callback(move |event| {
                listener.record(&event);
                std::future::ready(())
            });
        let client = options
            .connect(addresses)
            .await
            .map_err(|error| bad(&format!("cannot use `[cluster]`: {}", error.kind())))?;
        let (servers, settings) = (servers.join(" or ").into(), Settings::of(cluster));
        Ok(Self { client, servers, settings, streams: Arc::default(), health })
    }

    /// A number that changes whenever the connection breaks, or else why there is none.
    pub(super) fn session(&self) -> Result<u64, Error> {
        if self.client.connection_state() == State::Connected {
            return Ok(self.health.disconnections.load(Ordering::Relaxed));
        }
        let error = self.health.last_error.lock();
        Err(error.as_deref().unwrap_or("no connection").into())
    }

    /// Waits a moment for the first connection, so that a healthy start has no warning.
    pub(super) async fn wait_briefly(&self) {
        let _ = timeout(Duration::from_millis(500), self.client.flush()).await;
    }

    /// What to tell a person about `error`.
    pub(super) fn explain(&self, error: &Error) -> String {
        let (verb, error) = match self.session() {
            Ok(_) => ("use", error.to_string()),
            Err(outage) => ("reach", outage.to_string()),
        };
        format!(
            "cannot {verb} the NATS server at {}: {}",
            self.servers,
            printable(error.as_bytes())
        )
    }

    /// Does `work` on the streams, which are made if they are not there. It fails as soon as the
    /// connection breaks, since a message may have been lost then.
    pub(super) async fn with_streams<T>(
        &self,
        work: impl AsyncFnOnce(&Streams) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let session = self.session()?;
        let broken = async {
            while self.session().ok() == Some(session) {
                sleep(Duration::from_millis(100)).await;
            }
        };
        let result = tokio::select! {
            result = async { work(&*self.streams(session).await?).await } => result,
            () = broken => Err("the connection broke".into()),
        };
        // Somebody may have deleted one of them.
        if result.is_err()
            && let Ok(mut streams) = self.streams.try_lock()
        {
            *streams = None;
        }
        result
    }

    async fn streams(&self, session: u64) -> Result<Arc<Streams>, Error> {
        let mut kept = self.streams.lock().await;
        if let Some((_, streams)) = kept.as_ref().filter(|(seen_in, _)| *seen_in == session) {
            return Ok(streams.clone());
        }
        let streams = Streams::open(jetstream::new(self.client.clone()), self.settings).await?;
        Ok(kept.insert((session, Arc::new(streams))).1.clone())
    }

    /// The answer to `question`, or `None` if nobody listens at `subject`.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        subject: String,
        question: &impl Serialize,
    ) -> Result<Option<T>, Error> {
        match self.client.request(subject, serde_json::to_vec(question)?.into()).await {
            Ok(answer) => Ok(Some(serde_json::from_slice(&answer.payload)?)),
            Err(error) if error.kind() == RequestErrorKind::NoResponders => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Answers a question. If the answer is lost, whoever asked sees a timeout.
    pub(super) async fn answer(&self, question: Message, answer: &impl Serialize) {
        if let (Some(to), Ok(json)) = (question.reply, serde_json::to_vec(answer)) {
            let _ = self.client.publish(to, json.into()).await;
        }
    }
}

impl Health {
    fn record(&self, event: &Event) {
        let error = match event {
            Event::Connected => None,
            Event::Disconnected => {
                self.disconnections.fetch_add(1, Ordering::Relaxed);
                return;
            }
            Event::ClientError(error) => Some(error.to_string()),
            Event::ServerError(error) => Some(error.to_string()),
            _ => return,
        };
        *self.last_error.lock() = error;
    }
}
