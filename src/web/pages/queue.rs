//! What waits for a person's verdict: changes, reviews and approvals.

use std::collections::HashSet;

use maud::{Markup, html};

use super::parts::review_path;
use super::state;
use crate::error::Result;
use crate::model::Status;
use crate::model::outcome::State;
use crate::model::record::REVIEW_WORK_TYPE;
use crate::ops::Session;
use crate::ops::inbox::Need;
use crate::ops::view::clip;
use crate::store::ItemFilter;

/// So many of each sort are listed; the next move up as these are decided.
const LISTED: usize = 50;

pub struct Queue {
    pub total: usize,
    waiting: Vec<Waiting>,
}

struct Waiting {
    id: String,
    title: String,
    state: State,
    why: String,
}

pub fn is_for_review(need: &Need) -> bool {
    matches!(need.kind, "ready" | "change" | "approval" | "reviewed")
}

impl Queue {
    pub fn read(session: &Session, needs: &[Need]) -> Result<Self> {
        let needs: Vec<_> = needs.iter().filter(|need| is_for_review(need)).collect();
        let mut waiting: Vec<_> = needs.iter().take(LISTED).map(|need| Waiting::for_need(need)).collect();
        let open = ItemFilter::with_status(&[Status::Ready, Status::Picked, Status::Running]);
        let open = ItemFilter { work_type: Some(REVIEW_WORK_TYPE.to_owned()), limit: Some(LISTED), ..open };
        let (reviews, count) = session.read(|map| {
            let mut reviews = Vec::new();
            for review in map.list(&open)? {
                let Some(target) = review.spec.reviews.map(|key| map.entry(key)).transpose()?.flatten() else {
                    continue;
                };
                let why = review.worker().map_or("Waits for a review".to_owned(), |it| format!("{it} is reviewing it"));
                reviews.push(Waiting {
                    id: target.id(),
                    title: clip(&target.spec.title, 160),
                    state: State::Reviewing,
                    why,
                });
            }
            Ok((reviews, map.counts_where(&open)?.total as usize))
        })?;
        let unlisted = needs.len().saturating_sub(LISTED) + count.saturating_sub(LISTED);
        let mut seen = HashSet::new();
        waiting.extend(reviews);
        waiting.retain(|it| seen.insert(it.id.clone()));
        Ok(Self { total: waiting.len() + unlisted, waiting })
    }

    pub fn first(&self) -> Option<&str> {
        self.waiting.first().map(|it| it.id.as_str())
    }

    pub fn list(&self, current: &str) -> Markup {
        html! {
            @if self.waiting.is_empty() { p.soft { "Nothing else waits for you." } } @else {
                ul.rows.card {
                    @for it in &self.waiting {
                        li id={ "queued-" (it.id) } {
                            span.mark { (state::icon(it.state)) }
                            div {
                                a.row.clamped href=(review_path(&it.id))
                                    aria-current=[(it.id == current).then_some("true")] { (it.title) }
                                p.soft.clamped { (it.why) }
                            }
                        }
                    }
                }
            }
            @if self.total > self.waiting.len() { p.more.soft { "And " (self.total - self.waiting.len()) " more." } }
        }
    }
}

impl Waiting {
    fn for_need(need: &Need) -> Self {
        let (state, why) = match need.kind {
            "ready" => (State::Ready, State::Ready.label().to_owned()),
            _ => (State::NeedsYou, super::parts::sentence(&need.why)),
        };
        Self { id: need.id.clone(), title: need.title.clone(), state, why }
    }
}
