//! Instructions to paste into an agent's own, for each way to reach the map.

use super::Clients;
use crate::ops::Setting;
use crate::ops::prelude::*;

/// The MCP server gives this to every client, too.
pub const MCP_GUIDE: &str = include_str!("guides/mcp.md");

/// Print instructions for an agent, and change no settings
#[derive(Debug, Args)]
pub struct ShowPrompt {
    /// How the agent reaches the map
    pub mode: Interface,
    /// The agent's program
    #[arg(long, value_parser = Clients::parser(), default_value = "all")]
    pub client: Clients,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Interface {
    Cli,
    Mcp,
    Http,
}

#[derive(Debug, Serialize)]
pub struct Prompt {
    pub mode: Interface,
    pub client: &'static str,
    pub prompt: String,
    pub global_config_edited: bool,
}

impl ShowPrompt {
    /// Needs neither a map nor a repository.
    pub fn write(self, setting: &Setting) -> Result<Prompt> {
        let prompt = match self.mode {
            Interface::Cli => cli_guide(),
            Interface::Http => as_invoked(include_str!("guides/http.md")),
            Interface::Mcp => self.mcp_set_up(setting)? + "# Working with the map\n\n" + MCP_GUIDE,
        };
        Ok(Prompt { mode: self.mode, client: self.client.word(), prompt, global_config_edited: false })
    }

    fn mcp_set_up(&self, setting: &Setting) -> Result<String> {
        let install = command(format!("install {}", self.client.word()));
        let mut text = format!("# Setting up the MCP server\n\n`{install}` does this for you.\n\n");
        for client in self.client.each() {
            let (title, file) = (client.title(), client.file(Some(&setting.dir)));
            let settings = client.with_entry("", &client.entry(setting))?;
            let language = if file.ends_with("toml") { "toml" } else { "json" };
            text += &format!("For {title}, add this to `{file}`, then {}.\n\n", client.last_step());
            text += &format!("```{language}\n{}\n```\n\n", settings.trim());
        }
        Ok(text)
    }
}

pub(super) fn cli_guide() -> String {
    as_invoked(include_str!("guides/cli.md"))
}

fn as_invoked(guide: &str) -> String {
    guide.replace("git planr ", &command(""))
}
