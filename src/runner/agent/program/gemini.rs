//! Gemini CLI, in its headless mode.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::transcript::{string, sum};
use super::{Adapter, Launch, Probe, Transcript};
use crate::formats::settings;
use crate::runner::agent::Role;
use crate::runner::agent::turn::text;
use crate::runner::process::Exit;

const SIGNED_OUT: i32 = 41;

/// Under the name `planr`, a server in the repository's settings would take its place, whatever its role.
const SERVER: &str = "planr-turn";

/// It takes this file for instructions in any folder that it may read. A setting can add names, but not remove this one.
const CONTEXT_FILE: &str = "GEMINI.md";
const SET_ASIDE: &str = "GEMINI.md.under-review";

/// Its plan mode can write, and can be left.
const READER_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999

[[rule]]
mcpName = "planr-turn"
toolName = "*"
decision = "allow"
priority = 999
"#;

/// At the lowest priority, so that the user's own rules still hold.
const MAKER_POLICY: &str = r#"
[[rule]]
toolName = ["write_file", "replace", "run_shell_command"]
decision = "allow"
allowRedirection = true
priority = 0

[[rule]]
mcpName = "planr-turn"
toolName = "*"
decision = "allow"
priority = 0

[[rule]]
toolName = ["enter_plan_mode", "google_web_search"]
decision = "deny"
priority = 0
"#;

pub struct Gemini;

impl Adapter for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> &'static str {
        "@google/gemini-cli"
    }

    fn reports_cost(&self) -> bool {
        false
    }

    /// It has no command for this, but signs in before it notices that there is no prompt.
    fn check_sign_in(&self, probe: &Probe) -> Result<()> {
        match probe.program("--skip-trust --allowed-mcp-server-names none")?.exit {
            Exit::Status(status) if status.code() == Some(SIGNED_OUT) => {
                bail!("`gemini` is signed out; run `gemini` and sign in, or set GEMINI_API_KEY")
            }
            _ => Ok(()),
        }
    }

    fn configure(&self, launch: &mut Launch) -> Result<()> {
        let users_home = std::env::var_os("GEMINI_CLI_HOME").map(PathBuf::from).or_else(dirs::home_dir);
        let users_home = users_home.context("the home folder is unknown; set HOME")?;
        let home = home_for_turn(launch, &users_home)?;
        launch.set("GEMINI_CLI_HOME", text(&home)?);
        launch.set("GEMINI_CLI_TRUST_WORKSPACE", "true");

        let runs_commands = matches!(launch.role(), Role::Maker | Role::Verifier);
        let policy = if runs_commands { MAKER_POLICY } else { READER_POLICY };
        let policy = launch.write("policy.toml", policy)?;
        launch.add(["--output-format", "stream-json", "--allowed-mcp-server-names", SERVER, "--policy", &policy]);
        launch.resume_with("--resume");
        let users_policies = users_home.join(".gemini/policies");
        if runs_commands && users_policies.is_dir() {
            launch.add(["--policy", &text(&users_policies)?]);
        }
        if launch.role().is_judge() {
            let checkout = launch.turn.checkout;
            let has_any = set_context_aside(checkout)
                .with_context(|| format!("cannot set {CONTEXT_FILE} aside in {}", checkout.display()))?;
            if has_any {
                launch.prompt += &format!("For this review, each {CONTEXT_FILE} was renamed to {SET_ASIDE}.\n");
            }
        }
        // It takes any bare `@word` for a file to paste in, and has no switch for that.
        if launch.prompt.contains('@') {
            launch.prompt = launch.prompt.replace('@', r"\@")
                + "\nA backslash was put before each at sign above. The real text does not have it.\n";
        }
        Ok(())
    }

    fn read(&self, event: &Value, transcript: &mut Transcript) {
        transcript.is_in_conversation(&event["session_id"]);
        match string(&event["type"]) {
            "init" => transcript.note(&format!("Gemini CLI with {}", string(&event["model"]))),
            "message" if event["role"] == "assistant" => transcript.goes_on(string(&event["content"])),
            "tool_use" => transcript.uses(string(&event["tool_name"]), &event["parameters"]),
            "tool_result" if event["status"] == "error" => transcript.tool_failed(string(&event["error"]["message"])),
            "error" => transcript.tool_failed(string(&event["message"])),
            "result" => {
                transcript.end_line();
                transcript.spends(None, sum(&event["stats"], &["/total_tokens"]));
                if event["status"] != "success" && event["error"]["type"] != "FatalCancellationError" {
                    transcript.gives_up(event["error"]["message"].as_str().unwrap_or("Gemini CLI gave up"), None);
                }
            }
            _ => {}
        }
    }

    fn read_text<'a>(&self, line: &'a str, transcript: &mut Transcript) -> Option<&'a str> {
        if line.starts_with("Attempt ") {
            transcript.retries(line, None);
            return None;
        }
        // Stack traces, and advice for a terminal.
        let noise = [" ", "}", "Warning: 256-color", "Warning: True color", "Ripgrep is not available"];
        Some(line).filter(|line| !noise.iter().any(|start| line.starts_with(start)))
    }
}

