//! Offering a project's own commands as its first rules, in `init` and in `go`.

use super::question;
use crate::cli::app::App;
use crate::cli::screen::{GOOD, Render, Screen, WARN};
use crate::error::{Result, command};
use crate::formats::toolchains::FoundCommands;
use crate::model::outcome::RULES_FILE;
use crate::ops::first_rules::FirstRules;
use crate::workspace::PendingRules;

/// Writes the rules if the user agrees, and commits nothing. Without a terminal, only `yes` is agreement.
pub fn offer_in_init(app: &App, yes: bool) -> Result<FirstRules> {
    let session = app.session()?;
    let rules = FirstRules::read(session, true)?;
    let Some(found) = &rules.found else { return Ok(rules) };
    tell(app, |screen| found.render(screen))?;
    let ask = || question::yes_or_no(app, &format!("Write these to {RULES_FILE}?"), true);
    if yes || question::can_ask(app) && ask()? == Some(true) { rules.write(session) } else { Ok(rules) }
}

/// Puts first rules in force where one commit does that. Tells whether to go on; `yes` answers every question.
pub fn offer_in_go(app: &App, yes: bool) -> Result<bool> {
    let session = app.session()?;
    let agrees = |text: &str, usual| if yes { Ok(Some(true)) } else { question::yes_or_no(app, text, usual) };
    let mut rules = FirstRules::read(session, false)?;
    if let Some(found) = &rules.found {
        tell(app, |screen| found.render(screen))?;
        match agrees(&format!("Write these to {RULES_FILE}?"), true)? {
            Some(true) => rules = rules.write(session)?,
            answer => return Ok(answer.is_some()),
        }
        report(app, format!("Wrote {RULES_FILE}."))?;
    }
    // The runner itself names any other difference from the rules in force.
    let Some(pending) = rules.pending.as_ref().filter(|_| rules.has_none_in_force) else { return Ok(true) };
    // A file of the user's own may be a draft, so only they decide to commit it.
    if pending.lacks_only_a_commit && (rules.written || !yes) {
        match agrees(&format!("Rules apply once they are committed. Commit {RULES_FILE}, and nothing else?"), true)? {
            Some(true) => match FirstRules::commit(session) {
                Ok(()) => return report(app, format!("Committed {RULES_FILE}.")).map(|()| true),
                Err(error) => report(app, format!("{error}."))?,
            },
            Some(false) => {}
            None => return Ok(false),
        }
    }
    match app.wants_json() {
        true => session.notice(pending.to_string()),
        false => app.print(|screen| pending.render(screen))?,
    }
    Ok(agrees("Go on, though nothing is tested until then?", false)? == Some(true))
}

fn tell(app: &App, draw: impl FnOnce(&mut Screen)) -> Result<()> {
    if app.wants_json() { Ok(()) } else { app.print(draw) }
}

fn report(app: &App, text: String) -> Result<()> {
    if app.wants_json() {
        app.session()?.notice(text.clone());
    }
    tell(app, |screen| screen.line(text))
}

impl Render for FoundCommands {
    fn render(&self, screen: &mut Screen) {
        screen.line("These commands would test each change of an agent before it lands:");
        self.setup.iter().for_each(|setup| screen.text("  setup  ").command(setup).end());
        for check in &self.checks {
            screen.text("  check  ").command(&check.run).dim(format_args!("  from {}", check.found_in)).end();
        }
    }
}

impl Render for PendingRules {
    fn render(&self, screen: &mut Screen) {
        screen.styled(WARN, &self.why).end();
        self.command.iter().for_each(|command| screen.text("  ").command(command).end());
    }
}

/// What came of the offer. The commands were shown with it.
impl Render for FirstRules {
    fn render(&self, screen: &mut Screen) {
        if self.written {
            screen.styled(GOOD, "Wrote ").line(format_args!("{RULES_FILE}."));
        } else if self.found.is_some() {
            screen.text(format_args!("To write them to {RULES_FILE}: ")).command(&command("init --yes")).end();
        }
        self.pending.iter().for_each(|pending| pending.render(screen));
        if self.found.is_some() || self.pending.is_some() {
            screen.end();
        }
    }
}
