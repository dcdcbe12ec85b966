//! Tells a person when a sender and a worker of different releases have met. They never share work.

use std::time::Duration;

use futures_util::StreamExt;
use serde::Deserialize;

use super::Error;
use super::link::Link;
use super::needs::RELEASE;
use crate::text::printable;

/// Release 0.1.0 has no bucket of workers. Each of its workers answers here.
const FIRST_WORKERS: &str = "solverd.v1.workers.keys";
/// Its senders look here for workers that run solutions.
const FIRST_ROLL_CALL: &str = "solverd.v1.judges";
/// Each of its senders and workers asks the server this, every ten seconds.
const FIRST_INQUIRY: &str = "$JS.API.STREAM.INFO.SOLVERD_V1_JOBS";

/// The start of what any release announces.
#[derive(Deserialize)]
struct Announcement {
    release: String,
    name: Option<String>,
}

/// Words about whoever wrote `announcement` in this `role`, if that is of another release.
pub(super) fn in_words(role: &str, announcement: &[u8]) -> Option<String> {
    let Announcement { release, name } = serde_json::from_slice(announcement).ok()?;
    let who = name.map_or_else(|| format!("a {role}"), |name| format!("the {role} {name}"));
    (release != RELEASE).then(|| mismatch(&who, &release))
}

/// Words about a worker of release 0.1.0, if one is connected.
pub(super) async fn first_worker(link: &Link) -> Option<String> {
    let asked = link.ask::<String>(FIRST_WORKERS.to_owned(), &false);
    tokio::time::timeout(Duration::from_secs(1), asked).await.ok()?.ok()??;
    Some(mismatch("a worker", "0.1.0"))
}

/// Calls `met` at each sign of release 0.1.0. It also answers that release's senders as the worker
/// called `name`, so that they can say what they have met.
pub(super) async fn listen(link: &Link, name: &str, met: impl Fn(String)) -> Result<(), Error> {
    let mut calls = link.client.subscribe(FIRST_ROLL_CALL).await?;
    let mut inquiries = link.client.subscribe(FIRST_INQUIRY).await?;
    loop {
        tokio::select! {
            Some(call) = calls.next() => {
                link.answer(call, &serde_json::json!({"name": name, "versions": [0]})).await;
            }
            Some(_) = inquiries.next() => met(mismatch("a sender or a worker on this server", "0.1.0")),
            else => return Ok(()),
        }
    }
}

fn mismatch(who: &str, release: &str) -> String {
    let words = format!(
        "{who} is solverd {release}, and cannot work with this {RELEASE}; give all the same release"
    );
    printable(words.as_bytes())
}
