//! Imports and exports.

use std::collections::BTreeMap;

use crate::cli::screen::*;
use crate::formats::{Reason, Skipped, Warning};
use crate::ops::input::Mode;
use crate::ops::transfer::{Exported, Imported};

/// So many lines of one sort are shown; `--json` has them all.
const SHOWN: usize = 3;

impl Render for Imported {
    fn render(&self, screen: &mut Screen) {
        let (report, is_preview) = (&self.report.report, self.mode == Mode::Preview);
        let new = &report.created;
        let amounts = [
            (new.items, "item"),
            (new.links, "link"),
            (new.contexts, "comment"),
            (new.logs, "log"),
            (new.review_artifacts, "artifact"),
            (new.plans, "plan"),
        ];
        let amounts: Vec<_> =
            amounts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
        let what = if amounts.is_empty() { "the changes".to_owned() } else { amounts.join(", ") };
        match (self.changed, is_preview) {
            (false, _) => screen.text("Nothing new in "),
            (true, true) => screen.text(format_args!("Would import {what} from ")),
            (true, false) => screen.styled(GOOD, "Imported").text(format_args!(" {what} from ")),
        };
        screen.text(&self.file).dim(format_args!(" ({})", report.format.name())).end();
        screen.some_of(if is_preview { "Would change" } else { "Changed" }, &report.updated);
        screen.some_of(
            if is_preview { "Would cancel, as gone from the list" } else { "Cancelled, as gone from the list" },
            &report.removed,
        );
        screen.skipped_and_warnings(&report.skipped, &report.warnings);
        screen.end();
        screen.counts(&self.remaining);
        self.next.iter().for_each(|next| screen.next(next));
    }
}

impl Screen {
    /// A heading with a count, and the first few lines.
    pub fn some_of(&mut self, heading: &str, lines: &[impl AsRef<str>]) {
        if lines.is_empty() {
            return;
        }
        self.heading(format_args!("{heading} ({})", lines.len()));
        self.first_few(lines);
    }

    fn first_few(&mut self, lines: &[impl AsRef<str>]) {
        let shown = if lines.len() > SHOWN + 1 { SHOWN } else { lines.len() };
        lines[..shown].iter().for_each(|line| self.text("  ").line(line.as_ref()));
        if shown < lines.len() {
            self.dim(format_args!("  and {} more like these; --json lists all", lines.len() - shown)).end();
        }
    }

    pub fn skipped_and_warnings(&mut self, skipped: &[Skipped], warnings: &[Warning]) {
        let (mut skips, mut cautions) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        skipped.iter().for_each(|skip| skips.entry(skip.reason).or_default().push(&skip.message));
        warnings.iter().for_each(|warning| cautions.entry(warning.code).or_default().push(&warning.message));
        if let Some(unchanged) = skips.remove(&Reason::AlreadyImported) {
            self.dim(format_args!("{} in the map already", counted(unchanged.len(), "item"))).end();
        }
        if !skips.is_empty() {
            self.heading(format_args!("Skipped ({})", skips.values().map(Vec::len).sum::<usize>()));
            skips.values().for_each(|lines| self.first_few(lines));
        }
        if skips.contains_key(&Reason::NeedsRestore) {
            self.dim("  If this is your own backup, add --restore.").end();
        }
        if !warnings.is_empty() {
            self.heading(format_args!("Warnings ({})", warnings.len()));
            cautions.values().for_each(|lines| self.first_few(lines));
        }
    }
}

impl Render for Exported {
    fn render(&self, screen: &mut Screen) {
        let (items, records) = (counted(self.items, "item"), counted(self.records, "record"));
        screen.styled(GOOD, "Exported").line(format_args!(" {items} in {records} to {}", self.out));
        if self.left_out > 0 {
            let more = counted(self.left_out, "record");
            screen.dim(format_args!("--include-logs and --include-plans would add {more}")).end();
        }
    }
}
