//! How a program is started for one turn.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::runner::agent::turn::{shell_word, text};
use crate::runner::agent::{Role, Turn};
use crate::runner::process::{SOCKET_PATH, SOCKET_VARIABLE};

pub struct Launch<'a> {
    pub turn: &'a Turn<'a>,
    pub prompt: String,
    /// Where the program starts. Each one loads the hooks, plugins and servers of that folder, so a judge starts in
    /// an empty one and reads the checkout from outside.
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    /// The script that `sh` runs as the MCP server.
    pub server: String,
    /// The id of the conversation to continue.
    pub resumes: Option<String>,
    /// Shell text that follows the user's options.
    pub subcommand: String,
}

impl<'a> Launch<'a> {
    pub fn new(turn: &'a Turn<'a>, mut prompt: String) -> Result<Self> {
        let mut folder = turn.checkout.to_owned();
        if turn.task.role.is_judge() {
            folder = turn.file("desk");
            fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            prompt += "\nYou start outside the checkout, so give its full path to every tool.\n";
        }
        let server = text(&turn.write("mcp.sh", server_script(turn)?)?)?;
        let (arguments, variables, resumes, subcommand) = Default::default();
        Ok(Self { turn, prompt, folder, arguments, variables, resumes, subcommand, server })
    }

    pub fn role(&self) -> Role {
        self.turn.task.role
    }

    pub fn add<'w>(&mut self, arguments: impl IntoIterator<Item = &'w str>) {
        self.arguments.extend(arguments.into_iter().map(str::to_owned));
    }

    /// Names the conversation to continue after `option`, if there is one.
    pub fn resume_with(&mut self, option: &str) {
        self.arguments.extend(self.resumes.iter().flat_map(|id| [option.to_owned(), id.clone()]));
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<String>) {
        self.variables.push((name, value.into()));
    }

    /// Writes one of the turn's own files, and returns its path.
    pub fn write(&self, name: &str, content: impl ToString) -> Result<String> {
        text(&self.turn.write(name, content.to_string())?)
    }

    /// The folders that the agent must read besides the one that it starts in.
    pub fn further_folders(&self) -> Result<Vec<String>> {
        match self.role() {
            Role::Reviewer | Role::Verifier => Ok(vec![text(self.turn.checkout)?, text(&self.turn.change_folder())?]),
            Role::Planner | Role::Maker => Ok(Vec::new()),
        }
    }
}

/// Sets the folder and the ids itself, since the programs differ in which of them they pass on to a server.
fn server_script(turn: &Turn) -> Result<String> {
    let mut script = String::new();
    for (name, value) in turn.variables() {
        script += &format!("export {name}={}\n", shell_word(value.as_ref())?);
    }
    if turn.confinement.is_built_in() {
        script += &format!("export {SOCKET_VARIABLE}={SOCKET_PATH}\n");
    }
    let role = if turn.task.role == Role::Maker { "write" } else { "read" };
    Ok(script + &format!("cd {} && exec {} mcp --role {role}\n", shell_word(turn.checkout)?, turn.planr_command()?))
}
