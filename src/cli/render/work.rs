//! Picks, leases and finished work.

use crate::cli::screen::*;
use crate::error::command;
use crate::ops::finish::{Finished, Next};
use crate::ops::input::Mode;
use crate::ops::pick::{Finding, Held, Packet, Picked, Reason, Released, Stale, Swept};

impl Render for Picked {
    fn render(&self, screen: &mut Screen) {
        let empty = match self {
            Self::Packet(packet) => return packet.render(screen),
            Self::Empty(empty) => empty,
        };
        screen.line(match empty.reason {
            Reason::EmptyMap => "The map has no items yet.",
            Reason::AllSettled => "Everything is settled.",
            Reason::NothingReady => "Nothing is ready: what is left is taken, or waits for other work.",
            Reason::Excluded => "What is ready is outside your filter, assigned to a runner, or a review of your work.",
        });
        if empty.reason != Reason::EmptyMap {
            screen.counts(&empty.remaining);
        }
        findings(screen, "Stale", &empty.stale);
        screen.next(&empty.hint);
    }
}

impl Render for Packet {
    fn render(&self, screen: &mut Screen) {
        screen.styled(
            WARN,
            match (self.peek, self.confirmed) {
                (true, _) => "Would pick ",
                (false, true) => "",
                (false, false) => "Provisional: ",
            },
        );
        screen.item_with_fields(&self.item, &self.state);
        screen.description(&self.item);
        let known = &self.background;
        if let Some(brief) = &known.brief {
            screen.heading("Part of this outcome");
            screen.block("  ", brief);
            known.acceptance.iter().for_each(|criterion| screen.dim("  Must hold: ").line(criterion));
        }
        let handoffs = self.target.iter().map(|it| ("About", it));
        for (heading, handoff) in handoffs.chain(known.upstream_handoffs.iter().map(|it| ("After", it))) {
            screen.end();
            screen.styled(BOLD, heading).text(" ").id(&handoff.item.id).text("  ").line(&handoff.item.title);
            screen.block("  ", handoff.summary.as_deref().unwrap_or_default());
            screen.logs(&handoff.logs, false);
        }
        if !known.conversation.is_empty() {
            screen.heading("Said so far");
            screen.conversation(&known.conversation);
        }
        if !known.logs.is_empty() {
            screen.heading("Logged so far");
            screen.logs(&known.logs, false);
        }
        if !known.relevant_contexts.is_empty() {
            screen.heading("Worth knowing");
            screen.contexts(&known.relevant_contexts, true);
        }
        if !self.close_effect.would_unlock.is_empty() {
            screen.heading("Unlocks");
            screen.items("  ", &self.close_effect.would_unlock);
        }
        screen.end();
        if !self.missing_commits.is_empty() {
            screen
                .styled(WARN, "Fetch first; it builds on commits that are not here: ")
                .line(self.missing_commits.join(" "));
        }
        for whole in std::collections::BTreeSet::from_iter(known.omitted.values()) {
            screen.dim("More: ").command(whole).end();
        }
        let id = &self.item.id;
        screen.next(&command(match () {
            () if self.peek => format!("pick {id}"),
            () if self.item.reviews.is_some() => "review close -h".to_owned(),
            () => format!("done {id} --summary 'What changed'"),
        }));
    }
}

impl Render for Held {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
        screen.field("paused", self.runtime.paused_at.map(ago));
        screen.field("progress", self.runtime.progress_percent.map(|percent| format!("{percent}%")));
        screen.field("note", self.runtime.progress_note.as_ref());
    }
}

impl Render for Released {
    fn render(&self, screen: &mut Screen) {
        screen.text("Released ").item(&self.item);
    }
}

impl Render for Finished {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
        for item in &self.also {
            screen.item(item);
        }
        screen.field("vouched", self.post_condition.as_ref());
        screen.unlocked(&self.unlocked);
        screen.end();
        screen.counts(&self.remaining);
        match &self.next {
            Next::Command(command) if self.remaining.settled < self.remaining.total => screen.next(command),
            Next::Command(_) => {}
            Next::Picked(picked) => {
                screen.end();
                picked.render(screen);
            }
        }
    }
}

fn findings(screen: &mut Screen, heading: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        screen.styled(BOLD, heading).end();
    }
    screen.table("  ", findings.iter().map(|it| [(ID, it.item.id.clone()), (PLAIN, it.detail.clone())]));
}

impl Render for Stale {
    fn render(&self, screen: &mut Screen) {
        findings(screen, if self.released { "Released" } else { "Stale" }, &self.stale);
        if self.stale.is_empty() {
            screen.line("No pick is stale.");
        } else if !self.released {
            screen.line("Add --release to free them.");
        }
    }
}

impl Render for Swept {
    fn render(&self, screen: &mut Screen) {
        let is_applied = self.mode == Mode::Apply;
        findings(screen, if is_applied { "Released" } else { "To release" }, &self.stale);
        findings(screen, if is_applied { "Failed" } else { "To fail" }, &self.timed_out);
        findings(screen, if is_applied { "Retried" } else { "To retry" }, &self.retryable);
        findings(screen, "Failed, and left alone", &self.waiting);
        findings(screen, "To check by hand", &self.manual_conditions);
        if self.stale.len() + self.timed_out.len() + self.retryable.len() == 0 {
            screen.line("Nothing to recover.");
        } else if !is_applied {
            screen.styled(WARN, "Nothing has changed.").line(" Add --apply to go ahead.");
        }
    }
}
