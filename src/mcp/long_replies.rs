//! Cuts long replies short, and keeps them whole for a client to read on.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::ops::view::clip;

/// Clients refuse a reply of about 25,000 tokens. This many bytes are usually 6,000 tokens, and never too many.
pub const REPLY_BYTES: usize = 20_000;
/// Leaves room for the note on how to go on.
const CONTENT_BYTES: usize = REPLY_BYTES - 300;
const REPLIES_KEPT: usize = 8;

pub fn fits(reply: &Value) -> bool {
    reply.to_string().len() <= REPLY_BYTES
}

/// The latest replies that were cut, in full. An operation that wrote cannot be run again for the rest.
#[derive(Default)]
pub struct CutReplies {
    replies: VecDeque<(u64, String)>,
}

impl CutReplies {
    /// The reply as text: whole if it fits, and else in the same shape with its long texts and lists cut short.
    pub fn fit(&mut self, reply: &Value) -> String {
        let whole = reply.to_string();
        if whole.len() <= REPLY_BYTES {
            return whole;
        }
        let number = self.replies.front().map_or(1, |(latest, _)| latest + 1);
        let rest = format!("help(action=more, cursor={number}:0) reads all {} bytes", whole.len());
        self.replies.push_front((number, whole));
        self.replies.truncate(REPLIES_KEPT);

        let limits = [(16_000, 50), (8_000, 50), (2_000, 50), (500, 50), (200, 20), (200, 5), (100, 1)];
        let mut tries = limits.into_iter().map(|(bytes, entries)| shortened(reply, bytes, entries));
        let mut short = tries.find(|it| it.is_object() && it.to_string().len() <= CONTENT_BYTES).unwrap_or(json!({}));
        short["cut_short"] = rest.into();
        short.to_string()
    }

    /// A part of a reply that was cut. Its last line says where the next part starts.
    pub fn more(&self, cursor: &str) -> Result<String> {
        let found = cursor.split_once(':').and_then(|(number, start)| {
            let (number, start) = (number.parse::<u64>().ok()?, start.parse::<usize>().ok()?);
            let (_, whole) = self.replies.iter().find(|(kept, _)| *kept == number)?;
            Some((number, start, whole.get(start..)?))
        });
        let (number, start, rest) =
            found.ok_or_else(|| Error::not_found("that cursor is unknown, or its reply is no longer kept"))?;
        let length = rest.floor_char_boundary(CONTENT_BYTES);
        Ok(match rest.len() - length {
            0 => format!("{rest}\nThat is the end."),
            left => format!("{}\n{left} bytes are left, at cursor={number}:{}", &rest[..length], start + length),
        })
    }
}

fn shortened(value: &Value, bytes: usize, entries: usize) -> Value {
    let inner = |value| shortened(value, bytes, entries);
    match value {
        Value::String(text) => clip(text, bytes).into(),
        Value::Array(values) => values.iter().take(entries).map(inner).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), inner(value))).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_reply_fits_and_can_be_read_in_full(piece in "[a\"\n\u{1}é😀]{1,4}", length in 0..4000usize, count in 0..70usize) {
            let reply = json!({"id": "x", "rows": vec![json!({"text": piece.repeat(length)}); count]});
            let mut overflow = CutReplies::default();
            let text = overflow.fit(&reply);
            prop_assert!(text.len() <= REPLY_BYTES);
            let short: Value = serde_json::from_str(&text).unwrap();
            prop_assert_eq!(&short["id"], "x");
            prop_assert_eq!(short.get("cut_short").is_none(), short == reply);

            let (mut whole, mut cursor) = (String::new(), short.get("cut_short").map(|_| "1:0".to_owned()));
            while let Some(at) = cursor {
                let part = overflow.more(&at).unwrap();
                prop_assert!(part.len() <= REPLY_BYTES);
                let (stretch, note) = part.split_once('\n').unwrap();
                whole += stretch;
                cursor = note.split_once("cursor=").map(|(_, next)| next.to_owned());
            }
            let sent = reply.to_string();
            prop_assert!(short == reply || whole == sent);
        }
    }
}
