//! What a confined agent or check may do with the map.
//!
//! Its calls run outside its sandbox. So none of these may take a path, run a command or make a person's decision.

use super::Caller;
use super::prelude::*;

/// The names are those of the catalog, and of the few commands that differ from it.
const READING: &[&str] = &[
    "approval.list",
    "artifact.list",
    "artifact.show",
    "change.list",
    "change.show",
    "context.list",
    "diff",
    "event.list",
    "inbox",
    "item.list",
    "item.show",
    "item.trace",
    "log.list",
    "map.lane",
    "map.pressure",
    "map.preview",
    "map.show",
    "map.status",
    "map.unlocks",
    "mcp",
    "message.list",
    "note.list",
    "outcome.list",
    "outcome.show",
    "pick.peek",
    "plan.list",
    "plan.show",
    "prime",
    "project.show",
    "search",
    "status",
    "story.list",
    "story.show",
    "trace.item",
];

const MAKING: &[&str] = &[
    "approval.request",
    "artifact.add",
    "context.add",
    "item.create",
    "log.add",
    "message.answer",
    "message.ask",
    "message.decline",
    "message.handoff",
    "note.add",
    "story.add",
];

/// `operation` is the words of a command, joined by dots.
pub fn allows(caller: Caller, operation: &str) -> bool {
    READING.contains(&operation) || caller.own_item().is_some() && MAKING.contains(&operation)
}

pub fn admit(caller: Caller, operation: &str) -> Result<()> {
    if allows(caller, operation) {
        return Ok(());
    }
    let rights = match caller.own_item() {
        Some(_) => "a confined maker reads the map, adds notes and items, and talks to other makers",
        None => "in this role the map can only be read",
    };
    Err(Error::new(Code::Forbidden, format!("`{}` is not open to you: {rights}", operation.replace('.', " "))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::{Endpoint, Role};

    #[test]
    fn the_lists_agree_with_the_catalog() {
        for name in READING.iter().filter(|name| !["mcp", "prime", "trace.item"].contains(name)) {
            assert_eq!(Endpoint::named(name).unwrap().role, Role::Read, "{name}");
        }
        for name in MAKING {
            assert_eq!(Endpoint::named(name).unwrap().role, Role::Write, "{name}");
        }
    }
}
