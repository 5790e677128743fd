//! No reply is too long for a client, and none loses anything.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{column, solo, text};

const MOST_BYTES: usize = 20_000;

#[test]
fn pages_shrink_to_fit_and_skip_nothing() {
    let place = solo();
    let mut client = Client::of(&place, "write");
    let titles: Vec<_> = (0..120).map(|number| format!("{number} {}", "long ".repeat(150))).collect();
    let parts = json!({"item": place.create("Whole"), "into": titles, "parallel": true});
    assert!(client.raw("item breakdown", parts).0.len() <= MOST_BYTES);

    let (mut ids, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = client.call("item list", json!({"limit": 1_000_000, "offset": offset}));
        assert!(page.to_string().len() <= MOST_BYTES && page["total"] == 121 && page.get("cut_short").is_none());
        ids.extend(column(&page["items"], "id"));
        offset = page["next_offset"].take();
    }
    assert_eq!(ids, column(&place.json("item list --limit 200")["items"], "id"));
}

#[test]
fn a_long_text_is_cut_and_can_be_read_on() {
    let place = solo();
    let (description, mut client) = ("é\"😀\n".repeat(8_000) + "end", Client::of(&place, "write"));
    client.call("item create", json!({"title": "Long", "description": description}));
    let picked = client.call("work pick", json!({}));
    assert!(picked.to_string().len() <= MOST_BYTES && picked["item"]["title"] == "Long");

    let (mut whole, mut note) = (String::new(), text(&picked["cut_short"]));
    while let Some(cursor) = note.split("cursor=").nth(1).and_then(|rest| rest.split(')').next()) {
        let (part, _) = client.raw("help more", json!({"cursor": cursor}));
        let (stretch, last_line) = part.split_once('\n').unwrap();
        whole += stretch;
        note = last_line.to_owned();
    }
    assert_eq!(serde_json::from_str::<Value>(&whole).unwrap()["item"]["description"], description);
}

#[test]
fn an_error_that_quotes_a_long_argument_is_cut_too() {
    let mut client = Client::of(&solo(), "read");
    let (reply, is_error) = client.raw("item list", json!({"status": ["x".repeat(100_000)]}));
    assert!(is_error && reply.len() <= MOST_BYTES && reply.contains("bad_request"));
}
