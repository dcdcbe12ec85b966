//! Deletes from the server what a killed sender or a late worker has left there, and the finished
//! jobs that a killed server has brought back.
//!
//! Every sender and worker does this. A mistake is harmless: a job that is lost is sent again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::TryStreamExt;

use super::Error;
use super::link::Link;
use super::wire::{self, JobId};

const PAUSE: Duration = Duration::from_secs(10);

pub(super) async fn run(link: Link) {
    loop {
        // What fails now is left for the next round.
        if link.session().is_ok() {
            let _ = sweep(&link).await;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn sweep(link: &Link) -> Result<(), Error> {
    let mut stored = BTreeMap::<u64, BTreeSet<u64>>::new();
    for stream in [wire::JOBS, wire::DATA] {
        let mut subjects = link.stream(stream).await?.info_with_subjects(">").await?;
        while let Some((subject, _)) = subjects.try_next().await? {
            if let Some(job) = JobId::of(&subject) {
                stored.entry(job.sender).or_default().insert(job.number);
            }
        }
    }
    for (sender, numbers) in stored {
        let Ok(wanted) = link.ask::<BTreeSet<u64>>(wire::wanted(sender), &()).await else {
            continue;
        };
        for &number in numbers.difference(&wanted.unwrap_or_default()) {
            let job = JobId { sender, number };
            link.delete(wire::JOBS, job.queued("*")).await?;
            link.purge(&job).await?;
        }
    }
    Ok(())
}
