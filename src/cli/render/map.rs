//! The map as a whole.

use crate::cli::screen::*;
use crate::ops::map::{ClosePreview, CriticalLane, Overview, PressureList, WouldUnlock};

impl Render for Overview {
    fn render(&self, screen: &mut Screen) {
        screen.counts(&self.counts);
        if !self.in_flight.is_empty() {
            screen.heading("In flight");
            screen.items("  ", &self.in_flight);
        }
        screen.briefs("Next", &self.ready);
        screen.unsent(self.unsent);
    }
}

impl Render for CriticalLane {
    fn render(&self, screen: &mut Screen) {
        if self.paging.total > 0 {
            screen.styled(BOLD, format_args!("The longest chain has {}", counted(self.paging.total, "item"))).end();
        }
        screen.items("  ", &self.critical);
        screen.paging(self.paging, "No work is left that can be done.");
    }
}

impl Render for PressureList {
    fn render(&self, screen: &mut Screen) {
        let rows = self.pressure.iter().map(|it| {
            let (holds, status) = (format!("holds up {}", it.transitive_blocks), it.item.status);
            [(BOLD, holds), (status_style(status), status.to_string()), (ID, it.id.clone()), (PLAIN, it.title.clone())]
        });
        screen.table("", rows);
        if self.pressure.is_empty() {
            screen.dim("No item that can move holds up another.").end();
        }
    }
}

impl Render for WouldUnlock {
    fn render(&self, screen: &mut Screen) {
        screen.items("", &self.would_unlock);
        if self.truncated {
            screen.dim("There are more; raise --limit.").end();
        } else if self.would_unlock.is_empty() {
            screen.dim("Closing it would make nothing ready.").end();
        }
    }
}

impl Render for ClosePreview {
    fn render(&self, screen: &mut Screen) {
        screen.item(&self.item);
        match &self.refusal {
            Some(refusal) => screen.styled(WARN, "It cannot close: ").line(&refusal.message),
            None => screen.styled(GOOD, "It can close.").end(),
        }
        screen.field("approval", self.state.approval.comment.as_ref());
        screen.field("to check", self.state.conditions.post_condition.as_ref());
        if !self.would_unlock.is_empty() {
            screen.heading("Unlocks");
            screen.items("  ", &self.would_unlock);
        }
    }
}
