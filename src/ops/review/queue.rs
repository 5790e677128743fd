//! What waits for a person's verdict: changes, reviews and approvals.

use std::collections::HashSet;

use crate::model::record::REVIEW_WORK_TYPE;
use crate::ops::inbox::Need;
use crate::ops::prelude::*;
use crate::ops::view::clip;

/// At most this many inbox entries are listed, and as many reviews.
const LISTED: usize = 50;

pub struct ReviewQueue {
    /// Also counts those that are not listed.
    pub total: usize,
    pub waiting: Vec<QueueRow>,
}

pub struct QueueRow {
    pub id: String,
    pub title: String,
    pub awaits: Awaited,
}

pub enum Awaited {
    Landing,
    Decision { why: String },
    Review { reviewer: Option<String> },
}

impl ReviewQueue {
    /// `needs` is the whole inbox.
    pub fn read(session: &Session, needs: &[Need]) -> Result<Self> {
        let needs: Vec<_> = needs.iter().filter(|need| need.is_for_review()).collect();
        let mut waiting: Vec<_> = needs.iter().take(LISTED).map(|need| QueueRow::for_need(need)).collect();
        let (reviews, count) = session.read(open_reviews)?;
        let unlisted = needs.len().saturating_sub(LISTED) + count.saturating_sub(LISTED);
        let mut seen = HashSet::new();
        waiting.extend(reviews);
        waiting.retain(|it| seen.insert(it.id.clone()));
        Ok(Self { total: waiting.len() + unlisted, waiting })
    }

    pub fn first(&self) -> Option<&str> {
        self.waiting.first().map(|it| it.id.as_str())
    }
}

/// The targets of the first open reviews, and how many reviews are open.
fn open_reviews(map: &Map) -> Result<(Vec<QueueRow>, usize)> {
    let open = ItemFilter::with_status(&[Status::Ready, Status::Picked, Status::Running]);
    let open = ItemFilter { work_type: Some(REVIEW_WORK_TYPE.to_owned()), limit: Some(LISTED), ..open };
    let mut waiting = Vec::new();
    for review in map.list(&open)? {
        let Some(target) = review.spec.reviews.map(|key| map.entry(key)).transpose()?.flatten() else { continue };
        let awaits = Awaited::Review { reviewer: review.worker().map(str::to_owned) };
        waiting.push(QueueRow { id: target.id(), title: clip(&target.spec.title, 160), awaits });
    }
    Ok((waiting, map.counts_where(&open)?.total as usize))
}

impl QueueRow {
    fn for_need(need: &Need) -> Self {
        let awaits = match need.kind {
            "ready" => Awaited::Landing,
            _ => Awaited::Decision { why: need.why.clone() },
        };
        Self { id: need.id.clone(), title: need.title.clone(), awaits }
    }
}
