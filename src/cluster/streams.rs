//! Makes the two streams, with the replicas and the size that the config or the account asks for.

use async_nats::jetstream::Context;
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy};
use serde_json::Value;

use super::{Error, wire};
use crate::config::Cluster;

/// The size of a stream where the account demands one, allows this much, and the config names none.
const FALLBACK_SIZE: i64 = 1 << 30;

/// What the config says of each stream. `None` leaves a stream that exists as it is.
#[derive(Clone, Copy)]
pub(super) struct Streams {
    replicas: Option<usize>,
    max_bytes: Option<i64>,
}

impl Streams {
    pub(super) fn new(cluster: &Cluster) -> Self {
        let max_bytes = cluster.max_bytes.map(|bytes| bytes.try_into().unwrap_or(i64::MAX));
        Self { replicas: cluster.replicas, max_bytes }
    }

    pub(super) async fn create(self, jetstream: &Context) -> Result<(), Error> {
        for (name, subjects, retention) in [
            (wire::JOBS, wire::JOBS_SUBJECTS, RetentionPolicy::WorkQueue),
            (wire::DATA, wire::DATA_SUBJECTS, RetentionPolicy::Limits),
        ] {
            if let Ok(stream) = jetstream.get_stream(name).await {
                let existing = &stream.cached_info().config;
                let wanted = self.applied_to(existing.clone());
                if wanted != *existing {
                    jetstream.update_stream(wanted).await?;
                }
                continue;
            }
            let config = Config {
                name: name.to_owned(),
                subjects: vec![format!("{subjects}.>")],
                retention,
                // By default a full stream would drop its oldest jobs.
                discard: DiscardPolicy::New,
                allow_direct: true,
                max_bytes: self.size_that_the_account_demands(jetstream).await?.unwrap_or(-1),
                ..Default::default()
            };
            jetstream.get_or_create_stream(self.applied_to(config)).await?;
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

    async fn size_that_the_account_demands(
        self,
        jetstream: &Context,
    ) -> Result<Option<i64>, Error> {
        // The client's own type for this answer needs fields that NATS 2.9 does not send.
        let account: Value = jetstream.request("INFO", &()).await?;
        let replicas = self.replicas.unwrap_or(1);
        let limits = &account["tiers"].get(format!("R{replicas}")).unwrap_or(&account)["limits"];
        let limit = |key: &str| limits[key].as_i64().filter(|&bytes| bytes > 0);
        // There are two streams, and each of their replicas counts against the account.
        let share = limit("max_storage").map(|total| total / (2 * replicas as i64));
        let sizes = [share, limit("storage_max_stream_bytes")].into_iter().flatten();
        Ok((limits["max_bytes_required"] == true).then(|| sizes.fold(FALLBACK_SIZE, i64::min)))
    }
}
