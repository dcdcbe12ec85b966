//! A message of any size: a line of JSON, and then parts of bytes. One that is too large goes ahead
//! as a file, and the message only names that.

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;
use super::files::Files;
use crate::judge::open_test::FileId;

pub(super) struct Parcel<T> {
    pub(super) head: T,
    pub(super) parts: Vec<Vec<u8>>,
}

pub(super) fn pack(head: &impl Serialize, parts: &[impl AsRef<[u8]>]) -> serde_json::Result<Bytes> {
    let lengths: Vec<_> = parts.iter().map(|part| part.as_ref().len()).collect();
    let mut packed = serde_json::to_vec(&(head, lengths))?;
    packed.push(b'\n');
    parts.iter().for_each(|part| packed.extend_from_slice(part.as_ref()));
    Ok(packed.into())
}

/// The message that carries a `packed` parcel.
pub(super) async fn wrap(packed: Bytes, files: &Files) -> Result<Bytes, Error> {
    if packed.len() <= files.message_size {
        return Ok(packed);
    }
    let file = FileId::of(&packed);
    if !files.has(&file).await? {
        files.put(&file, &packed).await?;
    }
    Ok(serde_json::to_vec(&file)?.into())
}

impl<T: DeserializeOwned> Parcel<T> {
    /// `None` if the message names a file that the server has dropped.
    pub(super) async fn unwrap(message: &[u8], files: &Files) -> Result<Option<Self>, Error> {
        if message.contains(&b'\n') {
            return Self::unpack(message).map(Some);
        }
        let packed = files.get(&serde_json::from_slice(message)?).await?;
        packed.as_deref().map(Self::unpack).transpose()
    }

    fn unpack(packed: &[u8]) -> Result<Self, Error> {
        let end = memchr::memchr(b'\n', packed).ok_or("a message is not solverd's")?;
        let (head, lengths): (T, Vec<usize>) = serde_json::from_slice(&packed[..end])?;
        let mut rest = &packed[end + 1..];
        let parts: Option<_> =
            lengths.into_iter().map(|length| rest.split_off(..length).map(Vec::from)).collect();
        Ok(Self { head, parts: parts.ok_or("a message is not as long as it says")? })
    }
}
