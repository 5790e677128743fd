//! Claude Code, through `claude --print`.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use time::OffsetDateTime;

use super::transcript::{string, sum};
use super::{Adapter, Launch, Probe, Transcript, schema};
use crate::runner::agent::Role;

pub struct Claude;

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn check_sign_in(&self, probe: &Probe) -> Result<()> {
        // A settings file among the options may bring credentials that `auth status` does not see.
        let has_own_settings = probe.options().iter().any(|option| option.starts_with("--settings"));
        ensure!(
            has_own_settings || probe.program("auth status")?.passed(),
            "`claude` is signed out; run `claude auth login`, or set ANTHROPIC_API_KEY"
        );
        Ok(())
    }

    fn configure(&self, launch: &mut Launch) -> Result<()> {
        let (tools, allowed) = match launch.role() {
            Role::Maker => ("Read,Glob,Grep,Edit,Write,NotebookEdit,Bash", "mcp__planr,Edit(./**),Bash"),
            Role::Verifier => ("Read,Glob,Grep,Bash", "mcp__planr,Bash"),
            Role::Planner | Role::Reviewer => ("Read,Glob,Grep", "mcp__planr"),
        };
        let servers = json!({"mcpServers": {"planr": {"command": "sh", "args": [launch.server]}}});
        launch.add(["--print", "--output-format", "stream-json", "--verbose"]);
        launch.add((launch.role() != Role::Maker).then_some("--no-session-persistence"));
        launch.resume_with("--resume");
        launch.add(["--permission-mode", "dontAsk", "--tools", tools, "--allowedTools", allowed]);
        launch.add(["--mcp-config", &servers.to_string(), "--strict-mcp-config"]);
        for folder in launch.further_folders()? {
            launch.add(["--add-dir", &folder]);
        }
        if launch.role().is_judge() {
            // An added folder would still bring its skills and plugins.
            launch.add(["--setting-sources", "user", "--disable-slash-commands"]);
            // After a `cd` into the checkout, it would take that for its own folder.
            launch.set("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", "1");
        }
        if let Some(limit) = launch.turn.max_cost_usd {
            launch.add(["--max-budget-usd", &limit.max(0.0001).to_string()]);
        }
        launch.add(["--json-schema", &schema::result(launch.role()).to_string()]);
        // Otherwise `@path` in a task or a diff sends that file to the model, wherever it is.
        launch.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        Ok(())
    }

    fn read(&self, event: &Value, transcript: &mut Transcript) {
        transcript.is_in_conversation(&event["session_id"]);
        let blocks = event["message"]["content"].as_array().into_iter().flatten();
        match (string(&event["type"]), string(&event["subtype"])) {
            ("system", "init") => transcript.note(&format!("Claude Code with {}", string(&event["model"]))),
            ("system", "api_retry") => {
                let why = format!("Trying again after {}", string(&event["error"]));
                transcript.retries(&why, event["error_status"].as_u64());
            }
            ("rate_limit_event", _) if event["rate_limit_info"]["status"] == "rejected" => {
                let now = OffsetDateTime::now_utc().unix_timestamp() as f64;
                transcript.retries("The plan's usage limit is reached", Some(429));
                transcript.must_wait(event["rate_limit_info"]["resetsAt"].as_f64().map(|reset| reset - now));
            }
            // An error of the API comes as a message too, and again in the result.
            ("assistant", _) if event["error"].is_null() => blocks.for_each(|block| read_block(block, transcript)),
            ("user", _) => {
                for block in blocks.filter(|block| block["is_error"] == true) {
                    let content = &block["content"];
                    transcript.tool_failed(content.as_str().unwrap_or_else(|| string(&content[0]["text"])));
                }
            }
            ("result", subtype) => read_result(event, subtype, transcript),
            _ => {}
        }
    }
}

fn read_block(block: &Value, transcript: &mut Transcript) {
    match (string(&block["type"]), string(&block["name"])) {
        ("text", _) => transcript.says(string(&block["text"])),
        ("tool_use", tool) if tool != "StructuredOutput" => transcript.uses(tool, &block["input"]),
        _ => {}
    }
}

fn read_result(event: &Value, subtype: &str, transcript: &mut Transcript) {
    let counts = ["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens", "/output_tokens"];
    let totals = ["/inputTokens", "/cacheCreationInputTokens", "/cacheReadInputTokens", "/outputTokens"];
    let models = event["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let tokens = models.map(|model| sum(model, &totals)).fold(0, u64::saturating_add);
    transcript.has_spent_in_all(event["total_cost_usd"].as_f64(), tokens, sum(&event["usage"], &counts));
    if event["is_error"] == true || subtype != "success" {
        let why = event["result"].as_str().or(event["errors"][0].as_str()).unwrap_or(subtype);
        transcript.gives_up(why, event["api_error_status"].as_u64());
    } else if event["structured_output"].is_object() {
        transcript.says(&event["structured_output"].to_string());
    }
}
