//! The HTTP server, and its tokens.

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::app::App;
use super::diagnostics;
use super::groups::{Run, group};
use super::outcome::interruption;
use super::screen::{BOLD, DIM, ID, PLAIN, Render, Screen, WARN, ago};
use crate::error::{Result, command};
use crate::ops::outcome::Scope;
use crate::ops::token::{Issued, ListTokens, NewToken, RevokeToken, Revoked, TokenList};
use crate::runner::{Options, Runner};
use crate::web::Server;

group! {
    Token { New(NewToken), List(ListTokens), Revoke(RevokeToken) }
}

/// Serve pages and the HTTP API on this machine
#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 for any that is free
    #[arg(long, default_value_t = 7526)]
    port: u16,
    /// Also run the work that you have assigned, as `run` does
    #[arg(long)]
    run: bool,
    /// With --run: work on at most this many changes at once
    #[arg(long, value_name = "N", requires = "run")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

#[derive(Serialize)]
struct Serving {
    url: String,
    sign_in: String,
    /// The `owner/name` of the plan routes.
    repository: String,
    runs_work: bool,
}

impl Run for Serve {
    fn run(self, app: &App) -> Result<()> {
        let (session, stop) = (app.session()?, interruption());
        // Its link signs in as a person.
        session.require_person("serve")?;
        session.require_map()?;
        // Nobody watches this terminal for a password prompt.
        session.store.set_network(Default::default());
        if self.run {
            diagnostics::log_to_file(session, "serve --run");
        }
        let warn = |text: &str| app.remark(|screen| screen.styled(WARN, "note: ").line(text));
        let (scope, jobs) = (Scope::User(session.user()), self.jobs.map(usize::from));
        let options = Options { scope, until_idle: false, jobs, with_agents: true };
        let runner = self.run.then(|| Runner::prepare(session, options, stop, &warn)).transpose()?;

        let server = Server::start(session, self.port)?;
        let (url, repository) = (server.url.clone(), server.repository().to_owned());
        app.show(&Serving { url, sign_in: server.sign_in_link(), repository, runs_work: self.run })?;
        if !self.no_open && !app.wants_json() && io::stdout().is_terminal() {
            // Without a browser, the printed link is the way in.
            let _ = open::that_detached(server.single_use_link());
        }
        if let Some(runner) = runner {
            return runner.run();
        }
        while !stop.is_raised() {
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

impl Render for Serving {
    fn render(&self, screen: &mut Screen) {
        screen.text("Sign in: ").styled(BOLD, &self.sign_in).end();
        screen.field("API", Some(format!("{}/openapi.json", self.url)));
        screen.field("Plans", Some(format!("{}/repos/{}/plans", self.url, self.repository)));
        screen.field("Runner", Some(if self.runs_work { "on" } else { "off; --run also runs assigned work" }));
        screen.dim("Ctrl-C stops it.").end();
    }
}

impl Render for Issued {
    fn render(&self, screen: &mut Screen) {
        screen.line(&self.token);
    }
}

impl Render for TokenList {
    fn render(&self, screen: &mut Screen) {
        if self.tokens.is_empty() {
            screen.dim("No tokens.").end();
            screen.next(&command("token new --role write"));
        }
        screen.table(
            "",
            self.tokens.iter().map(|it| {
                let name = it.name.clone().unwrap_or_default();
                [(ID, it.id.clone()), (PLAIN, it.role.to_string()), (PLAIN, name), (DIM, ago(it.created_at))]
            }),
        );
    }
}

impl Render for Revoked {
    fn render(&self, screen: &mut Screen) {
        for grant in &self.revoked {
            screen.text("Revoked ").id(&grant.id).end();
        }
    }
}
