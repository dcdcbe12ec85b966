//! Keeps files on the server under their hashes. The oldest make room for new ones, and all expire.

use async_nats::jetstream::Context;
use async_nats::jetstream::object_store::{InfoErrorKind, ObjectInfo, ObjectMetadata, ObjectStore};
use async_nats::jetstream::stream::{RawMessageErrorKind, Stream};
use bytesize::ByteSize;
use futures_util::TryStreamExt;

use super::Error;
use crate::judge::open_test::FileId;

pub(super) const BUCKET: &str = "SOLVERD_FILES";

const LARGEST_MESSAGE: usize = 256 << 10;

/// Files that the bucket could not hold even if it were empty.
#[derive(Debug, thiserror::Error)]
#[error("it has no room for the {} of one job; raise `cluster.max_bytes`", ByteSize(*.0))]
pub(super) struct TooLarge(u64);

pub(super) struct Files {
    store: ObjectStore,
    stream: Stream,
    /// How many bytes go in one message. Half of the server's limit is left for its headers.
    pub(super) message_size: usize,
}

impl Files {
    pub(super) async fn open(jetstream: &Context, stream: Stream) -> Result<Self, Error> {
        let message_size = LARGEST_MESSAGE.min(jetstream.client().server_info().max_payload / 2);
        Ok(Self { store: jetstream.get_object_store(BUCKET).await?, stream, message_size })
    }

    /// The most bytes of files that it holds. The rest is for the records of their chunks.
    pub(super) fn capacity(&self) -> u64 {
        u64::try_from(self.stream.cached_info().config.max_bytes).unwrap_or(u64::MAX) / 10 * 9
    }

    pub(super) fn require_room(&self, bytes: u64) -> Result<(), Error> {
        if bytes > self.capacity() { Err(TooLarge(bytes).into()) } else { Ok(()) }
    }

    /// Whether the server has all of `file`.
    pub(super) async fn has(&self, file: &FileId) -> Result<bool, Error> {
        let Some(object) = self.object(file).await? else { return Ok(false) };
        let mut subjects = self.stream.info_with_subjects(chunks_of(&object)).await?;
        Ok(subjects.try_next().await?.map_or(0, |(_, count)| count) == object.chunks)
    }

    pub(super) async fn put(&self, file: &FileId, mut bytes: &[u8]) -> Result<(), Error> {
        self.require_room(file.size)?;
        let (name, chunk_size) = (file.hash.clone(), Some(self.message_size));
        self.store
            .put(ObjectMetadata { name, chunk_size, ..Default::default() }, &mut bytes)
            .await?;
        Ok(())
    }

    /// `None` unless all of it is there. The client's own `get` makes a consumer for each file, and
    /// waits for ever if the chunks have been dropped.
    pub(super) async fn get(&self, file: &FileId) -> Result<Option<Vec<u8>>, Error> {
        let Some(object) = self.object(file).await? else { return Ok(None) };
        let (mut bytes, mut from) = (Vec::new(), 1);
        while (bytes.len() as u64) < file.size {
            let chunk = match self
                .stream
                .get_first_raw_message_by_subject(chunks_of(&object), from)
                .await
            {
                Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => break,
                chunk => chunk?,
            };
            bytes.extend_from_slice(&chunk.payload);
            from = chunk.sequence + 1;
        }
        Ok((FileId::of(&bytes) == *file).then_some(bytes))
    }

    async fn object(&self, file: &FileId) -> Result<Option<ObjectInfo>, Error> {
        match self.store.info(&file.hash).await {
            Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(None),
            object => Ok(Some(object?).filter(|object| !object.deleted)),
        }
    }
}

fn chunks_of(object: &ObjectInfo) -> String {
    format!("$O.{BUCKET}.C.{}", object.nuid)
}
