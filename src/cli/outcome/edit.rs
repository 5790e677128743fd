//! `git planr outcome edit`. Text that is refused stays in a draft.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::app::{App, read_text, unless_closed};
use crate::cli::draft::{Draft, kept, save};
use crate::cli::groups::Run;
use crate::cli::screen::{Render, Screen};
use crate::error::{Result, quoted};
use crate::ops::Operation;
use crate::ops::outcome::{EditOutcome, OutcomeReply, ProposalText, ShowOutcome, ShowProposalText};

/// Reword, add, drop and reorder a plan's issues and acceptance criteria, in git's editor
#[derive(Args)]
pub struct Edit {
    /// The outcome
    plan: String,
    /// Take the new plan from this file, or from standard input for -
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Only print the plan, as the text that --file takes
    #[arg(long, conflicts_with_all = ["file", "proposal"])]
    print: bool,
    /// Refuse unless the plan is still this `proposal` of `outcome show --json` [default: the one in this clone]
    #[arg(long, requires = "file")]
    proposal: Option<String>,
}

impl Run for Edit {
    fn run(self, app: &App) -> Result<()> {
        if self.print {
            let reply = Operation::run(ShowProposalText { plan: self.plan }, app.session()?)?;
            // A file must get the very text, with its tabs.
            let is_for_a_file = !app.wants_json() && !io::stdout().is_terminal();
            return if is_for_a_file {
                unless_closed(io::stdout().write_all(reply.text.as_bytes()))
            } else {
                app.show(&reply)
            };
        }
        let Some(file) = self.file else { return app.show(&in_editor(app, &self.plan)?) };
        let session = app.session()?;
        EditOutcome::admit(session)?;
        let (text, drafts) = (read_text(&file)?.text, session.state_dirs()?.drafts());
        let request = EditOutcome { plan: self.plan.clone(), text: text.clone(), proposal: self.proposal };
        match Operation::run(request, session) {
            Ok(reply) => {
                if file.parent() == Some(&drafts) {
                    fs::remove_file(&file)?;
                }
                app.show(&reply)
            }
            // A file is still there to mend, but what came through a pipe is not.
            Err(error) if !file.is_file() && !text.trim().is_empty() => {
                let draft = drafts.join(format!("{}.md", crate::store::random_key()?));
                save(&draft, &text)?;
                Err(kept(error, &draft, hint(&self.plan, &draft)))
            }
            Err(error) => Err(error),
        }
    }
}

/// Has the person edit the plan, starting from their draft of it if they have one.
pub fn in_editor(app: &App, plan: &str) -> Result<OutcomeReply> {
    let session = app.session()?;
    EditOutcome::admit(session)?;
    let ProposalText { id, proposal, text: original } =
        Operation::run(ShowProposalText { plan: plan.into() }, session)?;
    let draft = Draft { what: "the plan", name: &[&id, &proposal], original: &original, hint: &|path| hint(&id, path) };
    let take = |text: &str| {
        Operation::run(EditOutcome { plan: id.clone(), text: text.into(), proposal: Some(proposal.clone()) }, session)
    };
    if let Some(reply) = draft.edit(app, take)? {
        return Ok(reply);
    }
    session.notice("the text is empty, so the plan is as it was");
    Operation::run(ShowOutcome { plan: id.clone() }, session)
}

fn hint(plan: &str, draft: &Path) -> Option<String> {
    Some(format!("outcome edit {} --file {}", quoted(plan), quoted(&draft.to_string_lossy())))
}

impl Render for ProposalText {
    fn render(&self, screen: &mut Screen) {
        screen.block("", &self.text);
    }
}
