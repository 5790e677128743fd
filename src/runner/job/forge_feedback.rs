//! What people, bots and checks said on the forge, in the words that a maker gets.

use super::{Job, TEXT_LIMIT, quoting};
use crate::error::Result;
use crate::model::clip;
use crate::model::outcome::{Commit, Critic, Step};
use crate::runner::forge::{FailedCheck, Remark};

const MAX_REMARKS: usize = 50;
const MAX_CHECKS: usize = 20;
/// The jobs of a matrix mostly fail alike.
const MAX_OUTPUTS: usize = 3;
const OUTPUT_BYTES: usize = 6000;

/// A person's word renews the count of revisions. A bot's spends one, or it could keep a maker busy for ever.
pub(super) fn sent_back_by(remarks: &[&Remark], commit: Commit) -> Step {
    let remarks = &remarks[..remarks.len().min(MAX_REMARKS)];
    let source = if remarks.iter().all(|remark| remark.is_bots) { Critic::Reviewer } else { Critic::Person };
    let (feedback, remarks) = remarks.iter().map(|remark| (quote(remark), remark.id.clone())).unzip();
    Step::SentBack { commit, source, feedback, remarks }
}

fn quote(remark: &Remark) -> String {
    let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = remark.path.as_ref().map(|path| format!(" on {path}{line}")).unwrap_or_default();
    clip(&format!("{}{place}: {}", remark.author, remark.body), TEXT_LIMIT / 2)
}

impl Job<'_> {
    /// `None` at a rate limit, since a revision without the logs would be wasted.
    pub(super) fn sent_back_for(
        &mut self,
        checks: &[FailedCheck],
        source: Critic,
        commit: Commit,
    ) -> Result<Option<Step>> {
        let (spec, mut feedback) = (self.spec, Vec::new());
        let mask = quoting(&spec.config, &spec.target);
        let place = if source == Critic::Queue { " in its merge queue" } else { "" };
        for (at, check) in checks.iter().take(MAX_CHECKS).enumerate() {
            let output = if at < MAX_OUTPUTS { self.ask(|forge| forge.output(check))? } else { Some(String::new()) };
            let Some(output) = output else { return Ok(None) };
            // Masking comes before cutting, which could leave a part of a secret. The first line is what events show.
            let text = format!(
                "The forge's check {} failed{place}.\n\n{}\n{}\n\n{}",
                check.name,
                clip(&mask(&check.summary), TEXT_LIMIT / 2),
                check.url.as_deref().unwrap_or_default(),
                last_lines(&mask(&output))
            );
            feedback.push(text.trim_end().to_owned());
        }
        Ok(Some(Step::SentBack { commit, source, feedback, remarks: Vec::new() }))
    }
}

fn last_lines(text: &str) -> &str {
    match text.len().checked_sub(OUTPUT_BYTES).map(|cut| &text[text.ceil_char_boundary(cut)..]) {
        Some(end) => end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines),
        None => text,
    }
}
