//! The connection to the server. It is made in the background, and made again for ever.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::stream::{
    self, DirectGetErrorKind, DiscardPolicy, RetentionPolicy, Stream,
};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectOptions, Event, Message, RequestErrorKind, ServerAddr};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::runtime::{Builder, Runtime};

use super::{Error, wire};
use crate::config::{Cluster, Config, ConfigError, Secret};
use crate::text::{printable, printable_path};

#[derive(Clone)]
pub(super) struct Link {
    pub(super) client: Client,
    pub(super) jetstream: Context,
    /// The server's host and port, and no more of its URL.
    pub(super) server: Arc<str>,
    news: Arc<News>,
}

#[derive(Default)]
struct News {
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
        // The parser's own message may quote the URL.
        let address: ServerAddr = (cluster.url.0.parse())
            .map_err(|_| bad(r#"`cluster.url` is no URL like "nats://127.0.0.1:4222""#))?;
        let server = format!("{}:{}", address.host(), address.port()).into();
        let news = Arc::new(News::default());
        let listener = Arc::clone(&news);
        let options = credentials(config, cluster, &address)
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
                listener.hear(&event);
                std::future::ready(())
            });
        let client = options
            .connect(address)
            .await
            .map_err(|error| bad(&format!("cannot use `[cluster]`: {}", error.kind())))?;
        Ok(Self { jetstream: jetstream::new(client.clone()), client, server, news })
    }

    /// A number that changes whenever the connection breaks, or else why there is none.
    pub(super) fn session(&self) -> Result<u64, Error> {
        if self.client.connection_state() == State::Connected {
            return Ok(self.news.disconnections.load(Ordering::Relaxed));
        }
        let error = self.news.last_error.lock().unwrap_or_else(PoisonError::into_inner);
        Err(error.as_deref().unwrap_or("no connection").into())
    }

    /// Waits a moment for the first connection, so that a healthy start has no warning.
    pub(super) async fn greet(&self) {
        let _ = tokio::time::timeout(Duration::from_millis(500), self.client.flush()).await;
    }

    /// What to tell a person about `error`.
    pub(super) fn explain(&self, error: &Error) -> String {
        let (verb, error) = match self.session() {
            Ok(_) => ("use", error.to_string()),
            Err(outage) => ("reach", outage.to_string()),
        };
        format!("cannot {verb} the NATS server at {}: {}", self.server, printable(error.as_bytes()))
    }

    pub(super) async fn create_streams(&self) -> Result<(), Error> {
        for (name, subjects, retention) in [
            (wire::JOBS, wire::JOBS_SUBJECTS, RetentionPolicy::WorkQueue),
            (wire::DATA, wire::DATA_SUBJECTS, RetentionPolicy::Limits),
        ] {
            let (name, subjects) = (name.to_owned(), vec![format!("{subjects}.>")]);
            let config = stream::Config {
                name,
                subjects,
                retention,
                discard: DiscardPolicy::New,
                allow_direct: true,
                ..Default::default()
            };
            self.jetstream.get_or_create_stream(config).await?;
        }
        Ok(())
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

    /// An answer that is lost is a timeout to whoever asked.
    pub(super) async fn answer(&self, question: Message, answer: &impl Serialize) {
        if let (Some(to), Ok(json)) = (question.reply, serde_json::to_vec(answer)) {
            let _ = self.client.publish(to, json.into()).await;
        }
    }
}

impl News {
    fn hear(&self, event: &Event) {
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
        *self.last_error.lock().unwrap_or_else(PoisonError::into_inner) = error;
    }
}

async fn credentials(
    config: &Config,
    cluster: &Cluster,
    address: &ServerAddr,
) -> Result<ConnectOptions, String> {
    let file = |path: &std::path::Path| {
        let path = config.base().join(path);
        let opened = std::fs::File::open(&path);
        opened
            .map(|_| path.clone())
            .map_err(|error| format!("cannot read {}: {error}", printable_path(&path)))
    };
    let mut options = ConnectOptions::new();
    let user = cluster.user.as_deref().or(address.username());
    let password = cluster.password.as_ref().map(|it| it.0.as_str()).or(address.password());
    options = match (user, password, &cluster.token) {
        (Some(user), Some(password), None) => {
            options.user_and_password(user.into(), password.into())
        }
        (None, None, Some(Secret(token))) => options.token(token.clone()),
        (Some(token), None, None) if cluster.user.is_none() => options.token(token.into()),
        (None, None, None) => options,
        _ => return Err("`[cluster]` takes `user` with `password`, or else `token`".into()),
    };
    if let Some(path) = &cluster.credentials {
        let loaded = options.credentials_file(file(path)?).await;
        options =
            loaded.map_err(|_| format!("{} is no NATS credentials file", printable_path(path)))?;
    }
    if let Some(path) = &cluster.ca_file {
        options = options.add_root_certificates(file(path)?).require_tls(true);
    }
    match (&cluster.cert_file, &cluster.key_file) {
        (Some(cert), Some(key)) => {
            Ok(options.add_client_certificate(file(cert)?, file(key)?).require_tls(true))
        }
        (None, None) => Ok(options),
        _ => Err("`cluster.cert_file` and `cluster.key_file` go together".into()),
    }
}
