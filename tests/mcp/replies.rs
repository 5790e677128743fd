//! What a reply leaves out, and the calls that it suggests.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{solo, text};

/// Makes the call that a hint spells out, if its values are single words.
fn follow(client: &mut Client, hint: &Value) -> Value {
    let hint = text(hint);
    let (tool, fields) = hint.strip_suffix(')').and_then(|hint| hint.split_once('(')).expect(&hint);
    let field = |(name, word): (&str, &str)| (name.to_owned(), serde_json::from_str(word).unwrap_or(json!(word)));
    let fields: Value = fields.split(", ").map(|pair| field(pair.split_once('=').unwrap())).collect();
    client.call(&format!("{tool} {}", text(&fields["action"])), fields)
}

#[test]
fn a_hint_is_a_call_that_helps() {
    let place = solo();
    let mut client = Client::of(&place, "write");
    let empty = client.call("work pick", json!({}));
    let first = follow(&mut client, &empty["hint"])["item"]["id"].take();
    let second = place.create(&format!("Second --after {}", text(&first)));

    let early = client.refused("work done", json!({"item": second, "summary": "Early"}), "invalid_transition");
    assert_eq!(follow(&mut client, &early["hint"])["item"]["id"], first);
    let unheld = client.refused("work heartbeat", json!({}), "bad_request");
    assert_eq!(follow(&mut client, &unheld["hint"])["item"]["id"], first);
    let done = client.call("work done", json!({"summary": "Done"}));
    assert_eq!(follow(&mut client, &done["next"])["item"]["id"], second);
    let bare = client.refused("item update", json!({"item": second}), "bad_request");
    assert!(follow(&mut client, &bare["hint"])["properties"]["title"].is_object());
}

#[test]
fn a_users_text_that_looks_like_a_hint_stays_as_it_is() {
    let (mut client, command) = (Client::of(&solo(), "write"), "git planr pick");
    let first = client.call("item create", json!({"title": "First"}))["item"]["id"].take();
    client.call("item create", json!({"title": command, "after": [first]}));
    let done = client.call("work done", json!({"item": first, "summary": command, "next": true}));
    assert_eq!(done["next"]["item"]["title"], command);
    assert_eq!(done["next"]["upstream_handoffs"][0]["logs"][0]["summary"], command);
}

#[test]
fn a_packet_has_what_a_worker_needs_and_little_else() {
    let place = solo();
    let first = place.create("First --pre 'The server is up'");
    place.create(&format!("Second --after {first}"));
    let mut client = Client::of(&place, "write");
    let full = client.call("work peek", json!({"item": first, "full": true}));
    assert_eq!(full, place.json(&format!("pick {first} --peek")));
    let picked = client.call("work pick", json!({}));
    assert_eq!((&picked["item"]["id"], &picked["item"]["status"]), (&json!(first), &json!("picked")));
    assert_eq!(picked["conditions"]["pre_condition"], "The server is up");
    assert_eq!(picked["close_effect"]["would_unlock"][0]["title"], "Second");
    assert_eq!((&picked["confirmed"], &picked["omitted"]), (&json!(true), &json!({})));

    let (lean, full) = (picked.to_string(), full.to_string());
    println!("{} bytes of {}", lean.len(), full.len());
    assert!(!lean.contains("null") && !lean.contains("[]") && 2 * lean.len() < full.len(), "{lean}");
    let nothing = client.call("work pick", json!({}));
    assert_eq!((nothing.get("item"), &nothing["reason"]), (Some(&Value::Null), &json!("nothing_ready")));
}
