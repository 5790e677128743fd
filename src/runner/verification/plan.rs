//! A further round: the planner gets the combined result, the evidence and the issues so far.

use super::{Finding, Job, Setback};
use crate::model::clip;
use crate::model::outcome::{Cause, Proposal, WorkState};
use crate::runner::agent::{EarlierIssue, Ending, Task};

const SUMMARY_LIMIT: usize = 1000;

impl Job<'_> {
    pub(super) fn plan(&mut self) -> Result<Finding, Setback> {
        let (result, standing) = (self.combined_result()?, &self.outcome.standing);
        let mut task = Task::plan(&self.outcome.planning.brief);
        (task.acceptance, task.criteria) = (standing.acceptance.clone(), standing.criteria());
        (task.issues, task.backlog) = (self.issues_so_far(), self.spec.backlog.clone());
        task.feedback =
            self.outcome.planning.notes.iter().map(|note| format!("Said of the first plan: {note}")).collect();
        let proposal = match self.turn(task, result, self.target.rules.planner_timeout_seconds)? {
            Ending::Proposal(proposal) => proposal,
            Ending::Question(question) => return Err(Setback::Halted(Cause::Question, question)),
            Ending::Refusal(why) => {
                return Err(Setback::Halted(Cause::Refusal, format!("The planner found nothing to plan: {why}")));
            }
            _ => return Err(Setback::Crashed("The planner gave no `issues`.".into())),
        };
        let Proposal { mut issues, .. } = Proposal::read(&proposal).map_err(|reasons| {
            Setback::Crashed(format!("The planner's proposal is invalid: {}", reasons.join("; ")))
        })?;
        // Nobody reads these before they are shared, and they quote what commands printed.
        let mask = crate::runner::job::quoting(&self.spec.config, self.target);
        for issue in &mut issues {
            [&mut issue.title, &mut issue.body].into_iter().chain(&mut issue.done).for_each(|text| *text = mask(text));
        }
        Ok(Finding::Issues(issues))
    }

    fn issues_so_far(&self) -> Vec<EarlierIssue> {
        let (outcome, planning) = (self.outcome, &self.outcome.planning);
        let opened = outcome.items.iter().zip(&outcome.standing.parts).map(|(item, part)| EarlierIssue {
            title: item.entry.spec.title.clone(),
            state: match part.state {
                WorkState::Cancelled => "cancelled",
                WorkState::Closed => "closed",
                WorkState::Open | WorkState::Underway | WorkState::Ready | WorkState::Landed => "made",
            },
            summary: clip(&item.change.description(None), SUMMARY_LIMIT),
        });
        let dropped =
            (1..).zip(planning.issues()).filter(|(at, _)| planning.opened.iter().all(|it| it.position != *at));
        let dropped = dropped.map(|(_, issue)| EarlierIssue {
            title: issue.title.clone(),
            state: "dropped",
            summary: String::new(),
        });
        opened.chain(dropped).collect()
    }
}
