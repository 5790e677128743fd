//! The commands for living in a repository: why, redact, doctor and uninstall.

use std::path::Path;

use clap::Args;

use super::app::{App, read_text};
use super::screen::*;
use crate::error::{Result, command};
use crate::ops::Operation;
use crate::ops::doctor::{Diagnosis, Doctor, Health};
use crate::ops::input::{Intent, Mode};
use crate::ops::redact::{Redact, Redacted};
use crate::ops::uninstall::Uninstalled;
use crate::ops::view::clip;
use crate::ops::why::{CommitView, Reasons};

/// So many records or commits are listed; `--json` has them all.
const LISTED: usize = 20;

/// Take a secret out of the map and its history, here, on the remote and in every clone that syncs
#[derive(Args)]
pub struct RedactText {
    /// The text, each line of which is looked for; - reads it from standard input, past the shell's history
    text: String,
    #[command(flatten)]
    intent: Intent,
}

impl RedactText {
    pub fn run(self, app: &App) -> Result<()> {
        let text = if self.text == "-" { read_text(Path::new("-"))?.text } else { self.text };
        let reply = Redact { text, intent: self.intent }.run(app.session()?)?;
        app.set_exit_status((reply.mode == Mode::Apply && reply.pending).into());
        app.show(&reply)
    }
}

pub fn doctor(app: &App, request: Doctor) -> Result<()> {
    let diagnosis = request.run(app.session()?)?;
    app.set_exit_status((!diagnosis.ok).into());
    app.show(&diagnosis)
}

impl Render for Redacted {
    fn render(&self, screen: &mut Screen) {
        let records = counted(self.records.len(), "record");
        screen.line(match self.mode {
            Mode::Preview => format!("The text is in {records}:"),
            Mode::Apply => format!("Redacted {records}."),
        });
        let rows = self.records.iter().take(LISTED).map(|it| match (&it.kind, it.area, it.key) {
            (Some(kind), Some(area), Some(key)) => {
                [(PLAIN, kind.clone()), (DIM, area.to_string()), (ID, key.to_string())]
            }
            _ => [(PLAIN, "file".to_owned()), (DIM, String::new()), (ID, it.path.clone())],
        });
        screen.table("  ", rows);
        if self.records.len() > LISTED {
            screen.dim(format_args!("  and {} more", self.records.len() - LISTED)).end();
        }
        if !self.remote_refs.is_empty() {
            let ending = if self.mode == Mode::Preview { "are to be" } else { "were" };
            screen.line(format!("These refs, which a mirror push left on the remote, {ending} deleted there:"));
            screen.table("  ", self.remote_refs.iter().map(|name| [(ID, name.clone())]));
        }
        if self.mode == Mode::Preview {
            return screen
                .line("Nothing has changed. With --confirm, it is replaced and the map's history is dropped.");
        }
        match &self.remote {
            Some(remote) if self.pending => {
                screen.styled(BAD, format_args!("It may still be on {remote}.")).end();
                screen.next(&command("sync"));
            }
            Some(remote) => {
                screen.line(format!("It is gone from the map on {remote}; other clones drop it when they sync."))
            }
            None => {}
        }
        if self.remote.is_some() {
            screen.styled(WARN, "Change the secret all the same.");
            screen.line(" A host may keep old objects and serve them by id, and so may forks and backups.");
        }
        screen.text("This clone keeps them, unreachable, until ").command("git gc --prune=now").line(".");
    }
}

impl Render for Diagnosis {
    fn render(&self, screen: &mut Screen) {
        let rows = self.checks.iter().flat_map(|check| {
            let style = match check.status {
                Health::Good | Health::Fixed => GOOD,
                Health::Warning => WARN,
                Health::Problem => BAD,
            };
            let found =
                [(style, check.status.to_string()), (BOLD, check.name.to_owned()), (PLAIN, check.message.clone())];
            let hint =
                check.hint.as_ref().map(|it| [(DIM, String::new()), (DIM, "try:".to_owned()), (BOLD, it.clone())]);
            [found].into_iter().chain(hint)
        });
        screen.table("", rows);
    }
}

impl Render for Uninstalled {
    fn render(&self, screen: &mut Screen) {
        let paths = |paths: &[std::path::PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        let groups: [(_, Vec<String>); 5] = [
            ("hook", paths(&self.hooks)),
            ("config", self.settings.clone()),
            ("ref", self.refs.clone()),
            ("folder", paths(self.folder.as_slice())),
            ("remote", self.remote_refs.clone()),
        ];
        let rows = groups
            .into_iter()
            .flat_map(|(label, all)| all.into_iter().map(|it| [(DIM, label.to_owned()), (PLAIN, it)]));
        let rows: Vec<_> = rows.collect();
        screen.line(match (rows.is_empty(), self.dry_run) {
            (true, _) => "There is nothing to remove.",
            (false, true) => "Would remove:",
            (false, false) => "Removed:",
        });
        screen.table("  ", rows);
        if !self.kept.is_empty() {
            screen.line(format!("Kept, since it may hold your own work: {}", self.kept.join(", ")));
        }
        if !self.remote_refs.is_empty() {
            screen.line("Any clone that still has the map puts it back at its next sync.");
        }
        match &self.restore {
            Some(_) if self.dry_run => {
                screen.line("Some of the map would be nowhere else, so it would be saved to a file.")
            }
            Some(restore) => {
                screen.styled(WARN, "Some of the map was nowhere else, so it is saved. To bring it back:").end();
                screen.text("  ").command(restore).end();
            }
            None => {}
        }
    }
}

impl Render for Reasons {
    fn render(&self, screen: &mut Screen) {
        let commit = |screen: &mut Screen, indent: &str, it: &CommitView| {
            screen.text(indent).styled(WARN, &it.id[..10]).text("  ").line(clip(&it.subject, 100));
        };
        self.commit.iter().for_each(|it| commit(screen, "", it));
        for reason in &self.items {
            screen.item(&reason.item);
            screen.block("  ", &clip(&reason.item.description, 400));
            if let Some(log) = &reason.last_log {
                screen.dim(format_args!("  {}, {}: ", log.worker_name, ago(log.created_at))).line(&log.summary);
            }
            reason
                .commits
                .iter()
                .filter(|_| self.commit.is_none())
                .take(LISTED)
                .for_each(|it| commit(screen, "  ", it));
        }
        screen.paging(self.paging, "No item is tied to it.");
    }
}
