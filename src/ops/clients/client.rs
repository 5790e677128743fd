//! Where each client looks for a repository's MCP servers, and in what form.

use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use crate::formats::settings;
use crate::ops::Setting;

const SERVER: &str = "planr";

crate::model::words! {
    Client { Claude = "claude", Codex = "codex", Cursor = "cursor", Gemini = "gemini", OpenCode = "opencode" }
}

/// One client, or all of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Clients(Option<Client>);

impl From<Client> for Clients {
    fn from(client: Client) -> Self {
        Self(Some(client))
    }
}

impl Clients {
    pub fn each(self) -> impl Iterator<Item = Client> {
        Client::ALL.iter().copied().filter(move |client| self.0.is_none_or(|only| only == *client))
    }

    pub fn word(self) -> &'static str {
        self.0.map_or("all", Client::word)
    }

    pub fn parser() -> impl TypedValueParser<Value = Self> {
        let words = Client::ALL.iter().map(|client| client.word()).chain(["all"]);
        PossibleValuesParser::new(words).map(|word| Self(Client::from_str(&word).ok()))
    }
}

impl Client {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        }
    }

    /// Its settings file, relative to the top of `checkout`.
    pub fn file(self, checkout: Option<&Path>) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Cursor => ".cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::OpenCode if checkout.is_some_and(|top| top.join("opencode.jsonc").exists()) => "opencode.jsonc",
            Self::OpenCode => "opencode.json",
        }
    }

    /// What its user still has to do before it starts a repository's server.
    pub fn last_step(self) -> &'static str {
        match self {
            Self::Claude => "start `claude` here and accept the server",
            Self::Codex => "start `codex` here and trust the project",
            Self::Cursor => "turn the server on in Cursor's MCP settings",
            Self::Gemini => "start `gemini` here and trust the folder",
            Self::OpenCode => "start `opencode` here",
        }
    }

    /// The entry that starts the server. Without `--db` it names no path of this machine, so that a team can commit it.
    pub(super) fn entry(self, setting: &Setting) -> Value {
        let mut words = vec!["git".to_owned()];
        if self == Self::Cursor {
            // It does not promise to start a server in the project's folder.
            words.extend(["-C", "${workspaceFolder}"].map(String::from));
        }
        words.extend(["planr", "mcp"].map(String::from));
        words.extend(setting.db.iter().map(|db| format!("--db={}", setting.dir.join(db).display())));
        match self {
            Self::OpenCode => json!({"type": "local", "command": words}),
            // It passes on only the variables that are named, and a pick pushes to the remote.
            Self::Codex => {
                let passed = ["PLANR_WORKER_ID", "PLANR_ROLE", "PLANR_ITEM", "SSH_AUTH_SOCK"];
                json!({"command": "git", "args": words[1..], "env_vars": passed})
            }
            _ => json!({"command": "git", "args": words[1..]}),
        }
    }

    /// The server's entry in the text of its settings file.
    pub fn entry_in(self, text: &str) -> Result<Option<Value>> {
        let settings = if self == Self::Codex { toml::from_str(text)? } else { settings::parse_json(text)? };
        Ok(settings[self.section()].get(SERVER).cloned())
    }

    pub(super) fn with_entry(self, text: &str, entry: &Value) -> Result<String> {
        let set = if self == Self::Codex { settings::set_toml } else { settings::set_json };
        set(text, &[self.section(), SERVER], entry)
    }

    fn section(self) -> &'static str {
        match self {
            Self::Claude | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::OpenCode => "mcp",
        }
    }
}
