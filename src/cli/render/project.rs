//! The project, sharing, and what needs a person.

use crate::cli::screen::*;
use crate::error::command;
use crate::ops::conflicts::{ConflictList, Dismissed};
use crate::ops::inbox::Inbox;
use crate::ops::project::{Initialized, ProjectReply, Start};
use crate::ops::sync::SyncReply;

impl Screen {
    /// Says how many records the remote lacks, if any.
    pub fn unsent(&mut self, count: usize) {
        self.has_told_unsent = true;
        if count > 0 {
            self.styled(WARN, format_args!("{} not shared yet", counted(count, "record")));
            self.text(": ").command(&command("sync")).end();
        }
    }
}

impl ProjectReply {
    fn sharing(&self) -> String {
        if let Some(obstacle) = &self.obstacle {
            return format!("Nothing is sent, and picks are provisional: {obstacle}.");
        }
        match &self.remote {
            None => match &self.awaited_remote {
                Some(remote) => format!("The map stays in this repository until you add the remote {remote} and push."),
                None => "The map stays in this repository.".to_owned(),
            },
            Some(remote) if self.published => format!("The map is shared through {remote}."),
            Some(remote) => format!("The map goes to {remote} with your next `git push` or `{}`.", command("sync")),
        }
    }
}

impl Render for ProjectReply {
    fn render(&self, screen: &mut Screen) {
        screen.styled(BOLD, &self.project.name).end();
        screen.block("", &self.project.description);
        screen.line(self.sharing());
        screen.text("You are ").id(&self.worker_id).line(".");
        screen.counts(&self.remaining);
        screen.unsent(self.unsent);
    }
}

impl Render for Initialized {
    fn render(&self, screen: &mut Screen) {
        let (shown, total) = (&self.shown, self.shown.remaining.total);
        screen.text(match self.start {
            Start::Created => "Started the map of ",
            Start::Joined => "Joined the map of ",
            Start::Existing => "This repository has the map of ",
        });
        screen.styled(BOLD, &shown.project.name);
        screen.line(if total == 0 { ".".to_owned() } else { format!(", with {}.", counted(total, "item")) });
        screen.line(shown.sharing());
        screen.next(&command(if total == 0 { "add 'The first task'" } else { "pick" }));
    }
}

impl Render for SyncReply {
    fn render(&self, screen: &mut Screen) {
        screen.line(match (self.received, self.sent) {
            (0, 0) => format!("Up to date with {}.", self.remote),
            (received, sent) => {
                format!("Received {} from {}, and sent {sent}.", counted(received, "record"), self.remote)
            }
        });
        if self.conflicts > 0 {
            screen.styled(WARN, counted(self.conflicts, "conflict")).text(": ").command(&command("conflicts")).end();
        }
    }
}

impl Render for ConflictList {
    fn render(&self, screen: &mut Screen) {
        for conflict in &self.conflicts {
            screen.id(&conflict.item_id).text("  ").styled(WARN, conflict.kind).end();
            screen.text("  ").line(&conflict.message);
            screen.text("  ").command(&conflict.hint).end();
        }
        screen.paging(self.paging, "No conflicts.");
    }
}

impl Render for Dismissed {
    fn render(&self, screen: &mut Screen) {
        self.dismissed.iter().for_each(|conflict| screen.dim("Dismissed: ").line(&conflict.message));
    }
}

impl Render for Inbox {
    fn render(&self, screen: &mut Screen) {
        for need in &self.inbox {
            screen.id(&need.id).text("  ").line(&need.title);
            screen.text("  ").styled(WARN, &need.why).end();
            screen.text("  ").command(&need.command).end();
        }
        screen.paging(self.paging, "Nothing needs you.");
    }
}
