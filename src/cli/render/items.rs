//! Items and links.

use crate::cli::screen::*;
use crate::model::outcome::gist;
use crate::ops::input::Mode;
use crate::ops::item::{Cancelled, Reshaped, Shown, Trace};
use crate::ops::link::Linked;
use crate::ops::verdict::VerdictKind;
use crate::ops::view::ItemReply;

impl Render for ItemReply {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        screen.item_with_fields(&self.item, &self.state);
        // The approval has a field of its own, which also shows a request and a denial.
        let verdicts = self.verdicts.iter().filter(|verdict| verdict.kind != VerdictKind::Approval);
        verdicts.for_each(|verdict| screen.field("verdict", Some(verdict)));
        if let Some(change) = &self.change {
            screen.field("change", Some(gist(&change.detail)));
            screen.change_location(change);
            screen.field("next", change.command.as_ref());
        }
        screen.description(&self.item);
        screen.briefs("Waits for", &self.waits_for);
        screen.briefs("Children", &self.children);
        if !self.links.is_empty() {
            screen.heading("Links");
        }
        let rows = self.links.iter().map(|link| {
            let (relation, other) = match (link.kind, link.to == self.item.id) {
                ("blocks", true) => ("after", &link.from),
                ("reviews", true) => ("reviewed by", &link.from),
                (kind, true) => (kind, &link.from),
                (kind, false) => (kind, &link.to),
            };
            [(DIM, relation.to_owned()), (ID, other.clone())]
        });
        screen.table("  ", rows);
        if let (Some(comments), Some(total @ 1..)) = (&self.comments, self.comments_total) {
            screen.heading(heading("Comments", comments.len(), total));
            screen.contexts(comments, false);
        }
    }
}

fn heading(name: &str, shown: usize, total: usize) -> String {
    if shown < total { format!("{name} (the last {shown} of {total})") } else { name.to_owned() }
}

impl Render for Trace {
    fn render(&self, screen: &mut Screen) {
        self.shown.render(screen);
        if self.logs_total > 0 {
            screen.heading(heading("Logs", self.logs.len(), self.logs_total));
            screen.logs(&self.logs, false);
        }
        if self.conversation_total > 0 {
            screen.heading(heading("Conversation", self.conversation.len(), self.conversation_total));
            screen.conversation(&self.conversation);
        }
        if self.contexts_total > 0 {
            screen.heading(heading("Contexts", self.contexts.len(), self.contexts_total));
            screen.contexts(&self.contexts, false);
        }
    }
}

impl Render for Reshaped {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
        screen.items("  ", self.items.iter().filter(|item| item.id != self.item.id));
        for link in self.links.iter().filter(|link| self.items.iter().all(|item| item.id != link.to)) {
            screen.dim("  then ").id(&link.to).end();
        }
        screen.briefs("Cancelled", &self.cancelled);
        screen.unless_applied(self.mode);
    }
}

impl Render for Cancelled {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
        screen.briefs("Cancelled with it", &self.along);
        screen.briefs("Left waiting, until their links are removed", &self.stranded);
        screen.unless_applied(self.mode);
    }
}

impl Render for Linked {
    fn render(&self, screen: &mut Screen) {
        screen.text(if self.removed { "Removed: " } else { "" });
        screen.id(&self.link.from).text(format_args!(" {} ", self.link.kind)).id(&self.link.to).end();
        screen.unlocked(&self.unlocked);
    }
}

impl Screen {
    pub fn unless_applied(&mut self, mode: Mode) {
        if mode == Mode::Preview {
            self.styled(WARN, "Nothing has changed.").line(" Use --confirm in place of --preview to go ahead.");
        }
    }
}
