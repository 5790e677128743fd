//! The commands that act on one change, where they do more than call an operation.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anstyle::AnsiColor;
use clap::Args;
use serde::Serialize;

use crate::cli::app::{App, print_json, unless_closed};
use crate::cli::groups::Run;
use crate::cli::screen::{BOLD, GOOD, ID, PLAIN, Render, Screen};
use crate::error::{Result, command, quoted};
use crate::ops::Operation;
use crate::ops::diff::{self, ShowDiff};
use crate::ops::outcome::{self, ShowChange, ShowLogs};
use crate::runner::{janitor, takeover};

/// Stop a change's agents, and get its worktree to carry on by hand
#[derive(Args)]
pub struct Takeover {
    /// The item
    item: String,
}

#[derive(Serialize)]
struct Lent {
    #[serde(flatten)]
    reply: outcome::ChangeReply,
    path: PathBuf,
}

impl Run for Takeover {
    fn run(self, app: &App) -> Result<()> {
        let path = takeover::take_over(app.session()?, &self.item)?;
        app.show(&Lent { reply: Operation::run(ShowChange { item: self.item }, app.session()?)?, path })
    }
}

impl Render for Lent {
    fn render(&self, screen: &mut Screen) {
        let id = &self.reply.change.number;
        screen.id(id).line(" is yours. Work on it here:");
        screen.text("  ").command(&format!("cd {}", quoted(&self.path.to_string_lossy()))).end();
        screen.line("Then hand it back, committed or not, to be checked, reviewed and landed:");
        screen.text("  ").command(&command(format!("retry {id}"))).end();
    }
}

/// Show the diff of an item's work, or of all of an outcome's
#[derive(Args)]
pub struct Diff {
    /// The item or the outcome
    item: String,
}

impl Run for Diff {
    fn run(self, app: &App) -> Result<()> {
        let diff =
            Operation::run(ShowDiff { item: self.item, file: None, max_bytes: Some(usize::MAX) }, app.session()?)?;
        if app.wants_json() || io::stdout().is_terminal() {
            return app.show(&diff);
        }
        // A pipe gets the patch unchanged, so that `git apply` can take it.
        unless_closed(writeln!(io::stdout(), "{}", diff.diff))
    }
}

impl Render for diff::Diff {
    fn render(&self, screen: &mut Screen) {
        for line in self.diff.lines() {
            let style = match line.as_bytes() {
                [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'd', ..] => BOLD,
                [b'+', ..] => GOOD,
                [b'-', ..] => AnsiColor::Red.on_default(),
                [b'@', ..] => ID,
                _ => PLAIN,
            };
            screen.styled(style, line.replace('\t', "    ")).end();
        }
    }
}

/// Show what the agents and checks of an item, or the planner of an outcome, printed on this machine
#[derive(Args)]
pub struct Logs {
    /// The item or the outcome
    item: String,
    /// Keep printing until it has ended
    #[arg(long, short)]
    follow: bool,
}

impl Run for Logs {
    fn run(self, app: &App) -> Result<()> {
        let (mut offset, mut unfinished_line) = (0, String::new());
        loop {
            let most = if app.wants_json() && !self.follow { usize::MAX } else { 1 << 20 };
            let logs = ShowLogs { item: self.item.clone(), offset: Some(offset), max_bytes: Some(most) }
                .run(app.session()?)?;
            let is_at_end = logs.next_offset == offset;
            if app.wants_json() && !self.follow {
                return print_json(&logs);
            } else if app.wants_json() && !is_at_end {
                print_json(&logs)?;
            } else if !app.wants_json() {
                unfinished_line += &logs.log;
                let end = unfinished_line.rfind('\n').map_or(0, |at| at + 1);
                app.print(|screen| screen.block("", unfinished_line.drain(..end).as_str()))?;
            }
            offset = logs.next_offset;
            if is_at_end && !(self.follow && logs.is_open) {
                break;
            } else if is_at_end {
                std::thread::sleep(Duration::from_millis(200));
            }
        }
        if offset == 0 {
            app.remark(|screen| screen.dim("Nothing has run for it on this machine.").end());
        }
        app.print(|screen| screen.block("", &unfinished_line))
    }
}

/// Remove the worktrees and branches of changes that have ended, saving whatever has not landed
#[derive(Args)]
pub struct Clean {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl Run for Clean {
    fn run(self, app: &App) -> Result<()> {
        app.show(&janitor::clean(app.session()?, self.dry_run)?)
    }
}
