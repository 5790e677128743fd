//! Pieces that many replies share.

use anstyle::Style;

use crate::cli::outcome::state_style;
use crate::cli::screen::*;
use crate::model::outcome::State;
use crate::model::{Counts, Status};
use crate::ops::view::{Brief, ContextView, ItemDetails, ItemView, LogView, Unlocked, clip, status_word};

/// An item that a runner holds is only ever picked or running, so its change's state is shown instead.
pub(super) fn status_cell(status: Status, change_state: Option<State>) -> (Style, String) {
    (change_state.map_or(status_style(status), state_style), status_word(status, change_state))
}

impl Screen {
    /// An item on one line.
    pub fn item(&mut self, item: &ItemView) {
        self.id(&item.id).text("  ").item_status(item).text("  ").styled(BOLD, &item.title).end();
    }

    pub fn item_status(&mut self, item: &ItemView) -> &mut Self {
        let (style, word) = status_cell(item.status, item.change_state);
        self.styled(style, word)
    }

    pub fn items<'a>(&mut self, indent: &str, items: impl IntoIterator<Item = &'a ItemView>) {
        let row = |item: &ItemView| {
            let worker = item.worker_name.clone().filter(|_| !item.status.is_settled()).unwrap_or_default();
            let status = status_cell(item.status, item.change_state);
            [status, (ID, item.id.clone()), (PLAIN, clip(&item.title, 100)), (DIM, worker)]
        };
        self.table(indent, items.into_iter().map(row));
    }

    /// A heading and its items, unless there are none.
    pub fn briefs(&mut self, heading: &str, items: &[Brief]) {
        if !items.is_empty() {
            self.heading(heading);
        }
        let row =
            |it: &Brief| [status_cell(it.status, it.change_state), (ID, it.id.clone()), (PLAIN, it.title.clone())];
        self.table("  ", items.iter().map(row));
    }

    pub fn unlocked(&mut self, unlocked: &Unlocked) {
        self.briefs("Now ready", &unlocked.unlocked);
        let more = unlocked.unlocked_total - unlocked.unlocked.len();
        if more > 0 {
            self.dim(format_args!("  and {more} more")).end();
        }
    }

    /// A bar of how much is settled, and the count of each status that is not.
    pub fn counts(&mut self, counts: &Counts) {
        const WIDTH: u64 = 20;
        let filled = (counts.settled * WIDTH).checked_div(counts.total).unwrap_or(0);
        self.styled(GOOD, "█".repeat(filled as usize)).dim("░".repeat((WIDTH - filled) as usize));
        self.text(format_args!(" {} of {} settled", counts.settled, counts.total));
        for (status, count) in counts.counts.iter().filter(|(status, count)| **count > 0 && !status.is_settled()) {
            self.dim(" · ").text(format_args!("{count} ")).status(*status);
        }
        self.end();
    }

    /// An item with its fields.
    pub fn item_with_fields(&mut self, item: &ItemView, state: &ItemDetails) {
        let ItemDetails { runtime, recovery, conditions, approval } = state;
        self.item(item);
        let priority = if item.priority == 0 { String::new() } else { format!(", priority {}", item.priority) };
        self.field("type", Some(format!("{}{priority}", item.work_type)));
        // A runner pauses its pick whenever the change needs no agent, which tells a reader nothing.
        let seen = runtime.last_heartbeat_at.filter(|_| item.status.is_held() && item.change_state.is_none()).map(ago);
        let paused = if runtime.paused_at.is_some() { "paused" } else { "seen" };
        let seen = seen.map(|seen| format!(", {paused} {seen}")).unwrap_or_default();
        self.field("worker", item.worker_name.as_ref().map(|worker| format!("{worker}{seen}")));
        let progress = runtime.progress_percent.map(|percent| format!("{percent}%")).into_iter();
        self.field("progress", Some(progress.chain(runtime.progress_note.clone()).collect::<Vec<_>>().join(", ")));
        let said = [&approval.by, &approval.comment].into_iter().flatten().map(|text| format!(", {text}"));
        self.field("approval", approval.status.map(|status| format!("{status}{}", said.collect::<String>())));
        let retries = format!("{} of {} spent", recovery.retry_count, recovery.max_retries);
        for (label, value) in [
            ("reason", recovery.reason.clone()),
            ("assignee", item.assignee.as_ref().map(ToString::to_string)),
            ("due", item.due.map(|day| day.to_string())),
            ("deferred", item.deferred_until.map(|until| format!("until {}", crate::store::calendar().spell(until)))),
            ("parent", item.parent_item_id.clone()),
            ("reviews", item.reviews.clone()),
            ("fixes", item.fixes.clone()),
            ("plan", item.plan_path.clone().or(item.plan_id.clone())),
            ("imported", item.imported_id.clone()),
            ("labels", Some(item.labels.join(", "))),
            ("files", Some(item.files.join(", "))),
            ("refs", Some(item.refs.join(" "))),
            ("closes", Some(item.closes.join(" "))),
            ("commit", item.commit.clone()),
            ("timeout", recovery.timeout_seconds.map(|seconds| format!("{seconds} s"))),
            ("retries", (recovery.max_retries > 0).then_some(retries)),
            ("before", conditions.pre_condition.clone()),
            ("after", conditions.post_condition.clone()),
        ] {
            self.field(label, value);
        }
    }

    pub fn description(&mut self, item: &ItemView) {
        if !item.description.is_empty() {
            self.end();
            self.block("  ", &item.description);
        }
    }

    /// Given newest first, and shown as they happened.
    pub fn logs(&mut self, logs: &[LogView], with_items: bool) {
        for log in logs.iter().rev() {
            self.byline(
                &log.kind,
                &log.worker_name,
                &ago(log.created_at),
                log.item_id.as_deref().filter(|_| with_items),
            );
            self.block("    ", &log.summary);
            log.review_findings.iter().for_each(|finding| self.styled(WARN, "    - ").line(finding));
            if !log.files.is_empty() {
                self.dim("    files: ").line(log.files.join(", "));
            }
            log.commands.iter().for_each(|command| self.dim("    $ ").line(command));
            for run in &log.runs {
                let style = if run.exit_status == 0 { GOOD } else { BAD };
                self.dim("    ran: ").text(&run.command).text("  ").styled(style, run.verdict()).end();
            }
            log.tests.iter().for_each(|test| self.dim("    tests: ").line(test));
        }
    }

    /// Given newest first, and shown as they happened.
    pub fn contexts(&mut self, contexts: &[ContextView], with_items: bool) {
        for context in contexts.iter().rev() {
            let kind = context.remark.as_ref().map_or(context.kind.clone(), |remark| {
                let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
                format!(
                    "{}{}",
                    remark.severity,
                    remark.file.as_ref().map(|it| format!(" {it}{line}")).unwrap_or_default()
                )
            });
            let item = context.item_id.as_deref().filter(|_| with_items);
            self.byline(&kind, &context.worker_name, &ago(context.created_at), item);
            self.block("    ", &context.content);
        }
    }

    pub fn conversation(&mut self, conversation: &[crate::model::outcome::Utterance]) {
        for utterance in conversation {
            self.byline(utterance.kind.word(), &utterance.from, &ago(utterance.at), None);
            self.block("    ", &utterance.text);
        }
    }

    fn byline(&mut self, kind: &str, worker: &str, when: &str, item: Option<&str>) {
        self.text("  ").text(kind).dim(format_args!("  {worker}, {when}"));
        item.map(|item| self.text("  ").id(item));
        self.end();
    }
}
