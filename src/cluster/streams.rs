//! Makes the work queue and the two buckets, with the replicas and the size that the config asks for.

use std::time::Duration;

use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, Stream};
use async_nats::jetstream::{Context, kv};

use super::files::{self, Files};
use super::{Error, wire};
use crate::config::Cluster;

const JOBS: &str = "SOLVERD_JOBS";
const WORKERS: &str = "SOLVERD_WORKERS";

/// Jobs and files are dropped after this long. A sender that still wants them sends them again.
const EXPIRY: Duration = Duration::from_secs(3600);

/// Where the config names no size, a stream gets three quarters of what the server grants of this.
const JOBS_SIZE: i64 = 256 << 20;
const FILES_SIZE: i64 = 8 << 30;
const WORKERS_SIZE: i64 = 16 << 20;
const SMALLEST_SIZE: i64 = 32 << 10;

/// What the config says of the streams. `None` leaves a stream that exists as it is.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    replicas: Option<usize>,
    max_bytes: Option<i64>,
}

/// Nothing allows direct gets, since those may go to a replica that lacks what was just stored.
pub(super) struct Streams {
    pub(super) jetstream: Context,
    pub(super) jobs: Stream,
    pub(super) files: Files,
    pub(super) workers: kv::Store,
}

impl Streams {
    pub(super) async fn open(jetstream: Context, settings: Settings) -> Result<Self, Error> {
        let files = Config {
            name: format!("OBJ_{}", files::BUCKET),
            subjects: ["C", "M"].map(|kind| format!("$O.{}.{kind}.>", files::BUCKET)).into(),
            max_age: EXPIRY,
            max_bytes: FILES_SIZE,
            // It is a cache, so it is never full, and nothing has to be deleted from it.
            discard: DiscardPolicy::Old,
            allow_rollup: true,
            ..Config::default()
        };
        let jobs = Config {
            name: JOBS.to_owned(),
            subjects: vec![format!("{}.>", wire::JOBS)],
            max_age: EXPIRY,
            max_bytes: JOBS_SIZE,
            retention: RetentionPolicy::WorkQueue,
            discard: DiscardPolicy::New,
            ..Config::default()
        };
        let workers = Config {
            name: format!("KV_{WORKERS}"),
            subjects: vec![format!("$KV.{WORKERS}.>")],
            max_age: wire::SILENCE,
            max_bytes: WORKERS_SIZE,
            max_messages_per_subject: 1,
            allow_rollup: true,
            ..Config::default()
        };
        // The largest comes first, or the others would take the room of a small server.
        let files = Files::open(&jetstream, settings.ensure(&jetstream, files).await?).await?;
        let jobs = settings.ensure(&jetstream, jobs).await?;
        Settings { max_bytes: None, ..settings }.ensure(&jetstream, workers).await?;
        let workers = jetstream.get_key_value(WORKERS).await?;
        Ok(Self { jetstream, jobs, files, workers })
    }
}

impl Settings {
    pub(super) fn of(cluster: &Cluster) -> Self {
        let max_bytes = cluster.max_bytes.map(|bytes| bytes.try_into().unwrap_or(i64::MAX));
        Self { replicas: cluster.replicas, max_bytes }
    }

    async fn ensure(self, jetstream: &Context, usual: Config) -> Result<Stream, Error> {
        let name = usual.name.clone();
        let existing = match jetstream.get_stream(&name).await {
            Ok(stream) => stream,
            // It may also fail because another machine has been quicker.
            Err(_) => match self.create(jetstream, self.applied_to(usual)).await {
                Ok(()) => jetstream.get_stream(&name).await?,
                Err(error) => jetstream.get_stream(&name).await.map_err(|_| error)?,
            },
        };
        let wanted = self.applied_to(existing.cached_info().config.clone());
        if wanted == existing.cached_info().config {
            return Ok(existing);
        }
        jetstream.update_stream(wanted).await?;
        Ok(jetstream.get_stream(&name).await?)
    }

    /// A server does not tell its clients how much room it has, but refuses to reserve more.
    async fn create(self, jetstream: &Context, mut config: Config) -> Result<(), Error> {
        while let Err(error) = jetstream.create_stream(config.clone()).await {
            let error = Error::from(error);
            if self.max_bytes.is_some()
                || config.max_bytes <= SMALLEST_SIZE
                || !means_no_room(&error)
            {
                return Err(error);
            }
            config.max_bytes /= 2;
        }
        if self.max_bytes.is_none() {
            jetstream
                .update_stream(Config { max_bytes: config.max_bytes / 4 * 3, ..config })
                .await?;
        }
        Ok(())
    }

    fn applied_to(self, config: Config) -> Config {
        Config {
            num_replicas: self.replicas.unwrap_or(config.num_replicas),
            max_bytes: self.max_bytes.unwrap_or(config.max_bytes),
            ..config
        }
    }
}

/// Whether a server, an account or a stream says that it is full. Their error codes also stand for
/// other faults, and the client passes some on only as text.
pub(super) fn means_no_room(error: &Error) -> bool {
    let said = error.to_string();
    ["insufficient", "bytes exceed", "limits exceeded"].iter().any(|words| said.contains(words))
}