/// Renames every context file under `folder`, which a reviewer's checkout can bear. Tells whether there was one.
fn set_context_aside(folder: &Path) -> io::Result<bool> {
    let mut has_any = false;
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        if entry.file_type()?.is_dir() {
            has_any |= set_context_aside(&entry.path())?;
        } else if entry.file_name().eq_ignore_ascii_case(CONTEXT_FILE) {
            fs::rename(entry.path(), folder.join(SET_ASIDE))?;
            has_any = true;
        }
    }
    Ok(has_any)
}

/// Only a settings file can name a server, so the turn gets a home with the user's sign-in and a copy of the settings.
fn home_for_turn(launch: &Launch, users_home: &Path) -> Result<PathBuf> {
    let (home, users_file) = (launch.turn.file("home"), users_home.join(".gemini/settings.json"));
    let mut content = match fs::read_to_string(&users_file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        content => content.with_context(|| format!("cannot read {}", users_file.display()))?,
    };
    let mut changes = vec![
        (["mcpServers", SERVER], json!({"command": "sh", "args": [launch.server]})),
        (["context", "includeDirectories"], json!(launch.further_folders()?)),
    ];
    if launch.role().is_judge() {
        changes.push((["context", "fileName"], json!(CONTEXT_FILE)));
    }
    for (path, value) in changes {
        content = settings::set_json(&content, &path, &value).with_context(|| users_file.display().to_string())?;
    }
    link_home(users_home, &home).with_context(|| format!("cannot prepare {}", home.display()))?;
    #[cfg(unix)]
    if launch.role() == Role::Maker {
        // It keeps its conversations in this folder of its home, and a maker's must outlive the turn.
        let kept = launch.turn.scratch.join("conversation");
        fs::create_dir_all(&kept)
            .and_then(|()| std::os::unix::fs::symlink(&kept, home.join(".gemini/tmp")))
            .with_context(|| format!("cannot prepare {}", kept.display()))?;
    }
    launch.write("home/.gemini/settings.json", content)?;
    Ok(home)
}

#[cfg(unix)]
fn link_home(users_home: &Path, home: &Path) -> Result<()> {
    use std::os::unix::fs::{DirBuilderExt, symlink};

    // The settings may hold keys.
    fs::DirBuilder::new().recursive(true).mode(0o700).create(home.join(".gemini"))?;
    // It cannot clear a lock through a link, and would wait for ever.
    let not_shared = ["settings.json", "projects.json", "projects.json.lock", "tmp", "history"];
    let names = fs::read_dir(users_home.join(".gemini")).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let shared = names.filter(|name| !not_shared.iter().any(|own| name == own));
    for path in shared.map(|name| Path::new(".gemini").join(name)).chain([".env", ".agents"].map(PathBuf::from)) {
        symlink(users_home.join(&path), home.join(&path))?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn link_home(_users_home: &Path, _home: &Path) -> Result<()> {
    bail!("the built-in support for Gemini CLI needs a Unix system, such as WSL")
}
