//! A verdict: somebody's judgement of one commit of an item's work.
//!
//! A review item, a runner's reviewer, `land` and an approval each store theirs in a record of their own. They are all
//! read as a [`Verdict`], and one rule says whether it still holds.

use std::fmt;

use super::outcome::WorkItem;
use super::prelude::*;
use super::view::clip;
use super::work::Work;
use crate::model::outcome::{Critic, Step};
use crate::model::record::{Approval, Decision, Judgement};

crate::model::words! {
    VerdictKind { Review = "review", Approval = "approval", Land = "land" }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Verdict {
    pub kind: VerdictKind,
    pub verdict: Judgement,
    pub by: String,
    /// Null for a verdict that was given ahead of any commit. It holds for whatever work follows.
    pub commit: Option<String>,
    /// Whether the work is still that commit, or a clean replay of it.
    pub is_current: bool,
    pub at: Timestamp,
}

impl Verdict {
    /// The approvals that stand, the last review and the last `land`, oldest first.
    pub fn all(map: &Map, work_item: &WorkItem, work: &Work) -> Result<Vec<Self>> {
        let reviews = map.list(&ItemFilter { reviews: Some(work_item.key()), ..Default::default() })?;
        let of_items = reviews.iter().filter_map(|review| {
            let given = review.verdict.as_ref()?;
            let commit = given.commit.as_deref();
            Some(Self::on(work, commit, VerdictKind::Review, given.verdict, &given.reviewer, review.updated))
        });
        let given: Vec<_> = of_items.chain(Self::of_steps(work_item, work)).collect();
        let last = |kind| given.iter().filter(|it| it.kind == kind).max_by_key(|it| it.at).cloned();
        let mut all = Self::approvals(work_item, work);
        all.extend(last(VerdictKind::Review).into_iter().chain(last(VerdictKind::Land)));
        all.sort_by_key(|verdict| verdict.at);
        Ok(all)
    }

    /// The approvals that stand, oldest first. Two clones may each have given one.
    pub fn approvals(work_item: &WorkItem, work: &Work) -> Vec<Self> {
        let given = work_item.history.live::<Approval>().filter(|(_, it)| it.status == Decision::Approved);
        let given = given.filter(|_| !work_item.entry.awaits_approval()).map(|(record, approval)| {
            let by = approval.person.as_deref().unwrap_or(record.writer_name());
            Self::on(work, approval.commit.as_deref(), VerdictKind::Approval, Judgement::Complete, by, record.at())
        });
        given.collect()
    }

    fn of_steps(work_item: &WorkItem, work: &Work) -> Vec<Self> {
        let (mut verdicts, mut reviewer) = (Vec::new(), "");
        for (record, step) in work_item.history.all::<Step>() {
            let (commit, kind, verdict, by) = match step {
                Step::Claimed(claim) => {
                    reviewer = &claim.reviewer;
                    continue;
                }
                Step::Approved { commit, reviewed: true } => {
                    (commit, VerdictKind::Review, Judgement::Complete, reviewer)
                }
                Step::SentBack { commit, source: Critic::Reviewer, .. } => {
                    (commit, VerdictKind::Review, Judgement::NotComplete, reviewer)
                }
                Step::Enqueued { commit, by_person: true } => {
                    (commit, VerdictKind::Land, Judgement::Complete, record.writer_name())
                }
                _ => continue,
            };
            verdicts.push(Self::on(work, Some(commit), kind, verdict, by, record.at()));
        }
        verdicts
    }

    fn on(work: &Work, commit: Option<&str>, kind: VerdictKind, verdict: Judgement, by: &str, at: Timestamp) -> Self {
        let is_current = commit.is_none_or(|commit| work.stands_for(commit));
        Self { kind, verdict, by: clip(by, 200), commit: commit.map(|it| clip(it, 200)), is_current, at }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let work = self.commit.as_ref().map_or("it".to_owned(), |commit| format!("{commit:.8}"));
        match self.kind {
            VerdictKind::Review => write!(f, "{} found {work} {}", self.by, self.verdict)?,
            VerdictKind::Approval => write!(f, "{} approved {work}", self.by)?,
            VerdictKind::Land => write!(f, "{} asked to land {work}", self.by)?,
        }
        f.write_str(if self.is_current { "" } else { ", and the work has moved on since" })
    }
}
