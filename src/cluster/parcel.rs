//! A message of any size: a line of JSON, and then parts of bytes.
//!
//! Parts that do not fit go ahead in chunks, under their job's subject. That subject finds them all,
//! even those of an upload that was cut short, where the object store would keep a record of
//! each object for ever.

use std::hash::{BuildHasher, RandomState};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Error;
use super::link::Link;
use super::wire::{self, JobId};

#[derive(Serialize, Deserialize)]
pub(super) struct Parcel<T> {
    version: u32,
    pub(super) head: T,
    lengths: Vec<usize>,
    chunks: Option<Chunks>,
}

#[derive(Serialize, Deserialize)]
struct Chunks {
    /// Tells the uploads of two workers apart, should both finish one job.
    upload: u64,
    count: usize,
}

impl<T: Serialize + DeserializeOwned> Parcel<T> {
    /// Stores the parcel under `subject`, and returns its number in the stream.
    pub(super) async fn send(
        link: &Link,
        job: &JobId,
        subject: String,
        head: T,
        parts: &[&[u8]],
    ) -> Result<u64, Error> {
        let chunk_size = link.chunk_size();
        let lengths: Vec<_> = parts.iter().map(|part| part.len()).collect();
        let mut chunks = None;
        if lengths.iter().sum::<usize>() > chunk_size {
            let Chunks { upload, count } =
                chunks.insert(Chunks { upload: RandomState::new().hash_one(0), count: 0 });
            for chunk in parts.iter().flat_map(|part| part.chunks(chunk_size)) {
                link.store(job.data(&format!("{upload}.{count}")), chunk.to_vec()).await?;
                *count += 1;
            }
        }
        let inline = if chunks.is_none() { parts } else { &[] };
        let mut message =
            serde_json::to_vec(&Self { version: wire::VERSION, head, lengths, chunks })?;
        message.push(b'\n');
        inline.iter().for_each(|part| message.extend_from_slice(part));
        link.store(subject, message).await
    }

    /// Sends a parcel with no parts to whoever listens at `subject`. It works on a full server too.
    pub(super) async fn publish(link: &Link, subject: String, head: T) -> Result<(), Error> {
        let parcel = Self { version: wire::VERSION, head, lengths: Vec::new(), chunks: None };
        Ok(link.client.publish(subject, (serde_json::to_string(&parcel)? + "\n").into()).await?)
    }

    /// The parcel in `message`, and the bytes that came with it.
    pub(super) fn open(message: &[u8]) -> Result<(Self, &[u8]), Error> {
        let end = memchr::memchr(b'\n', message).ok_or("a message is not solverd's")?;
        let parcel: Self = serde_json::from_slice(&message[..end])?;
        match parcel.version {
            wire::VERSION => Ok((parcel, &message[end + 1..])),
            other => {
                Err(format!("a message has version {other}, and not {}", wire::VERSION).into())
            }
        }
    }

    pub(super) fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The parts, from `inline` or from the server.
    pub(super) async fn parts(
        &self,
        link: &Link,
        job: &JobId,
        inline: &[u8],
    ) -> Result<Vec<Vec<u8>>, Error> {
        let mut bytes = inline.to_vec();
        if let Some(Chunks { upload, count }) = self.chunks {
            let data = link.stream(wire::DATA).await?;
            for index in 0..count {
                bytes.extend(
                    data.direct_get_last_for_subject(job.data(&format!("{upload}.{index}")))
                        .await?
                        .payload,
                );
            }
        }
        if self.lengths.iter().try_fold(0_usize, |sum, &length| sum.checked_add(length))
            != Some(bytes.len())
        {
            return Err("a message is not as long as it says".into());
        }
        let mut parts: Vec<_> = self
            .lengths
            .iter()
            .skip(1)
            .rev()
            .map(|length| bytes.split_off(bytes.len() - length))
            .collect();
        parts.push(bytes);
        parts.reverse();
        Ok(parts)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::cluster::wire::{Order, Reply};

    /// Opens a message of the release, and expects the same head when it is written again.
    fn reopen<T: Serialize + DeserializeOwned>(file: &str) {
        let path = format!("{}/tests/released/v1/wire/{file}", env!("CARGO_MANIFEST_DIR"));
        let message = std::fs::read(path).unwrap();
        let (parcel, inline) = Parcel::<T>::open(&message).unwrap();
        assert_eq!(inline.len(), parcel.lengths().iter().sum::<usize>());
        let head: Value = serde_json::from_slice(&message[..message.len() - inline.len()]).unwrap();
        assert_eq!(serde_json::to_value(&parcel).unwrap(), head, "{file}");
    }

    #[test]
    fn released_jobs_and_results_open() {
        ["job-solve", "job-compare"].into_iter().for_each(reopen::<Order>);
        ["result-solved", "result-refused", "result-compared"]
            .into_iter()
            .for_each(reopen::<Reply>);
    }
}
