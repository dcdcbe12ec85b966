//! The sender's end of judging: keeps the roll of workers, and takes orders to them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::{Message, StatusCode};
use bytes::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::notes::{self, Note, SILENCE};
use super::{Error, Sender};
use crate::judge::remote::{self, Files, Lost, Order, Reply, WorkerInfo};

/// How often the roll is called while there is work.
const BETWEEN_CALLS: Duration = Duration::from_secs(1);
/// When the roll is too old to go by, answers are awaited until none has come for this long.
const FIRST_ANSWERS: Duration = Duration::from_millis(100);

pub(crate) struct NatsTransport {
    sender: Arc<Sender>,
    /// Where workers answer the roll call, however late.
    inbox: String,
    last_call: Mutex<Option<Instant>>,
    roll: Arc<Mutex<HashMap<u64, Present>>>,
    uplink: tokio::sync::Mutex<()>,
}

struct Present {
    info: Arc<WorkerInfo>,
    /// When the first call was made that it has not answered.
    called: Option<Instant>,
}

impl NatsTransport {
    pub(crate) fn new(sender: &Arc<Sender>) -> std::io::Result<Self> {
        let client = &sender.link().client;
        let (inbox, roll) = (client.new_inbox(), Arc::<Mutex<HashMap<_, _>>>::default());
        let subscribed = sender.runtime().block_on(client.subscribe(inbox.clone()));
        let (mut answers, kept) = (subscribed.map_err(std::io::Error::other)?, Arc::clone(&roll));
        sender.runtime().spawn(async move {
            while let Some(answer) = answers.next().await {
                if let Ok(info) = serde_json::from_slice::<WorkerInfo>(&answer.payload) {
                    kept.lock().insert(info.id, Present { info: info.into(), called: None });
                }
            }
        });
        Ok(Self {
            sender: Arc::clone(sender),
            inbox,
            last_call: Mutex::default(),
            roll,
            uplink: Default::default(),
        })
    }

    /// Sends an order, and answers the worker's notes up to the last.
    async fn converse(
        &self,
        worker: &WorkerInfo,
        order: &Order,
        files: Files<'_>,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<Result<(Reply, Vec<u8>), Lost>, Error> {
        let link = self.sender.link();
        let (client, inbox, session) = (&link.client, link.client.new_inbox(), link.session()?);
        let mut notes = client.subscribe(inbox.clone()).await?;
        let json = serde_json::to_vec(order)?;
        client.publish_with_reply(notes::orders(worker.id), inbox, json.into()).await?;
        let (mut bytes, mut file) = (Vec::new(), (String::new(), Cow::default()));
        while let Ok(Some(message)) = timeout(SILENCE, notes.next()).await {
            // A note may have been lost while the connection was broken.
            if message.status == Some(StatusCode::NO_RESPONDERS) || link.session()? != session {
                return Ok(Err(Lost::Unreached));
            }
            let mut answer = &[][..];
            match Note::open(&message.payload)? {
                (Note::Queued, _) if !keep_waiting() => return Ok(Err(Lost::NotBegun)),
                (Note::Pulse | Note::Queued, _) => {}
                (Note::Part, part) => bytes.extend_from_slice(part),
                (Note::Done(reply), _) => return Ok(Ok((*reply, bytes))),
                (Note::Need { hash, offset, length }, _) => {
                    if file.0 != hash {
                        file = match files(&hash) {
                            Ok(content) => {
                                (hash, content.ok_or("it asked for a file of another order")?)
                            }
                            Err(why) => return Ok(Err(Lost::Unreadable(why))),
                        };
                    }
                    let rest = file.1.get(offset..).unwrap_or_default();
                    answer = &rest[..length.min(rest.len())];
                }
            }
            self.answer(message, answer).await?;
        }
        Ok(Err(Lost::Died))
    }

    /// Parts of files leave one by one, or on a slow line orders would wait behind a heap of them,
    /// and their workers would seem silent.
    async fn answer(&self, note: Message, bytes: &[u8]) -> Result<(), Error> {
        let (Some(to), client) = (note.reply, &self.sender.link().client) else { return Ok(()) };
        if bytes.is_empty() {
            return Ok(client.publish(to, Bytes::new()).await?);
        }
        let _turn = self.uplink.lock().await;
        client.publish(to, Bytes::copy_from_slice(bytes)).await?;
        let _ = timeout(SILENCE, client.flush()).await;
        Ok(())
    }

    fn call_the_roll(&self) {
        let mut last_call = self.last_call.lock();
        let age = last_call.map_or(Duration::MAX, |call| call.elapsed());
        if age < BETWEEN_CALLS {
            return;
        }
        for worker in self.roll.lock().values_mut() {
            worker.called.get_or_insert_with(Instant::now);
        }
        // It does not block on the runtime, since the caller may be in the middle of an order.
        let (client, inbox) = (self.sender.link().client.clone(), self.inbox.clone());
        let call =
            async move { client.publish_with_reply(notes::ROLL_CALL, inbox, "".into()).await };
        self.sender.runtime().spawn(call);
        let mut answers = None;
        while age > SILENCE && answers.replace(self.answers()) != Some(self.answers()) {
            std::thread::sleep(FIRST_ANSWERS);
        }
        *last_call = Some(Instant::now());
    }

    /// How many workers have answered the last call.
    fn answers(&self) -> usize {
        self.roll.lock().values().filter(|worker| worker.called.is_none()).count()
    }
}

impl remote::Transport for NatsTransport {
    fn workers(&self) -> Result<Vec<Arc<WorkerInfo>>, String> {
        let link = self.sender.link();
        link.session().map_err(|outage| link.explain(&outage))?;
        self.call_the_roll();
        let mut roll = self.roll.lock();
        roll.retain(|_, worker| worker.called.is_none_or(|call| call.elapsed() < SILENCE));
        Ok(roll.values().map(|worker| Arc::clone(&worker.info)).collect())
    }

    fn send(
        &self,
        worker: &WorkerInfo,
        order: &Order,
        files: Files,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<(Reply, Vec<u8>), Lost> {
        let link = self.sender.link();
        let session = link.session().map_err(|_| Lost::Unreached)?;
        let lost =
            match self.sender.runtime().block_on(self.converse(worker, order, files, keep_waiting))
            {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(lost @ (Lost::Unreadable(_) | Lost::NotBegun))) => return Err(lost),
                _ if link.session().ok() != Some(session) => Lost::Unreached,
                Ok(Err(lost)) => lost,
                Err(error) => {
                    return Ok((Reply::unable(link.explain(&error)), Vec::new()));
                }
            };
        // It is on the roll again as soon as it answers.
        self.roll.lock().remove(&worker.id);
        Err(lost)
    }

    fn place(&self) -> String {
        self.sender.link().servers.to_string()
    }
}
