//! Lists of items, the status of a day, and what an undo took back.

use anstyle::Style;

use super::parts::status_cell;
use crate::cli::screen::*;
use crate::error::command;
use crate::ops::item::{ItemList, Undone, Updated};
use crate::ops::status::{Briefing, Part};
use crate::ops::view::{ItemView, clip};
use crate::store::{calendar, now};

impl Render for ItemList {
    fn render(&self, screen: &mut Screen) {
        screen.item_table("", &self.items);
        screen.paging(self.paging, "No such items.");
    }
}

impl Render for Updated {
    fn render(&self, screen: &mut Screen) {
        screen.item_table("", [&self.item].into_iter().chain(&self.also));
    }
}

impl Render for Undone {
    fn render(&self, screen: &mut Screen) {
        for event in &self.undone {
            screen.text("Took back: ").line(&event.summary);
        }
        screen.item_table("", &self.items);
    }
}

impl Render for Briefing {
    fn render(&self, screen: &mut Screen) {
        screen.counts(&self.counts);
        if self.counts.total == 0 {
            screen.next(&command("add 'The first task'"));
        }
        if screen.part_heading("Needs you", &self.needs_you, "inbox") {
            for need in &self.needs_you.items {
                screen.text("  ").text(clip(&need.title, 50)).text(": ").styled(WARN, clip(&need.why, 100)).end();
                screen.text("    ").command(&need.command).end();
            }
        }
        let since = calendar().spell(self.since);
        for (heading, part, rest) in [
            ("Overdue".to_owned(), &self.overdue, "list --overdue"),
            ("In flight".to_owned(), &self.in_flight, "list --status picked,running,in_review"),
            (format!("Failed since {since}"), &self.failed, "list --status failed"),
            (format!("Landed since {since}"), &self.landed, "list --status closed --sort updated"),
            (format!("Closed since {since}"), &self.closed, "list --status closed --sort updated"),
        ] {
            if screen.part_heading(&heading, part, rest) {
                screen.item_table("  ", &part.items);
            }
        }
        if !self.next.is_empty() {
            screen.heading("Next");
            screen.item_table("  ", &self.next);
        }
        let cancelled =
            (self.cancelled.total > 0).then(|| format!("{} cancelled", counted(self.cancelled.total, "item")));
        let cost = self.cost_usd.map(|usd| format!("agents cost ${usd:.2}"));
        let tokens = self.tokens.map(|tokens| format!("{} used", counted(tokens, "token")));
        let sums = Vec::from_iter([cancelled, cost, tokens].into_iter().flatten());
        if !sums.is_empty() {
            screen.end();
            screen.line(format_args!("Since {since}: {}.", sums.join(", ")));
        }
        screen.unsent(self.unsent);
    }
}

impl Screen {
    /// Tells whether the part has anything. `rest` is the command that shows all of it.
    fn part_heading<T>(&mut self, heading: &str, part: &Part<T>, rest: &str) -> bool {
        if part.total > 0 {
            self.end();
            self.styled(BOLD, heading);
            if part.total > part.items.len() {
                self.dim(format_args!("  {} of {}; see {}", part.items.len(), part.total, command(rest)));
            }
            self.end();
        }
        part.total > 0
    }

    /// An item to a line. A column that no item fills is left out.
    fn item_table<'a>(&mut self, indent: &str, items: impl IntoIterator<Item = &'a ItemView>) {
        let row = |item: &ItemView| {
            let holder = item.worker_name.as_deref().filter(|_| item.status.is_held() && item.change_state.is_none());
            let labels = item.labels.iter().map(|label| format!("#{label}"));
            let who = item.assignee.as_ref().map(|it| it.name()).into_iter().chain(holder);
            let mut who = Vec::from_iter(who);
            who.dedup();
            [
                status_cell(item.status, item.change_state),
                (ID, item.id.clone()),
                (WARN, if item.priority == 0 { String::new() } else { format!("{:+}", item.priority) }),
                (PLAIN, clip(&item.title, 100)),
                (DIM, clip(&Vec::from_iter(labels).join(" "), 60)),
                (PLAIN, clip(&who.join(", "), 60)),
                dates(item),
                (DIM, age(item)),
            ]
        };
        self.table(indent, items.into_iter().map(row));
    }
}

fn dates(item: &ItemView) -> (Style, String) {
    if item.status.is_settled() {
        return (DIM, String::new());
    }
    let deferred = item.deferred_until.filter(|until| *until > now());
    let deferred = deferred.map(|until| format!("deferred until {}", calendar().spell(until)));
    let dates = item.due.map(|day| format!("due {day}")).into_iter().chain(deferred);
    let is_overdue = item.due.is_some_and(|day| day < calendar().today());
    (if is_overdue { BAD } else { DIM }, Vec::from_iter(dates).join(", "))
}

/// An item from a plan or a list may have no time.
fn age(item: &ItemView) -> String {
    match now().seconds_since(item.created_at) {
        _ if item.created_at.millis() == 0 => String::new(),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
