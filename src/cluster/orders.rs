//! The worker's end of judging: answers the roll call, and does orders in its free slots.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_nats::{Message, Request, RequestErrorKind, Subject};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use log::{debug, warn};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::sleep;

use super::Error;
use super::link::Link;
use super::notes::{self, Note, PULSE};
use crate::judge::remote::{FileId, Host, Order, Refusal, Reply, WorkerInfo};
use crate::stop::Stop;

/// How many parts of a file are asked for at once.
const PARTS_UNDER_WAY: usize = 4;
/// How long a sender may take over a note. It may have to unpack a large test first.
const SLOWEST_ANSWER: Duration = Duration::from_secs(120);

pub(super) struct Orders {
    pub(super) link: Link,
    /// All of its information that does not come from the host.
    pub(super) info: WorkerInfo,
    /// Without one, it only tells senders that it runs no solutions.
    pub(super) host: Option<Arc<Host>>,
    pub(super) free: Arc<Semaphore>,
    pub(super) stop: Stop,
}

impl Orders {
    /// Subscribes, and returns the work that goes on until the stop.
    pub(super) async fn listen(self) -> Result<impl Future<Output = ()>, Error> {
        let mut calls = self.link.client.subscribe(notes::ROLL_CALL).await?;
        let mut incoming = self.link.client.subscribe(notes::orders(self.info.id)).await?;
        let (orders, mut in_hand) = (Arc::new(self), JoinSet::new());
        Ok(async move {
            while !orders.stop.is_raised() {
                while in_hand.try_join_next().is_some() {}
                tokio::select! {
                    Some(call) = calls.next() => drop(in_hand.spawn(orders.clone().answer(call))),
                    Some(order) = incoming.next() => drop(in_hand.spawn(orders.clone().take(order))),
                    () = sleep(PULSE / 4) => {}
                }
            }
            drop((calls, incoming));
            in_hand.join_all().await;
            orders.link.wait_briefly().await;
        })
    }

    async fn answer(self: Arc<Self>, call: Message) {
        let (info, host) = (self.info.clone(), self.host.clone());
        let complete = move || host.iter().fold(info, |info, host| host.complete(info));
        if let Ok(info) = spawn_blocking(complete).await {
            self.link.answer(call, &info).await;
        }
        let _ = spawn_blocking(move || self.host.as_deref().map(Host::remeasure)).await;
    }

    /// Does an order, unless its sender goes away first.
    async fn take(self: Arc<Self>, message: Message) {
        let Some(sender) = &message.reply else { return };
        let has_slot = AtomicBool::new(false);
        let work = async {
            let unable = |why: String| (Reply::unable(why), Vec::new());
            let done = self.perform(sender, &message.payload, &has_slot).await;
            let (reply, bytes) = match done {
                // The signal that stops a service reaches the solution too, and is not its fault.
                _ if self.stop.is_raised() => unable("it is stopping".to_owned()),
                Ok(done) => done,
                Err(error) => unable(error.to_string()),
            };
            if let Err(Refusal::Unable(why)) = &reply.outcome {
                warn!("giving a test back: {}", crate::text::printable(why.as_bytes()));
            }
            for part in bytes.chunks(self.link.chunk_size()) {
                self.ask(sender, Note::Part.with(part)?).await?;
            }
            let done = Note::Done(reply.into()).with(&[])?;
            Ok::<_, Error>(self.link.client.publish(sender.clone(), done).await?)
        };
        tokio::select! {
            sent = work => if let Err(error) = sent {
                debug!("an order's reply is lost: {}", self.link.explain(&error));
            },
            () = self.pulse(sender, &has_slot) => debug!("dropping an order that its sender has given up"),
        }
    }

    /// Tells the sender that the order is still here, and ends once the sender is not. It also ends
    /// when the connection breaks, since a note may be lost then.
    async fn pulse(&self, sender: &Subject, has_slot: &AtomicBool) {
        let session = self.link.session().ok();
        while session.is_some() && self.link.session().ok() == session {
            sleep(PULSE).await;
            let note = if has_slot.load(Ordering::Relaxed) { Note::Pulse } else { Note::Queued };
            let Ok(payload) = note.with(&[]) else { return };
            let request = Request::new().payload(payload).timeout(Some(PULSE));
            let answer = self.link.client.send_request(sender.clone(), request).await;
            if answer.is_err_and(|error| error.kind() == RequestErrorKind::NoResponders) {
                return;
            }
        }
    }

    async fn perform(
        &self,
        sender: &Subject,
        order: &[u8],
        has_slot: &AtomicBool,
    ) -> Result<(Reply, Vec<u8>), Error> {
        let host = self.host.clone().ok_or("its config lacks `cluster.solutions = true`")?;
        let order: Order = serde_json::from_slice(order)?;
        let slot = Arc::clone(&self.free).acquire_owned().await?;
        has_slot.store(true, Ordering::Relaxed);
        if self.stop.is_raised() {
            return Err("it is stopping".into());
        }
        // Files are fetched in this task, so that the host hears at once when it is dropped.
        let (wishes, mut wished) = mpsc::channel(1);
        let performed = spawn_blocking(move || {
            let _slot = slot;
            host.perform(&order, &|file: &FileId| {
                let (to, bytes) = oneshot::channel();
                let _ = wishes.blocking_send((file.clone(), to));
                bytes.blocking_recv().map_err(io::Error::other)?
            })
        });
        while let Some((file, to)) = wished.recv().await {
            let _ = to.send(self.fetch(sender, &file).await.map_err(io::Error::other));
        }
        Ok(performed.await?)
    }

    async fn fetch(&self, sender: &Subject, file: &FileId) -> Result<Vec<u8>, Error> {
        let (size, length) = (usize::try_from(file.size)?, self.link.chunk_size());
        let part = async |offset| {
            self.ask(sender, Note::Need { hash: file.hash.clone(), offset, length }.with(&[])?)
                .await
        };
        let mut parts = stream::iter((0..size).step_by(length)).map(part).buffered(PARTS_UNDER_WAY);
        let mut bytes = Vec::new();
        while let Some(part) = parts.try_next().await? {
            bytes.extend_from_slice(&part);
        }
        Ok(bytes)
    }

    async fn ask(&self, sender: &Subject, note: Bytes) -> Result<Bytes, Error> {
        let request = Request::new().payload(note).timeout(Some(SLOWEST_ANSWER));
        Ok(self.link.client.send_request(sender.clone(), request).await?.payload)
    }
}
