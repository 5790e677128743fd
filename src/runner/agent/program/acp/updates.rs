//! Reading what an agent tells of its turn. It is read as plain JSON, since tokens are not in the stable protocol yet.

use std::collections::HashSet;

use serde_json::Value;

use super::super::transcript::{Transcript, string};

#[derive(Default)]
pub struct Updates {
    /// The calls of tools that are in the log.
    logged: HashSet<String>,
    cost_usd: f64,
    tokens: u64,
}

impl Updates {
    pub fn read(&mut self, message: &Value, transcript: &mut Transcript) {
        let (update, result) = (&message["params"]["update"], &message["result"]);
        if let Some(name) = result["agentInfo"]["title"].as_str().or(result["agentInfo"]["name"].as_str()) {
            transcript.note(&format!("{name} {}", string(&result["agentInfo"]["version"])));
        }
        // Some count each reply of the model, and some the whole turn.
        let each = update["_meta"]["usage"]["totalTokens"].as_u64();
        let tokens = each.or(result["usage"]["totalTokens"].as_u64().map(|all| all.saturating_sub(self.tokens)));
        self.tokens = self.tokens.saturating_add(tokens.unwrap_or(0));
        transcript.spends(None, tokens.unwrap_or(0));

        if message["method"] == "session/request_permission" {
            self.read_call(&message["params"]["toolCall"], transcript);
        }
        match string(&update["sessionUpdate"]) {
            "agent_message_chunk" => match string(&update["content"]["text"]) {
                "" => {}
                // Copilot CLI tells of a refused request in this way, and then ends its turn as usual.
                text if text.starts_with("Error: ") => transcript.gives_up(text, None),
                text if text.starts_with("Info: ") => transcript.note(text),
                text => transcript.goes_on(text),
            },
            "tool_call" | "tool_call_update" => self.read_call(update, transcript),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                let total = update["cost"]["amount"].as_f64().unwrap_or(0.0).max(self.cost_usd);
                transcript.spends(Some(total - std::mem::replace(&mut self.cost_usd, total)), 0);
            }
            _ => {}
        }
    }

    /// A call may be announced before its input is known.
    fn read_call(&mut self, call: &Value, transcript: &mut Transcript) {
        let has_input = call["rawInput"].as_object().is_some_and(|input| !input.is_empty());
        let is_under_way = call["status"].as_str().is_some_and(|status| status != "pending");
        if (has_input || is_under_way) && self.logged.insert(string(&call["toolCallId"]).to_owned()) {
            match call["kind"].as_str().filter(|kind| *kind != "other" && has_input) {
                Some(kind) => transcript.uses(kind, &call["rawInput"]),
                None => transcript.uses(call["title"].as_str().unwrap_or("a tool"), &Value::Null),
            }
        }
        if call["status"] == "failed" {
            let why = call["content"][0]["content"]["text"].as_str().or(call["rawOutput"]["message"].as_str());
            transcript.tool_failed(why.unwrap_or("It failed"));
        }
    }
}
