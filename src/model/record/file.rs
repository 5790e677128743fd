//! A record as a file: its text, and the path that follows from it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Body, FORMAT, Header, Record, RecordId, RecordPath, Subject};
use crate::error::{Error, Result};

pub const MAX_RECORD_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordFile {
    pub path: String,
    pub text: String,
}

/// Why a file of the map is set aside.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("a newer git-planr wrote it")]
    Newer,
    #[error("its text does not match the hash in its name")]
    Altered,
    #[error("{0}")]
    Malformed(String),
}

#[derive(Serialize, Deserialize)]
struct Stored<H, B> {
    #[serde(flatten)]
    header: H,
    #[serde(flatten)]
    body: B,
}

impl RecordFile {
    pub fn new(subject: Subject, header: &Header, body: &Body) -> Result<Self> {
        let (stored, kind) = (Stored { header, body }, body.kind());
        let text = if RecordPath::is_json(kind) {
            serde_json::to_string_pretty(&stored)? + "\n"
        } else {
            toml::to_string(&stored).map_err(|error| Error::bad_request(format!("cannot store a {kind}: {error}")))?
        };
        if text.len() > MAX_RECORD_BYTES {
            let (size, limit) = (text.len(), MAX_RECORD_BYTES >> 20);
            return Err(Error::bad_request(format!("this {kind} takes {size} bytes; the limit is {limit} MiB")));
        }
        let path = RecordPath { subject, seq: header.seq, kind: kind.to_owned(), hash: RecordId::of(text.as_bytes()) };
        Ok(Self { path: path.to_string(), text })
    }

    pub fn read(&self) -> Result<Record, Unreadable> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let malformed = |cause: &str| Unreadable::Malformed(cause.to_owned());
        let path = RecordPath::parse(&self.path).ok_or_else(|| malformed("no record has such a path"))?;
        if self.text.len() > MAX_RECORD_BYTES {
            return Err(malformed("it is over the size limit"));
        }
        if RecordId::of(self.text.as_bytes()) != path.hash {
            return Err(Unreadable::Altered);
        }
        let is_newer = || {
            !Body::KINDS.contains(&path.kind.as_str())
                || self.parse::<Version>(&path).is_ok_and(|version| version.format > FORMAT)
        };
        let Stored::<Header, Body> { header, body } = match self.parse(&path) {
            Ok(stored) => stored,
            Err(_) if is_newer() => return Err(Unreadable::Newer),
            Err(cause) => return Err(Unreadable::Malformed(cause)),
        };
        if header.format > FORMAT {
            return Err(Unreadable::Newer);
        }
        if header.seq != path.seq || body.kind() != path.kind {
            return Err(malformed("its kind or sequence number does not match its name"));
        }
        Ok(Record { subject: path.subject, id: header.stands_for.unwrap_or(path.hash), header, body })
    }

    fn parse<T: DeserializeOwned>(&self, path: &RecordPath) -> Result<T, String> {
        if RecordPath::is_json(&path.kind) {
            serde_json::from_str(&self.text).map_err(|error| error.to_string())
        } else {
            toml::from_str(&self.text).map_err(|error| error.message().to_owned())
        }
    }
}
