//! Turns the shell commands that a reply suggests into calls of tools, since a client may have no shell.

use serde_json::Value;

use super::schema::{Request, type_of};
use super::tools::TOOLS;
use crate::error::command;
use crate::ops::Role;

/// The fields that hold suggestions. An inbox's `command` is not among them: it is a person's to run.
const SUGGESTING: [&str; 3] = ["hint", "next", "omitted"];
/// Commands that a tool offers under other words.
const SYNONYMS: [(&str, &str); 2] = [("trace item", "item trace"), ("pick stale --release", "recover sweep --apply")];

/// A command that no tool offers to `role`, such as `init` or `land`, stays as it is.
pub fn name_tools(reply: &mut Value, role: Role) {
    visit(reply, false, role);
}

fn visit(value: &mut Value, is_suggestion: bool, role: Role) {
    match value {
        Value::String(text) if is_suggestion => {
            if let Some(call) = call_for(text, role) {
                *text = call;
            }
        }
        Value::Array(values) => values.iter_mut().for_each(|value| visit(value, is_suggestion, role)),
        Value::Object(fields) => {
            // `next` may be a whole packet, whose texts are the user's.
            let is_list_of_commands = is_suggestion && !fields.contains_key("item");
            for (name, value) in fields {
                visit(value, is_list_of_commands || SUGGESTING.contains(&name.as_str()), role);
            }
        }
        _ => {}
    }
}

/// Such as `item(action=show, item=parse-1vjf7dbj6z)`.
fn call_for(suggestion: &str, role: Role) -> Option<String> {
    let line = suggestion.strip_prefix(&command(""))?;
    let renamed = SYNONYMS.iter().find_map(|(said, meant)| Some(format!("{meant}{}", line.strip_prefix(said)?)));
    let words = shlex::split(renamed.as_deref().unwrap_or(line))?;
    let (tool, action, rest) = (1..=words.len().min(2)).rev().find_map(|length| {
        let operation = words[..length].join(".");
        TOOLS.iter().find_map(|tool| Some((tool, tool.action_for(&operation)?, &words[length..])))
    })?;
    let endpoint = tool.endpoint(action, role).ok().filter(|endpoint| endpoint.role <= role)?;
    if rest == ["-h"] {
        return Some(format!("help(action=describe, tool={}, name={action})", tool.name));
    }
    let fields: String =
        fields(&Request::of(&endpoint), rest)?.iter().map(|(name, value)| format!(", {name}={value}")).collect();
    Some(format!("{}(action={action}{fields})", tool.name))
}

/// `None` if some word has no field.
fn fields(request: &Request, words: &[String]) -> Option<Vec<(String, String)>> {
    let (mut found, mut words, mut has_flags) = (Vec::<(String, String)>::new(), words.iter(), true);
    while let Some(word) = words.next() {
        let (name, text) = match word.strip_prefix("--").filter(|_| has_flags) {
            Some("") => {
                has_flags = false;
                continue;
            }
            // Only a terminal can keep drawing.
            Some("watch" | "follow") => continue,
            Some(flag) => {
                let (name, text) = flag.split_once('=').map_or((flag, None), |(name, text)| (name, Some(text)));
                let name = name.replace('-', "_");
                let is_switch = type_of(request.field(&name)?) == "boolean";
                (name, if is_switch { "true" } else { text.or_else(|| words.next().map(String::as_str))? })
            }
            // A request declares its positional arguments first, and in order.
            None => {
                let is_free = |name: &&str| found.iter().all(|(taken, _)| taken != name);
                (request.fields().map(|(name, _)| name).find(is_free)?.to_owned(), word.as_str())
            }
        };
        let value = match type_of(request.field(&name)?) {
            "array" => format!("[{}]", text.split(',').map(plain).collect::<Vec<_>>().join(", ")),
            _ => plain(text),
        };
        found.push((name, value));
    }
    Some(found)
}

/// A word needs no quotes, which JSON would have to escape.
fn plain(text: &str) -> String {
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./@".contains(c));
    if is_word { text.to_owned() } else { Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_becomes_the_call_that_does_the_same() {
        for (line, call) in [
            ("pick", "work(action=pick)"),
            ("trace item a-1", "item(action=trace, item=a-1)"),
            ("assign a-1", "change(action=assign, items=[a-1])"),
            ("outcome show b-2 --watch", "plan(action=get, plan=b-2)"),
            ("plan archive b-2 --undo", "document(action=archive, plan=b-2, undo=true)"),
            ("pick stale --release", "work(action=sweep, apply=true)"),
            ("search -- '--a \"b\"'", r#"map(action=search, query="--a \"b\"")"#),
            ("item list --status picked,running --worker=me", "item(action=list, status=[picked, running], worker=me)"),
            ("review close -h", "help(action=describe, tool=review, name=close)"),
        ] {
            assert_eq!(call_for(&command(line), Role::Write).as_deref(), Some(call));
        }
    }

    #[test]
    fn what_no_tool_does_stays_a_command() {
        for line in ["init", "land a-1", "sync --adopt", "conflicts --dismiss a-1", "pick stale --older-than-seconds 9"]
        {
            assert_eq!(call_for(&command(line), Role::Write), None, "{line}");
        }
        assert_eq!(call_for(&command("pick"), Role::Read), None);
        assert_eq!(call_for("git fetch", Role::Write), None);
    }
}
