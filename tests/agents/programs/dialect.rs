//! Each program's names for its tools, and its settings for the stand-in.

use std::path::Path;

use serde_json::{Value, json};

use super::model::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

use Program::{Claude, Codex, Gemini, OpenCode};

impl Program {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn reports_cost(self) -> bool {
        matches!(self, Claude | OpenCode)
    }

    pub fn read(self, path: &Path) -> Reply {
        match self {
            Claude => call("Read", json!({"file_path": path})),
            Codex => self.shell(&format!("cat {}", quote(path))),
            Gemini => call("read_file", json!({"file_path": path})),
            OpenCode => call("read", json!({"filePath": path})),
        }
    }

    pub fn write(self, path: &Path, line: &str) -> Reply {
        let content = format!("{line}\n");
        match self {
            Claude => call("Write", json!({"file_path": path, "content": content})),
            Codex => self.shell(&format!("echo {line} >{}", quote(path))),
            Gemini => call("write_file", json!({"file_path": path, "content": content})),
            OpenCode => call("write", json!({"filePath": path, "content": content})),
        }
    }

    pub fn shell(self, line: &str) -> Reply {
        match self {
            Claude => call("Bash", json!({"command": line})),
            Codex => call("exec_command", json!({"cmd": line, "login": false, "yield_time_ms": 30_000})),
            Gemini => call("run_shell_command", json!({"command": line})),
            OpenCode => call("bash", json!({"command": line, "description": "Run it"})),
        }
    }

    /// Calls a tool of the MCP server.
    pub fn planr(self, tool: &str, input: Value) -> Reply {
        let prefix = match self {
            Claude => "mcp__planr__",
            Codex => "mcp__planr/",
            Gemini => "mcp_planr-turn_",
            OpenCode => "planr_",
        };
        call(&format!("{prefix}{tool}"), input)
    }

    pub fn result(self, result: Value) -> Reply {
        match self {
            Claude => call("StructuredOutput", result),
            Codex => Reply::Text(result.to_string()),
            Gemini | OpenCode => Reply::Text(format!("That is all.\n\n```json\n{result:#}\n```")),
        }
    }

    /// A limit that the program does not wait out by itself.
    pub fn rate_limit(self) -> Reply {
        let delay = json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "900s"});
        let error = match self {
            Claude | OpenCode => json!({"type": "rate_limit_error", "message": "Slow down"}),
            Codex => json!({"type": "usage_limit_reached", "message": "Slow down"}),
            Gemini => json!({"code": 429, "message": "You exceeded your current quota.", "details": [delay]}),
        };
        Reply::Refusal(429, if self == Claude { 900 } else { 0 }, json!({"type": "error", "error": error}))
    }
}

pub fn quote(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

fn call(name: &str, input: Value) -> Reply {
    Reply::Call(name.to_owned(), input)
}

/// A user's environment: signed in to the stand-in at `url`, with updates and telemetry off.
pub fn variables(url: &str) -> Vec<(&'static str, String)> {
    let addresses =
        ["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "npm_config_registry"];
    let keys = ["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"];
    let switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "GIT_CONFIG_NOSYSTEM",
    ];
    let groups = [(&addresses[..], url), (&keys, "stand-in"), (&switches, "1"), (&["NO_PROXY"], "127.0.0.1")];
    groups.iter().flat_map(|(names, value)| names.iter().map(|name| (*name, (*value).to_owned()))).collect()
}

/// The files of that user's home.
pub fn home_files(url: &str) -> [(&'static str, String); 4] {
    let codex = format!(
        r#"model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.stand-in = {{ name = "Stand-in", base_url = "{url}/v1", env_key = "CODEX_API_KEY" }}
"#
    );
    let gemini = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
    });
    let opencode = json!({
        "enabled_providers": ["anthropic"],
        "model": "anthropic/claude-sonnet-4-6",
        "provider": {"anthropic": {"options": {"baseURL": format!("{url}/v1")}}},
    });
    [
        (".codex/config.toml", codex),
        (".gemini/settings.json", format!("// Settings may have comments.\n{gemini:#}")),
        (".config/opencode/opencode.json", opencode.to_string()),
        (".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n".into()),
    ]
}
