//! Codex, through `codex exec`.

use std::env;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::transcript::{string, sum};
use super::{Adapter, Launch, Probe, Transcript, schema};
use crate::runner::agent::Role;
use crate::runner::agent::turn::text;

pub struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn reports_cost(&self) -> bool {
        false
    }

    fn has_own_sandbox(&self) -> bool {
        true
    }

    fn check_sign_in(&self, probe: &Probe) -> Result<()> {
        // `login status` knows nothing of a key in the environment, nor of a provider that needs no login.
        let needs_no_login = r#"[ -n "$CODEX_API_KEY" ] ||
            grep -Es '^ *model_provider *=' "${CODEX_HOME:-$HOME/.codex}/config.toml" | grep -Eqv "=.?.openai[\"']""#;
        let may_choose_provider = |option: &String| {
            ["--oss", "-p", "--profile"].iter().any(|name| option.starts_with(name))
                || option.contains("model_provider")
        };
        ensure!(
            probe.options().iter().any(may_choose_provider)
                || probe.shell(needs_no_login)?.passed()
                || probe.program("login status")?.passed(),
            "`codex` is signed out; run `codex login`, or set CODEX_API_KEY"
        );
        Ok(())
    }

    fn configure(&self, launch: &mut Launch) -> Result<()> {
        let schema = launch.write("schema.json", schema::result(launch.role()))?;
        launch.add(["exec", "--json", "--skip-git-repo-check", "--output-schema", &schema]);
        launch.add((launch.role() != Role::Maker).then_some("--ephemeral"));
        if let Some(id) = &launch.resumes {
            // It refuses options such as `--profile` after this word.
            launch.subcommand = format!(" resume {} -", shlex::try_quote(id)?);
        }
        if launch.role() == Role::Verifier {
            launch.add(["--add-dir", &text(launch.turn.checkout)?]);
        }
        let runs_commands = matches!(launch.role(), Role::Maker | Role::Verifier);
        // Unlike its own flag, a setting can be given twice, so the user's options can override each of these.
        let settings = [
            ("sandbox_mode", json!(if runs_commands { "workspace-write" } else { "read-only" })),
            ("approval_policy", json!("never")),
            ("web_search", json!("disabled")),
            ("mcp_servers.planr.command", json!("sh")),
            ("mcp_servers.planr.args", json!([launch.server])),
            ("mcp_servers.planr.env_vars", json!(variables_for_git())),
            ("mcp_servers.planr.enabled", json!(true)),
            ("mcp_servers.planr.required", json!(true)),
            ("mcp_servers.planr.startup_timeout_sec", json!(60)),
            ("mcp_servers.planr.default_tools_approval_mode", json!("approve")),
        ];
        for (name, value) in settings {
            launch.add(["-c", &format!("{name}={}", toml::Value::try_from(value)?)]);
        }
        Ok(())
    }

    fn read(&self, event: &Value, transcript: &mut Transcript) {
        transcript.is_in_conversation(&event["thread_id"]);
        let item = &event["item"];
        match (string(&event["type"]), string(&item["type"])) {
            ("thread.started", _) => transcript.note("Codex"),
            ("item.completed", "agent_message") => transcript.says(string(&item["text"])),
            ("item.started", "command_execution") => transcript.uses("shell", item),
            ("item.started", "mcp_tool_call") => {
                transcript.uses(&format!("{} {}", string(&item["server"]), string(&item["tool"])), &item["arguments"]);
            }
            ("item.completed", "file_change") => {
                item["changes"].as_array().into_iter().flatten().for_each(|change| transcript.uses("edit", change));
            }
            ("item.completed", "error") => transcript.tool_failed(string(&item["message"])),
            ("item.completed", _) if item["status"] == "failed" => {
                let state_dirs = ["/error/message", "/result/content/0/text", "/aggregated_output"];
                let why = state_dirs.iter().find_map(|place| item.pointer(place)?.as_str()?.trim().lines().next_back());
                transcript.tool_failed(why.unwrap_or("It failed"));
            }
            ("error", _) => transcript.retries(string(&event["message"]), None),
            ("turn.failed", _) => transcript.gives_up(string(&event["error"]["message"]), None),
            // Input includes cached input, and output includes reasoning.
            ("turn.completed", _) => {
                transcript.has_spent_in_all(None, sum(&event["usage"], &["/input_tokens", "/output_tokens"]), 0)
            }
            _ => {}
        }
    }

    fn read_text<'a>(&self, line: &'a str, _: &mut Transcript) -> Option<&'a str> {
        Some(line).filter(|line| !line.starts_with("Reading prompt from stdin"))
    }
}

/// Codex passes few variables on to a server, and ours needs these to find git's settings and reach the remote.
fn variables_for_git() -> Vec<String> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let is_needed = |name: &String| {
        ["GIT_", "SSH_", "XDG_", "PLANR_"].iter().any(|prefix| name.starts_with(prefix))
            || name.to_lowercase().ends_with("_proxy")
    };
    names.filter(is_needed).collect()
}
