//! Written plans.

use crate::cli::screen::*;
use crate::error::command;
use crate::ops::plan::{Audit, Built, Checked, PlanList, PlanReply, PlanView, Proof, Saved, ShownPlan};

/// A build names so many of its items.
const SHOWN: usize = 30;

impl Screen {
    fn plan(&mut self, plan: &PlanView) {
        let archived = if plan.archived { ", archived" } else { "" };
        self.id(&plan.id).dim(format_args!("  {} plan{archived}  ", plan.stage)).styled(BOLD, &plan.title).end();
    }
}

impl Render for PlanReply {
    fn render(&self, screen: &mut Screen) {
        screen.plan(&self.plan);
        match &self.note {
            Some(note) => screen.field("noted", Some(note)),
            None if self.plan.archived => {}
            None => self.files.iter().for_each(|path| screen.field("edit", Some(path))),
        }
        self.next.iter().for_each(|next| screen.next(next));
    }
}

impl Render for Saved {
    fn render(&self, screen: &mut Screen) {
        self.saved.iter().for_each(|path| screen.styled(GOOD, "Saved ").line(path));
        self.refreshed.iter().for_each(|path| screen.text("Updated ").line(path));
        if self.saved.is_empty() && self.refreshed.is_empty() {
            screen.dim("Nothing to save.").end();
        }
    }
}

impl Render for ShownPlan {
    fn render(&self, screen: &mut Screen) {
        screen.plan(&self.plan);
        screen.field("slice of", self.plan.source_id.as_ref());
        if self.remaining.total > 0 {
            screen.counts(&self.remaining);
        }
        for file in &self.files {
            screen.heading(&file.path);
            screen.block("  ", &file.text);
        }
    }
}

impl Render for PlanList {
    fn render(&self, screen: &mut Screen) {
        let rows = self.plans.iter().map(|it| {
            let stage = if it.plan.archived { "archived".to_owned() } else { it.plan.stage.to_string() };
            let progress =
                if it.total == 0 { String::new() } else { format!("{} of {} settled", it.settled, it.total) };
            [(DIM, stage), (ID, it.plan.id.clone()), (PLAIN, it.plan.title.clone()), (DIM, progress)]
        });
        screen.table("", rows);
        screen.paging(self.paging, &format!("No plans. Start one with `{}`.", command("plan new 'An idea'")));
    }
}

impl Render for Checked {
    fn render(&self, screen: &mut Screen) {
        screen.plan(&self.plan);
        for flaws in self.warnings.chunk_by(|one, other| one.file == other.file) {
            screen.heading(&flaws[0].file);
            flaws.iter().for_each(|flaw| screen.text("  ").styled(WARN, &flaw.message).text(": ").line(&flaw.fix));
        }
        if let Some(next) = &self.next {
            screen
                .styled(GOOD, "It has all that it needs")
                .line(format_args!(", and {}.", counted(self.tasks, "task")));
            screen.next(next);
        }
    }
}

impl Render for Audit {
    fn render(&self, screen: &mut Screen) {
        screen.plan(&self.plan);
        for clause in &self.clauses {
            let (style, mark) = if clause.pass { (GOOD, "  pass  ") } else { (BAD, "  FAIL  ") };
            screen.styled(style, mark).line(clause.rule);
            clause.open.iter().for_each(|id| screen.text("          ").id(id).end());
            if clause.open_total > clause.open.len() {
                screen.dim(format_args!("          and {} more", clause.open_total - clause.open.len())).end();
            }
        }
        for proven in &self.evidence {
            let (style, meaning) = match proven.kind {
                Proof::Tested => (GOOD, "passed the merge queue's checks"),
                Proof::Run => (GOOD, "passed commands that `done --run` ran"),
                Proof::Uncommitted => (WARN, "passed commands beside changes that were not committed"),
                Proof::Recorded => (WARN, "with commands or tests that were only recorded"),
                Proof::Untested => (WARN, "landed without a check"),
                // The last clause has named them.
                Proof::Missing => continue,
            };
            screen.styled(style, format_args!("  {}", proven.kind));
            screen.line(format_args!(": {} {meaning}", counted(proven.total, "item")));
            proven.items.iter().filter(|_| style == WARN).for_each(|id| screen.text("          ").id(id).end());
        }
        let (style, verdict) =
            if self.holds { (GOOD, "The plan is complete.") } else { (WARN, "The plan is not complete.") };
        screen.styled(style, verdict).end();
    }
}

impl Render for Built {
    fn render(&self, screen: &mut Screen) {
        match self.created.len() {
            0 => screen.line("Every task is in the map already."),
            count => screen.styled(GOOD, "Built").line(format_args!(
                " {} and {}",
                counted(count, "item"),
                counted(self.links.len(), "link")
            )),
        }
        screen.items("  ", self.created.iter().take(SHOWN));
        if self.created.len() > SHOWN {
            screen.dim(format_args!("  and {} more", self.created.len() - SHOWN)).end();
        }
        screen.some_of("Changed", &self.updated);
        screen.some_of("Cancelled, as gone from the plan", &self.removed);
        screen.skipped_and_warnings(&self.skipped, &self.warnings);
        screen.next(&self.next);
    }
}
