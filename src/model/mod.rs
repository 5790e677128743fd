//! Records, the fold that turns them into items and statuses, and graph queries. No I/O and no clock.

mod calendar;
pub mod conflict;
pub mod dates;
mod escapes;
pub mod graph;
mod history;
mod item;
mod key;
mod lease;
pub mod outcome;
mod person;
pub mod record;
pub mod schedule;
pub mod secret;
pub mod status;
mod text;
mod timestamp;
pub mod versions;

pub use calendar::{Calendar, Day};
pub use history::History;
pub use item::{ApprovalStanding, Ending, Hold, Item};
pub use key::{Key, slug};
pub use lease::Lease;
pub use person::Person;
pub use status::{Counts, Status};
pub use text::{are_nearly_alike, clip, counted, spaced, title_words};
pub use timestamp::Timestamp;

/// Serializes a type as the text of its `Display` and `FromStr`.
macro_rules! as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                String::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }

            fn inline_schema() -> bool {
                true
            }
        }
    };
}
pub(crate) use as_text;

/// An enum of words, spelled the same in records, replies and messages.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.word())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                let plain = |word: &str| word.to_lowercase().replace('_', "-");
                let found = Self::ALL.iter().find(|it| it.word() == text);
                let found = found.or_else(|| Self::ALL.iter().find(|it| plain(it.word()) == plain(text)));
                found.copied().ok_or_else(|| format!("expected one of {}", [$($word),+].join(", ")))
            }
        }
    };
}
pub(crate) use words;
