//! The `[cluster]` table.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, de};

use super::values;

/// Paths are relative to the config.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cluster {
    /// One server, or several of one NATS cluster. Each URL may hold a password.
    #[serde(deserialize_with = "urls")]
    pub(crate) url: Vec<Secret>,
    /// How many servers keep each stream.
    #[serde(default, deserialize_with = "replicas")]
    pub(crate) replicas: Option<usize>,
    /// The most that each stream may hold.
    #[serde(default, deserialize_with = "values::some_size")]
    pub(crate) max_bytes: Option<u64>,
    /// Whether a worker must have the same version of a user's program as this machine.
    #[serde(default)]
    pub(crate) same_version: bool,
    /// Whether this worker also compiles and runs solutions.
    #[serde(default)]
    pub(crate) solutions: bool,
    /// How many jobs or solutions a sender keeps under way.
    #[serde(default, deserialize_with = "values::workers")]
    pub(crate) jobs: Option<usize>,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<Secret>,
    pub(crate) token: Option<Secret>,
    /// A NATS `.creds` file.
    pub(crate) credentials: Option<PathBuf>,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) cert_file: Option<PathBuf>,
    pub(crate) key_file: Option<PathBuf>,
}

/// A secret, which must never appear in a message.
#[derive(Clone, PartialEq)]
pub(crate) struct Secret(pub(crate) String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        // Serde's own message would quote the value.
        String::deserialize(from)
            .map(Self)
            .map_err(|_| de::Error::custom("expected a string in quotes"))
    }
}

fn urls<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Secret>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Urls {
        One(Secret),
        Many(Vec<Secret>),
    }
    match Urls::deserialize(from) {
        Ok(Urls::One(url)) => Ok(vec![url]),
        Ok(Urls::Many(urls)) if !urls.is_empty() => Ok(urls),
        _ => Err(de::Error::custom("expected a URL in quotes, or a list of them")),
    }
}

fn replicas<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    match usize::deserialize(from) {
        Ok(replicas @ 1..=5) => Ok(Some(replicas)),
        _ => Err(de::Error::custom("expected a number of replicas from 1 to 5")),
    }
}

/// Whether an error at `span` of the config `text` must not quote its lines.
pub(super) fn may_hold_secret(text: &str, span: &Range<usize>) -> bool {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..].find('\n').map_or(text.len(), |at| span.end + at);
    let mut tables = text[..end].lines().filter(|line| line.trim_start().starts_with('['));
    let lines = text[start..end].to_lowercase();
    tables.next_back().is_some_and(|table| table.contains("cluster"))
        || ["cluster", "pass", "token", "url", "://"].iter().any(|word| lines.contains(word))
}
