//! Where a record lives in the tree: `<area>/<x>/<y>/<key>/<seq>-<kind>-<hash>.<toml|json>`.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::model::{Key, as_text, words};

words! {
    /// A top folder of the tree.
    Area {
        Project = "project",
        Items = "items",
        Plans = "plans",
        Outcomes = "outcomes",
        Queues = "queues",
        /// Records that belong to no item, each under a key of its own.
        Journal = "journal",
        Redactions = "redactions",
    }
}

/// What a record is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub area: Area,
    pub key: Key,
}

impl Subject {
    /// Fixed, so that two clones that each start a map start the same one.
    pub const PROJECT: Self = Self { area: Area::Project, key: Key::from_bits(0) };

    pub fn new(area: Area, key: Key) -> Self {
        Self { area, key }
    }

    pub fn folder(self) -> String {
        let key = self.key.to_string();
        match self.area {
            Area::Project => self.area.to_string(),
            area => format!("{area}/{}/{}/{key}", &key[..1], &key[1..2]),
        }
    }
}

/// A bare key is an item's.
impl From<Key> for Subject {
    fn from(key: Key) -> Self {
        Self::new(Area::Items, key)
    }
}

/// The first 64 bits of the SHA-256 of a record's text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(u64);

as_text!(RecordId);

impl RecordId {
    pub fn of(text: &[u8]) -> Self {
        Self(Sha256::digest(text)[..8].iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl FromStr for RecordId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bits = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        bits.map(Self).ok_or("a record id is 16 hexadecimal digits")
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordPath {
    pub subject: Subject,
    pub seq: u32,
    pub kind: String,
    pub hash: RecordId,
}

impl RecordPath {
    /// `None` unless `path` is spelled exactly as this program would spell it.
    pub fn parse(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/')?;
        let subject = match folder.split('/').next()?.parse().ok()? {
            Area::Project => Subject::PROJECT,
            area => Subject::new(area, folder.rsplit('/').next()?.parse().ok()?),
        };
        let (seq, rest) = name.split_once('.')?.0.split_once('-')?;
        let (kind, hash) = rest.rsplit_once('-')?;
        let parsed = Self { subject, seq: seq.parse().ok()?, kind: kind.to_owned(), hash: hash.parse().ok()? };
        (parsed.to_string() == path).then_some(parsed)
    }

    /// Logs are JSON, since programs write them. The rest is TOML, for people.
    pub(in crate::model) fn is_json(kind: &str) -> bool {
        kind == "log"
    }
}

impl fmt::Display for RecordPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let extension = if Self::is_json(&self.kind) { "json" } else { "toml" };
        write!(formatter, "{}/{:03}-{}-{}.{extension}", self.subject.folder(), self.seq, self.kind, self.hash)
    }
}
