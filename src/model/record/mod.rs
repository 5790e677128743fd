//! Records: the immutable facts that a map is made of.

mod file;
mod memory;
mod path;
mod project;
mod spec;
mod work;

pub use file::{MAX_RECORD_BYTES, RecordFile, Unreadable};
pub use memory::*;
pub use path::{Area, RecordId, RecordPath, Subject};
pub use project::*;
use serde::{Deserialize, Serialize};
pub use spec::*;
pub use work::*;

use super::outcome::{Assign, Planning, Protocol, QueueClaim, Step, Talk, Verification};
use super::{Person, Timestamp};

/// The newest format that this program reads, and the one that it writes.
pub const FORMAT: u32 = 1;

/// The label of an item that a maker opened for work outside its task.
pub const FOLLOW_UP: &str = "follow-up";

/// What every record says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    /// One above the highest that its writer saw for the subject.
    pub seq: u32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by: String,
    /// Whose worker that is, unless it was given a name of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<Person>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub nonce: String,
    /// Records of the same subject that this one overrides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<RecordId>,
    /// The record that this one takes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<RecordId>,
    /// On the stub of a redacted record: the identity that it keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_for: Option<RecordId>,
}

impl Header {
    /// For a record that two clones may both derive, and must write byte for byte alike.
    pub fn derived(seq: u32) -> Self {
        Self { format: FORMAT, seq, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub subject: Subject,
    pub id: RecordId,
    pub header: Header,
    pub body: Body,
}

impl Record {
    /// Causal first; clocks only break ties.
    pub fn order(&self) -> (u32, Timestamp, RecordId) {
        (self.header.seq, self.at(), self.id)
    }

    pub fn at(&self) -> Timestamp {
        self.header.at.unwrap_or_default()
    }

    pub fn by(&self) -> &str {
        &self.header.by
    }

    /// Its writer as people know them. Two workers may share this.
    pub fn writer_name(&self) -> &str {
        self.header.author.as_ref().map_or(self.by(), Person::name)
    }

    pub fn get<T: Kind>(&self) -> Option<&T> {
        T::of(&self.body)
    }
}

/// The body of one kind of record.
pub trait Kind: Into<Body> {
    const NAME: &'static str;

    fn of(body: &Body) -> Option<&Self>;
}

macro_rules! kinds {
    ($($kind:ident = $name:literal),+ $(,)?) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind")]
        #[allow(clippy::large_enum_variant, reason = "the large kinds are also the common ones")]
        pub enum Body { $(#[serde(rename = $name)] $kind($kind)),+ }

        impl Body {
            pub const KINDS: &[&str] = &[$($name),+];

            pub fn kind(&self) -> &'static str {
                match self { $(Self::$kind(_) => $name),+ }
            }
        }

        $(impl From<$kind> for Body {
            fn from(body: $kind) -> Self {
                Self::$kind(body)
            }
        }

        impl Kind for $kind {
            const NAME: &'static str = $name;

            fn of(body: &Body) -> Option<&Self> {
                if let Body::$kind(it) = body { Some(it) } else { None }
            }
        })+
    };
}

kinds! {
    Project = "project",
    Plan = "plan",
    PlanFile = "file",
    Redaction = "redaction",
    Receipt = "receipt",

    Spec = "item",
    Edit = "edit",
    Link = "link",
    Unlink = "unlink",

    Pick = "pick",
    Beat = "beat",
    Release = "release",
    Submit = "submit",
    Verdict = "verdict",
    Approval = "approval",
    Close = "close",
    Land = "land",
    Cancel = "cancel",
    Fail = "fail",
    Reopen = "reopen",
    Dismiss = "dismiss",

    Planning = "outcome",
    Verification = "verification",
    Assign = "assign",
    Step = "change",
    Talk = "message",
    QueueClaim = "queue",
    Protocol = "runner",

    Log = "log",
    Context = "context",
    Story = "story",
    Artifact = "artifact",
}

impl Body {
    /// Memory piles up without limit and changes no state, so a [`History`](super::History) leaves it out.
    pub fn is_memory(&self) -> bool {
        matches!(self, Self::Log(_) | Self::Context(_) | Self::Story(_) | Self::Artifact(_) | Self::PlanFile(_))
    }

    /// Of the records of one subject and series, only the last says anything about the present.
    pub fn series(&self) -> Option<String> {
        match self {
            Self::Beat(beat) => Some(beat.pick.to_string()),
            Self::QueueClaim(_) => Some("queue".to_owned()),
            _ => None,
        }
    }

    /// The dollars and the tokens that it says an agent spent.
    pub fn spending(&self) -> Option<(Option<f64>, Option<u64>)> {
        match self {
            Self::Verification(Verification::Reported { cost_usd, .. }) => Some((*cost_usd, None)),
            Self::Step(Step::Spent { usd, tokens }) => Some((*usd, *tokens)),
            Self::Planning(Planning::Proposed { cost_usd, .. } | Planning::Failed { cost_usd, .. }) => {
                Some((*cost_usd, None))
            }
            _ => None,
        }
    }

    /// The word that a list of this kind can be narrowed by.
    pub fn tag(&self) -> Option<&str> {
        match self {
            Self::Assign(assign) => Some(&assign.user),
            Self::Spec(spec) => spec.labels.iter().map(String::as_str).find(|label| *label == FOLLOW_UP),
            Self::Log(log) => Some(&log.category),
            Self::Context(context) => Some(&context.tag),
            Self::Artifact(artifact) => Some(&artifact.category),
            _ => None,
        }
    }
}

/// Keeps default values out of the stored text.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares the body of a record, whose fields are all left out of the text while they hold their default.
macro_rules! body {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($(#[$field_meta])*
            #[serde(default, skip_serializing_if = "crate::model::record::is_default")]
            pub $field: $type),*
        }
    };
}
pub(crate) use body;
