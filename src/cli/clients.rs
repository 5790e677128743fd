//! The commands for coding agents that people run themselves.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::app::App;
use super::groups::Run;
use super::screen::{BOLD, DIM, PLAIN, Render, Screen};
use crate::error::{Code, Result, command};
use crate::model::Status;
use crate::ops::clients::{Change, Clients, Install, Installed, Prime, Primer, Prompt, ShowPrompt};
use crate::ops::first_rules::FirstRules;
use crate::ops::view::Brief;
use crate::ops::{Operation, Role, project};

/// Serve the map to an agent, over MCP on standard input and output
#[derive(Args)]
pub struct Mcp {
    /// What the agent may do
    #[arg(long, default_value = "write")]
    #[arg(value_parser = PossibleValuesParser::new(["read", "write"]).try_map(|role| role.parse::<Role>()))]
    role: Role,
}

impl Run for Mcp {
    fn run(self, app: &App) -> Result<()> {
        crate::mcp::serve(app.setting()?, self.role)
    }
}

impl Run for ShowPrompt {
    fn run(self, app: &App) -> Result<()> {
        app.show(&self.write(&app.setting()?)?)
    }
}

/// A hook of the user's runs this in every folder, so where there is no map it has nothing to say.
pub fn prime(app: &App, request: Prime) -> Result<()> {
    match app.answer(request) {
        Err(error) if error.code == Code::NotFound && !app.wants_json() => Ok(()),
        answered => answered,
    }
}

/// Start a map in this repository, or join the one on its remote
#[derive(Args)]
#[group(skip)]
pub struct Init {
    #[command(flatten)]
    project: project::Init,
    /// Also give this coding agent the map's MCP server
    #[arg(long, value_parser = Clients::parser())]
    client: Option<Clients>,
    /// Write the project's test and setup commands to .planr/config.toml without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize)]
struct Started {
    #[serde(flatten)]
    project: project::Initialized,
    #[serde(flatten)]
    installed: Option<Installed>,
    rules: FirstRules,
}

impl Run for Init {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        // This comes first since it can be refused, and then nothing has changed.
        let installed =
            self.client.map(|client| Operation::run(Install { client, force: false }, session)).transpose()?;
        let project = Operation::run(self.project, session)?;
        app.show(&Started { project, installed, rules: super::outcome::offer_in_init(app, self.yes)? })
    }
}

impl Render for Started {
    fn render(&self, screen: &mut Screen) {
        self.rules.render(screen);
        self.installed.iter().for_each(|installed| installed.render(screen));
        self.project.render(screen);
    }
}

impl Render for Installed {
    fn render(&self, screen: &mut Screen) {
        let rows = self.clients.iter().map(|it| {
            let (done, next) = match it.change {
                Change::Added => ("added the server to", it.client.last_step()),
                Change::Replaced => ("replaced the server in", it.client.last_step()),
                Change::Unchanged => ("already set up in", ""),
                Change::Kept => ("kept the server in", ""),
            };
            let next = if next.is_empty() { String::new() } else { format!("Next, {next}.") };
            [(BOLD, it.client.title().to_owned()), (PLAIN, format!("{done} {}", it.file)), (DIM, next)]
        });
        screen.table("", rows);
    }
}

impl Render for Prompt {
    fn render(&self, screen: &mut Screen) {
        screen.block("", &self.prompt);
    }
}

impl Render for Primer {
    fn render(&self, screen: &mut Screen) {
        screen.block("", &self.prompt);
        screen.heading("# Where you stand");
        screen.end();
        let (counts, ready) = (&self.remaining, self.remaining.of(Status::Ready));
        screen.line(format!(
            "You are {}. Items: {} in all, {} settled, {ready} ready.",
            self.worker_id, counts.total, counts.settled
        ));
        let mut list = |heading, items: &[Brief]| {
            if !items.is_empty() {
                screen.heading(heading);
                items.iter().for_each(|item| screen.text("- ").id(&item.id).line(format!(": {}", item.title)));
            }
        };
        list("You hold:", &self.held);
        list("Ready first:", &self.ready);
        screen.end();
        screen.next(&command(self.held.first().map_or("pick".to_owned(), |item| format!("trace item {}", item.id))));
    }
}
