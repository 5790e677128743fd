//! Values as trackers spell them: statuses, priorities, times, and fields that may be a number, text or null.

use std::fmt;
use std::ops::Deref;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use time::OffsetDateTime;

use super::Status;
use crate::model::dates;

pub fn status(word: &str) -> Status {
    let word = word.trim().to_lowercase().replace([' ', '-'], "_").replace(['\'', '’'], "");
    match &*word {
        "" | "open" | "pending" | "ready" | "to_do" | "todo" | "not_started" | "new" => Status::Open,
        "closed" | "done" | "completed" | "complete" | "resolved" | "finished" | "fixed" => Status::Done,
        "closed_partial" => Status::PartlyDone,
        "cancelled" | "canceled" | "wont_do" | "wont_fix" | "wontfix" | "not_planned" | "duplicate" | "declined"
        | "cannot_reproduce" => Status::Cancelled,
        _ => Status::Other(word),
    }
}

/// Ordinary work is 0. A rank such as `0` or `P0` counts down from the most urgent, with 2 as the ordinary one.
pub fn priority(word: &str) -> Option<i32> {
    match &*word.trim().to_ascii_lowercase() {
        "critical" | "urgent" | "highest" | "blocker" => Some(2),
        "high" => Some(1),
        "" | "medium" | "normal" | "major" | "no priority" => Some(0),
        "low" | "minor" => Some(-1),
        "lowest" | "trivial" => Some(-2),
        rank => rank.trim_start_matches('p').parse::<u8>().ok().map(|rank| 2 - i32::from(rank)),
    }
}

pub fn moment(text: &str) -> Option<OffsetDateTime> {
    dates::parse(text, None)
}

/// A string, a number, or null for nothing.
#[derive(Debug, Clone, Default)]
pub struct Text(pub String);

impl Text {
    pub fn trimmed(&self) -> String {
        self.trim().to_owned()
    }

    pub fn some(&self) -> Option<String> {
        Some(self.trimmed()).filter(|text| !text.is_empty())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        Ok(Text(text.to_owned()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Text, E> {
        Ok(Text::default())
    }
}

/// For `deserialize_with`: null reads as the default.
pub fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub fn texts(texts: &[Text]) -> Vec<String> {
    texts.iter().filter_map(Text::some).collect()
}
