//! The connection to one of the servers. It is made in the background, and again whenever it breaks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::stream::{DirectGetErrorKind, Stream};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, Event, Message, RequestErrorKind};
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::streams::Streams;
use super::{Error, login, wire};
use crate::config::{Cluster, Config, ConfigError};
use crate::text::printable;

/// How long to wait for the first answer to a question, and then for each further one.
const FIRST_ANSWER: Duration = Duration::from_secs(10);
const NEXT_ANSWER: Duration = Duration::from_millis(100);

const LARGEST_CHUNK: usize = 512 << 10;

#[derive(Clone)]
pub(super) struct Link {
    pub(super) client: Client,
    pub(super) jetstream: Context,
    /// The servers' hosts and ports, and no more of their URLs.
    pub(super) servers: Arc<str>,
    streams: Streams,
    health: Arc<Health>,
}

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
        let (servers, streams) = (servers.join(" or ").into(), Streams::new(cluster));
        Ok(Self { jetstream: jetstream::new(client.clone()), client, servers, streams, health })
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

    /// How many bytes of a file go in one message. Half of the server's limit is left for the head.
    pub(super) fn chunk_size(&self) -> usize {
        LARGEST_CHUNK.min(self.client.server_info().max_payload / 2).max(1)
    }

    pub(super) async fn create_streams(&self) -> Result<(), Error> {
        self.streams.create(&self.jetstream).await
    }

    pub(super) async fn stream(&self, name: &str) -> Result<Stream<()>, Error> {
        Ok(self.jetstream.get_stream_no_info(name).await?)
    }

    /// Publishes to a stream, and returns the message's number once it is stored.
    pub(super) async fn store(&self, subject: String, bytes: Vec<u8>) -> Result<u64, Error> {
        Ok(self.jetstream.publish(subject, bytes.into()).await?.await?.sequence)
    }

    /// Deletes all that the data stream holds of a job.
    pub(super) async fn purge(&self, job: &wire::JobId) -> Result<(), Error> {
        self.delete(wire::DATA, job.data(">")).await
    }

    /// Deletes the messages that match `filter` one by one. After a purge by subject, NATS 2.9 goes
    /// on counting their bytes against its limit.
    pub(super) async fn delete(&self, stream: &str, filter: String) -> Result<(), Error> {
        let (handle, mut from) = (self.stream(stream).await?, None);
        loop {
            let sequence = match handle.direct_get_next_for_subject(filter.clone(), from).await {
                Err(error) if error.kind() == DirectGetErrorKind::NotFound => return Ok(()),
                message => message?.sequence,
            };
            // It answers with an error if somebody else was quicker, which is just as good.
            let request = serde_json::json!({ "seq": sequence, "no_erase": true });
            let _: IgnoredAny =
                self.jetstream.request(format!("STREAM.MSG.DELETE.{stream}"), &request).await?;
            from = Some(sequence + 1);
        }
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

    /// The answers of all who listen at `subject`, as far as they come promptly.
    pub(super) async fn ask_all<T: DeserializeOwned>(
        &self,
        subject: String,
        question: &impl Serialize,
    ) -> Result<Vec<T>, Error> {
        self.session()?;
        let inbox = self.client.new_inbox();
        let mut messages = self.client.subscribe(inbox.clone()).await?;
        self.client
            .publish_with_reply(subject, inbox, serde_json::to_vec(question)?.into())
            .await?;
        let (mut answers, mut patience) = (Vec::new(), FIRST_ANSWER);
        // If nobody listens, the server itself answers with an empty message.
        while let Ok(Some(message)) = timeout(patience, messages.next()).await {
            answers.push(serde_json::from_slice(&message.payload)?);
            patience = NEXT_ANSWER;
        }
        Ok(answers)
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
