//! The sender's end of judging: keeps the roll of workers, and takes errands to them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_nats::{Message, StatusCode};
use futures_util::StreamExt;
use tokio::time::{sleep, timeout};

use super::link::Link;
use super::notes::{self, Note, SILENCE};
use super::{Error, Sender};
use crate::judge::remote::{self, Lost, Offer, Order, Outcome, Reply};
use crate::sync::lock;

/// How often the roll is called while there is work.
const BETWEEN_CALLS: Duration = Duration::from_secs(1);
/// How long workers get to answer when the roll is too old to go by.
const FIRST_ANSWERS: Duration = Duration::from_millis(100);

pub(crate) struct Courier {
    sender: Arc<Sender>,
    /// Where workers answer the roll call, however late.
    inbox: String,
    last_call: Mutex<Option<Instant>>,
    roll: Arc<Mutex<HashMap<u64, Present>>>,
}

struct Present {
    offer: Arc<Offer>,
    /// When the first call was made that it has not answered.
    called: Option<Instant>,
}

impl Courier {
    pub(crate) fn new(sender: &Arc<Sender>) -> std::io::Result<Self> {
        let client = &sender.link().client;
        let (inbox, roll) = (client.new_inbox(), Arc::<Mutex<HashMap<_, _>>>::default());
        let subscribed = sender.runtime().block_on(client.subscribe(inbox.clone()));
        let (mut answers, kept) = (subscribed.map_err(std::io::Error::other)?, Arc::clone(&roll));
        sender.runtime().spawn(async move {
            while let Some(answer) = answers.next().await {
                if let Ok(offer) = serde_json::from_slice::<Offer>(&answer.payload) {
                    lock(&kept).insert(offer.id, Present { offer: offer.into(), called: None });
                }
            }
        });
        Ok(Self { sender: Arc::clone(sender), inbox, last_call: Mutex::default(), roll })
    }

    fn call_the_roll(&self) {
        let mut last_call = lock(&self.last_call);
        let age = last_call.map_or(Duration::MAX, |call| call.elapsed());
        if age < BETWEEN_CALLS {
            return;
        }
        for worker in lock(&self.roll).values_mut() {
            worker.called.get_or_insert_with(Instant::now);
        }
        let client = &self.sender.link().client;
        self.sender.runtime().block_on(async {
            let call = client.publish_with_reply(notes::ROLL_CALL, self.inbox.clone(), "".into());
            let _ = timeout(SILENCE, call).await;
            if age > SILENCE {
                sleep(FIRST_ANSWERS).await;
            }
        });
        *last_call = Some(Instant::now());
    }
}

impl remote::Courier for Courier {
    fn workers(&self) -> Result<Vec<Arc<Offer>>, String> {
        let link = self.sender.link();
        link.session().map_err(|outage| link.explain(&outage))?;
        self.call_the_roll();
        let mut roll = lock(&self.roll);
        roll.retain(|_, worker| worker.called.is_none_or(|call| call.elapsed() < SILENCE));
        Ok(roll.values().map(|worker| Arc::clone(&worker.offer)).collect())
    }

    fn send(&self, worker: &Offer, order: &Order) -> Result<(Reply, Vec<u8>), Lost> {
        let link = self.sender.link();
        let session = link.session().map_err(|_| Lost::Unreached)?;
        let lost = match self.sender.runtime().block_on(converse(link, worker, order)) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(lost @ Lost::Unreadable(_))) => return Err(lost),
            _ if link.session().ok() != Some(session) => Lost::Unreached,
            Ok(Err(lost)) => lost,
            Err(error) => {
                return Ok((Reply::bare(Outcome::Unable(link.explain(&error))), Vec::new()));
            }
        };
        // It is on the roll again as soon as it answers.
        lock(&self.roll).remove(&worker.id);
        Err(lost)
    }

    fn place(&self) -> String {
        self.sender.link().servers.to_string()
    }
}

/// Sends an errand, and answers the worker's notes up to the last.
async fn converse(
    link: &Link,
    worker: &Offer,
    order: &Order,
) -> Result<Result<(Reply, Vec<u8>), Lost>, Error> {
    let (client, inbox, session) = (&link.client, link.client.new_inbox(), link.session()?);
    let mut notes = client.subscribe(inbox.clone()).await?;
    let json = serde_json::to_vec(order)?;
    client.publish_with_reply(notes::errands(worker.id), inbox, json.into()).await?;
    let (mut bytes, mut file) = (Vec::new(), (String::new(), Cow::default()));
    while let Ok(Some(Message { status, payload, reply, .. })) =
        timeout(SILENCE, notes.next()).await
    {
        // A note may have been lost while the connection was broken.
        if status == Some(StatusCode::NO_RESPONDERS) || link.session()? != session {
            return Ok(Err(Lost::Unreached));
        }
        let mut answer = Vec::new();
        match Note::open(&payload)? {
            (Note::Pulse, _) => {}
            (Note::Part, part) => bytes.extend_from_slice(part),
            (Note::Done(reply), _) => return Ok(Ok((*reply, bytes))),
            (Note::Need { hash, offset, length }, _) => {
                if file.0 != hash {
                    let named = order.file(&hash).ok_or("it asked for a file of another errand")?;
                    file = match named.read() {
                        Ok(content) => (hash, content),
                        Err(why) => return Ok(Err(Lost::Unreadable(why))),
                    };
                }
                let rest = file.1.get(offset..).unwrap_or_default();
                answer = rest[..length.min(rest.len())].to_vec();
            }
        }
        if let Some(reply) = reply {
            client.publish(reply, answer.into()).await?;
        }
    }
    Ok(Err(Lost::Died))
}
