//! Leaves out of the most frequent replies what an agent has no use for, since it pays for every byte.

use serde_json::{Map, Value};

/// What only a program that keeps the books would read, at any depth of a packet.
const BOOKKEEPING: [&str; 7] =
    ["project_id", "created_at", "updated_at", "pick_token", "picked_at", "last_heartbeat_at", "retry_backoff"];
/// The manual gives these a meaning when they are null or empty.
const TELLING_IN_A_PACKET: [&str; 5] = ["item", "omitted", "stale", "closed", "next"];
const TELLING_IN_A_CHANGE: [&str; 2] = ["blocked_by", "cost_usd"];
const LATEST_EVENTS: usize = 5;

pub fn trim(operation: &str, reply: &mut Value) {
    match operation {
        "pick" | "pick.peek" | "done" => packet(reply),
        "outcome.show" => reply.get_mut("plan").into_iter().for_each(outcome),
        _ => {}
    }
}

fn packet(value: &mut Value) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(packet),
        Value::Object(fields) => fields.retain(|name, value| {
            packet(value);
            match name.as_str() {
                name if BOOKKEEPING.contains(&name) => false,
                name if TELLING_IN_A_PACKET.contains(&name) => true,
                "counts" | "recovery" | "conditions" => {
                    value.as_object_mut().is_none_or(|inner| retain(inner, |_, it| *it != 0 && *it != false))
                }
                _ => !says_nothing(value),
            }
        }),
        _ => {}
    }
}

/// An outcome is polled, so it does not repeat the text of issues that are items by now, nor its whole history.
fn outcome(plan: &mut Value) {
    for issue in entries(plan, "issues").filter(|issue| issue.get("number").is_some_and(Value::is_string)) {
        issue.retain(|name, _| !["body", "done", "files", "labels"].contains(&name.as_str()));
    }
    for change in entries(plan, "progress") {
        change.retain(|name, value| match name.as_str() {
            // The issues have the titles and the graph.
            "title" | "depends_on" | "step" | "tokens" => false,
            name => TELLING_IN_A_CHANGE.contains(&name) || !says_nothing(value),
        });
    }
    if let Some(Value::Array(events)) = plan.get_mut("events") {
        events.truncate(LATEST_EVENTS);
    }
    for event in entries(plan, "events") {
        event.retain(|name, _| !["id", "by"].contains(&name.as_str()));
    }
}

fn entries<'a>(value: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Map<String, Value>> + use<'a> {
    value.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// Tells whether anything is left.
fn retain(fields: &mut Map<String, Value>, keep: impl FnMut(&String, &mut Value) -> bool) -> bool {
    fields.retain(keep);
    !fields.is_empty()
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(values) => values.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}
