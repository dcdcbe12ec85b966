//! A file that an errand names by its content. A worker asks for the bytes only if it lacks them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::package::Data;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SentFile {
    pub(crate) hash: String,
    pub(crate) size: u64,
    /// Where the sender has it.
    #[serde(skip)]
    data: Option<Data>,
}

impl SentFile {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self::holding(bytes, Data::Bytes(bytes.into()))
    }

    /// `bytes` are what `data` holds now. They are not kept.
    pub(crate) fn holding(bytes: &[u8], data: Data) -> Self {
        Self { hash: hash(bytes), size: bytes.len() as u64, data: Some(data) }
    }

    pub(crate) fn has_content(&self, bytes: &[u8]) -> bool {
        self.hash == hash(bytes)
    }

    /// Its bytes, on the sender. The error says why they are gone.
    pub(crate) fn read(&self) -> Result<Cow<'_, [u8]>, String> {
        match &self.data {
            Some(Data::Bytes(bytes)) => Ok(Cow::Borrowed(bytes)),
            Some(Data::Stored(source)) => match source.read(self.size) {
                Ok(bytes) if self.has_content(&bytes) => Ok(Cow::Owned(bytes)),
                _ => Err("a test's file changed while the set was in use".to_owned()),
            },
            _ => Err("a test's file could not be made".to_owned()),
        }
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
