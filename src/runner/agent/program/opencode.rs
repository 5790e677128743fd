//! OpenCode, through `opencode run`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::transcript::{string, sum};
use super::{Adapter, Launch, Probe, Transcript};
use crate::formats::settings;
use crate::runner::agent::Role;

const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

pub struct OpenCode;

impl Adapter for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn package(&self) -> &'static str {
        "opencode-ai"
    }

    fn reports_cost(&self) -> bool {
        true
    }

    /// It lists the models of the providers that it is signed in to.
    fn check_sign_in(&self, probe: &Probe) -> Result<()> {
        let options = probe.options();
        let words: Vec<_> = options.iter().flat_map(|option| option.splitn(2, '=')).collect();
        let model = words.windows(2).rfind(|pair| ["-m", "--model"].contains(&pair[0])).map(|pair| pair[1]);
        let provider = model.and_then(|model| model.split_once('/')).map_or("", |(provider, _)| provider);
        let models = probe.program(&format!("models {provider}"))?;
        let of_provider = if provider.is_empty() { String::new() } else { format!(" of {provider}") };
        ensure!(
            models.passed() && models.tail.contains('/'),
            "`opencode` is signed out{of_provider}; run `opencode auth login`"
        );
        Ok(())
    }

    fn configure(&self, launch: &mut Launch) -> Result<()> {
        // The last rule that matches decides.
        let mut permission =
            json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "planr_*": "allow"});
        if launch.role() == Role::Maker {
            for tool in ["edit", "bash", "todowrite"] {
                permission[tool] = json!("allow");
            }
        }
        if launch.role() == Role::Verifier {
            permission["bash"] = json!("allow");
        }
        for folder in launch.further_folders()? {
            permission["external_directory"][format!("{folder}/*")] = json!("allow");
        }
        let server = json!({"type": "local", "command": ["sh", launch.server], "enabled": true, "timeout": 60_000});
        let mut changes = vec![
            (vec!["mcp", "planr"], server),
            (vec!["agent", "planr"], json!({"mode": "primary", "permission": permission})),
            (vec!["share"], json!("disabled")),
            (vec!["snapshot"], json!(false)),
        ];
        if launch.role().is_judge() {
            // Reading a file starts its language server, which may be the checkout's own or run its code.
            changes.push((vec!["lsp"], json!(false)));
            launch.set("OPENCODE_DISABLE_PROJECT_CONFIG", "true");
        }
        let mut content = std::env::var(SETTINGS).unwrap_or_default();
        for (path, value) in changes {
            content = settings::set_json(&content, &path, &value).context(SETTINGS)?;
        }
        launch.set(SETTINGS, content);

        // A title saves the call that would make one up. Only the log tells of a request that is being retried.
        let title = format!("planr {}", launch.role().as_str());
        launch.add(["run", "--format", "json", "--agent", "planr", "--title", &title]);
        launch.resume_with("--session");
        launch.set("OPENCODE_PRINT_LOGS", "1");
        launch.set("OPENCODE_LOG_LEVEL", "ERROR");
        Ok(())
    }

    fn read(&self, event: &Value, transcript: &mut Transcript) {
        transcript.is_in_conversation(&event["sessionID"]);
        let part = &event["part"];
        match string(&event["type"]) {
            "text" => transcript.says(string(&part["text"])),
            "tool_use" => {
                transcript.uses(string(&part["tool"]), &part["state"]["input"]);
                if let Some(why) = part["state"]["error"].as_str() {
                    transcript.tool_failed(why);
                }
            }
            "step_finish" => {
                let counts = ["/input", "/output", "/reasoning", "/cache/read", "/cache/write"];
                transcript.spends(part["cost"].as_f64(), sum(&part["tokens"], &counts));
            }
            "error" => {
                let (name, error) = (string(&event["error"]["name"]), &event["error"]["data"]);
                transcript.gives_up(error["message"].as_str().unwrap_or(name), error["statusCode"].as_u64());
                transcript.must_wait(string(&error["responseHeaders"]["retry-after"]).parse().ok());
            }
            _ => {}
        }
    }

    fn read_text<'a>(&self, line: &'a str, transcript: &mut Transcript) -> Option<&'a str> {
        if line.contains(r#"message="stream error""#)
            && let Some((_, why)) = line.split_once("error.error=")
        {
            transcript.retries(why.trim_matches('"'), None);
        }
        Some(line).filter(|line| !line.starts_with("timestamp="))
    }
}
