//! All that a person needs to decide on an item's work, apart from its diff.

use crate::model::outcome::Made;
use crate::ops::approval;
use crate::ops::outcome::{ChangeView, Following, OutcomeEvent, WorkItem};
use crate::ops::prelude::*;
use crate::ops::verdict::Verdict;
use crate::ops::view::{ApprovalView, ItemView, LogView, MemoryView};
use crate::ops::work::{Work, with_fixes};

const LOGS_PER_REVIEW: usize = 10;
const MAX_FINDINGS: usize = 8;
/// The kinds of event in which a check, a reviewer or a person judges a change.
const FINDINGS: [&str; 5] = ["checked", "check_failed", "reviewed", "ejected", "revision_requested"];

/// It comes from one read of the map, so that no decision names a later commit than the rest describes.
pub struct WorkUnderReview {
    pub work: Work,
    pub approval: ApprovalView,
    pub verdicts: Vec<Verdict>,
    /// `None` unless the item is assigned to agents.
    pub change: Option<ChangeView>,
    /// What the change's maker says of it.
    pub summary: Option<String>,
    /// What the change's checks and reviewers found, newest first.
    pub findings: Vec<OutcomeEvent>,
    pub open_review: Option<ItemView>,
    /// The logs of the item's reviews and fixes.
    pub review_logs: Vec<LogView>,
}

impl WorkUnderReview {
    pub fn read(session: &Session, item: &str) -> Result<Self> {
        session.read(|map| {
            let work_item = WorkItem::find(map, item)?;
            let (key, work) = (work_item.key(), Work::of(map, &work_item)?);
            let mut following = match work_item.change.is_assigned() {
                true => Following::read(map, &session.state_dirs()?, &[key])?,
                false => Following::default(),
            };
            let findings = following.events.into_iter().filter(|event| FINDINGS.contains(&event.kind.as_str()));
            let reviews = map.list(&ItemFilter { reviews: Some(key), ..ItemFilter::default() })?;
            let fixes = with_fixes(map, &work_item.entry)?.into_iter().map(|it| it.key).filter(|it| *it != key);
            let logs = reviews.iter().map(|it| it.key).chain(fixes).map(|it| LogView::latest(map, it, LOGS_PER_REVIEW));
            let open_review = reviews.iter().find(|review| !review.status.is_settled());
            Ok(Self {
                approval: approval::current(map, &work_item.entry)?,
                verdicts: Verdict::all(map, &work_item, &work)?,
                change: following.progress.pop(),
                summary: work_item.change.made.and_then(|Made { summary, .. }| summary),
                findings: findings.take(MAX_FINDINGS).collect(),
                open_review: open_review.map(|review| ItemView::of(map, review)).transpose()?,
                review_logs: logs.collect::<Result<Vec<_>>>()?.concat(),
                work,
            })
        })
    }
}
