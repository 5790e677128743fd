//! What a clone may do next.

use fastrand::Rng;
use serde_json::{Value, json};

use super::checker::Items;
use super::wire::Mishap;

#[derive(Debug)]
pub enum Move {
    /// An operation of the catalog, which may well be refused.
    Call(&'static str, Value),
    Redact(String),
    Sync,
    Pull,
    Publish,
    /// Goes offline, or comes back.
    Toggle,
    Expect(Mishap),
    LoseCache,
}

/// What a clone knows, oldest first.
pub struct Knowledge<'a> {
    /// They are few, so that clones keep meeting on them.
    pub items: Vec<&'a str>,
    pub records: Items<'a>,
    /// The texts of its records that nobody has redacted.
    pub texts: Vec<&'a str>,
}

/// `text` is unique to this move.
pub fn choose(rng: &mut Rng, known: &Knowledge, text: &str) -> Move {
    // Mostly an item with a record of the kind that the move is about, so that few moves are refused.
    let mut having = |kind| {
        let fitting: Vec<_> = known.items.iter().filter(|key| known.records.has(key, kind)).collect();
        rng.choice(fitting).filter(|_| rng.u8(..8) > 0).or_else(|| rng.choice(&known.items)).copied()
    };
    let [item, other, picked, submitted, asked, linked, closed] =
        ["item", "item", "pick", "submit", "approval", "link", "close"].map(&mut having);
    let call = Move::Call;
    match rng.u8(..100) {
        0..2 => call("item.create", json!({ "title": text, "after": [item] })),
        2..6 => call("item.create", json!({ "title": text, "parent": picked })),
        6..10 => call("item.update", json!({ "item": item, "title": text })),
        10..12 => call("log.add", json!({ "item": item, "summary": text })),
        12..15 => call("link.add", json!({ "from": other, "to": item })),
        15..17 => call("link.remove", json!({ "from": other, "to": linked })),
        17..28 => call("pick", json!({})),
        28..30 => call("pick", json!({ "item": item })),
        30..33 => call("pick", json!({ "offline": true })),
        33..35 => call("pick.heartbeat", json!({})),
        35..37 => call("pick.release", json!({ "item": picked, "force": true })),
        37..40 => call("pick.stale", json!({ "older_than_seconds": 0, "release": true })),
        40..43 => call("done", json!({ "summary": text, "review": rng.bool() })),
        43..53 => call("done", json!({ "item": item, "summary": text, "review": rng.bool() })),
        53..56 => call("review.request", json!({ "item": picked })),
        56..60 => call("review.close", json!({ "review": submitted, "verdict": "complete", "close_target": true })),
        60..64 => call("review.close", json!({ "review": submitted, "verdict": "not-complete", "findings": [text] })),
        64..69 => call("approval.request", json!({ "item": item })),
        69..72 => call("approval.approve", json!({ "item": asked })),
        72..74 => call("approval.deny", json!({ "item": asked })),
        74..76 => call("item.cancel", json!({ "item": item, "confirm": true })),
        76..77 => call("item.fail", json!({ "item": item })),
        77..79 => call("item.reopen", json!({ "item": closed })),
        79..81 => rng.choice(&known.texts).map_or(Move::Sync, |text| Move::Redact(text.to_string())),
        81..87 => Move::Sync,
        87..89 => Move::Pull,
        89..91 => Move::Publish,
        91..95 => Move::Toggle,
        95..99 => Move::Expect([Mishap::PushIsLost, Mishap::AnswerIsLost, Mishap::LineDrops][rng.usize(..3)]),
        _ => Move::LoseCache,
    }
}
