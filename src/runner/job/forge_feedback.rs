//! What people, bots and checks said on the forge, in the words that a maker gets.

use super::{Job, TEXT_LIMIT, quoting};
use crate::error::Result;
use crate::model::clip;
use crate::model::outcome::{Commit, Critic, Step};
use crate::runner::forge::{FailedCheck, Remark};

const MAX_REMARKS: usize = 50;
/// Room for a person's remarks in one record, which is more than GitHub allows for one. Further ones follow later.
const REMARK_BYTES: usize = 500_000;
const MAX_CHECKS: usize = 20;
/// The jobs of a matrix mostly fail alike.
const MAX_OUTPUTS: usize = 3;
const OUTPUT_BYTES: usize = 6000;

/// A person's word renews the count of revisions. A bot's spends one, or it could keep a maker busy for ever.
pub(super) fn sent_back_by(remarks: &[&Remark], commit: Commit) -> Step {
    let mut bytes = 0;
    let has_room = |remark: &&&Remark| {
        let has_room = bytes < REMARK_BYTES;
        bytes += remark.body.len();
        has_room
    };
    let remarks = Vec::from_iter(remarks.iter().take(MAX_REMARKS).take_while(has_room));
    let source = if remarks.iter().all(|remark| remark.is_bots) { Critic::Reviewer } else { Critic::Person };
    let (feedback, remarks) = remarks.iter().map(|remark| (quote(remark), remark.id.clone())).unzip();
    Step::SentBack { commit, source, feedback, remarks }
}

fn quote(remark: &Remark) -> String {
    let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = remark.path.as_ref().map(|path| format!(" on {path}{line}")).unwrap_or_default();
    clip(
        &format!("{}{place}: {}", remark.author, remark.body),
        if remark.is_bots { TEXT_LIMIT / 2 } else { REMARK_BYTES },
    )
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::forge::ReviewState;

    #[test]
    fn a_persons_remarks_are_passed_on_whole_and_as_many_as_a_record_holds() {
        let (id, author, url) = Default::default();
        let (body, review_state) = ("語".repeat(65_536), ReviewState::Approves);
        let remark = Remark { id, author, is_bots: false, review_state, body, path: None, line: None, url };
        let step = sent_back_by(&[&remark; 50], "a".repeat(40).try_into().unwrap());
        let Step::SentBack { feedback, remarks, .. } = step else { panic!("{step:?}") };
        assert_eq!((feedback.len(), remarks.len()), (3, 3));
        assert!(feedback.iter().all(|point| point.ends_with(&remark.body)));
    }
}
