//! One screen for the start of a day: what needs a person, what is moving, what ended and what it cost.

use super::inbox::{Need, ShowInbox};
use super::input::{self, Page};
use super::item::why_reserved;
use super::prelude::*;
use super::view::ItemView;
use crate::model::record::{Cancel, Close, Fail, Land};
use crate::store::{Sort, Taker, calendar, now};

/// Each part names this many items, and counts the rest.
const SHOWN: usize = 4;

/// Show what needs you, what is moving, what ended, and what it cost
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowStatus {
    /// What ended and was spent from then on, such as yesterday, 12h or 2030-01-31 [default: yesterday]
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Briefing {
    pub since: Timestamp,
    /// The start of the inbox.
    pub needs_you: Part<Need>,
    pub overdue: Part<ItemView>,
    pub in_flight: Part<ItemView>,
    pub landed: Part<ItemView>,
    /// Closed without landing.
    pub closed: Part<ItemView>,
    pub failed: Part<ItemView>,
    pub cancelled: Part<ItemView>,
    /// The first of what is ready for the caller.
    pub next: Vec<ItemView>,
    /// Null unless an agent reported it, as are the tokens.
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    #[serde(flatten)]
    pub counts: Counts,
    /// Records that the remote was not seen to have.
    pub unsent: usize,
}

/// The first few of a list.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "PartOf{T}")]
pub struct Part<T> {
    pub items: Vec<T>,
    pub total: usize,
}

impl Operation for ShowStatus {
    type Reply = Briefing;

    fn run(self, session: &Session) -> Result<Briefing> {
        let (calendar, page) = (calendar(), Page { limit: Some(SHOWN), offset: 0 });
        let since = input::optional(self.since.as_deref());
        let since = calendar.since(since.as_deref().unwrap_or("yesterday")).map_err(Error::bad_request)?;
        let (inbox, taker) = (ShowInbox { page }.run(session)?, Taker { keys: session.own_keys(), now: now() });
        session.read(|map| {
            let views = |entries| {
                Ok::<_, Error>(Vec::from_iter(ItemView::list(map, entries)?.into_iter().map(ItemView::abridged)))
            };
            let listed = |filter| {
                let (entries, paging) = page.of_items(map, filter)?;
                Ok::<_, Error>(Part { items: views(entries)?, total: paging.total })
            };
            let ended = |(total, keys): (u32, Vec<Key>)| {
                Ok::<_, Error>(Part { items: views(map.entries(keys)?)?, total: total as usize })
            };
            let (closed, (cost_usd, tokens)) = ([Status::Closed, Status::ClosedPartial], map.spent_since(since)?);
            let mut free = ItemFilter {
                free_for: Some(taker.clone()),
                unassigned: true,
                limit: Some(SHOWN),
                ..ItemFilter::with_status(&[Status::Ready])
            };
            let mut next = Vec::new();
            // Parts of a gate that is reserved pass the filter.
            while next.len() < SHOWN {
                let entries = map.list(&free)?;
                let is_last = entries.len() < SHOWN;
                for entry in entries {
                    if next.len() < SHOWN && why_reserved(map, &entry, &taker)?.is_none() {
                        next.push(entry);
                    }
                }
                if is_last {
                    break;
                }
                free.offset += SHOWN;
            }
            Ok(Briefing {
                since,
                needs_you: Part { items: inbox.inbox.clone(), total: inbox.paging.total },
                overdue: listed(ItemFilter {
                    due_before: Some(calendar.today()),
                    sort: Sort::Due,
                    ..ItemFilter::unsettled()
                })?,
                in_flight: listed(ItemFilter::with_status(&[Status::Picked, Status::Running, Status::InReview]))?,
                landed: ended(map.ended_since::<Land>(since, &closed, SHOWN)?)?,
                closed: ended(map.ended_since::<Close>(since, &closed, SHOWN)?)?,
                failed: ended(map.ended_since::<Fail>(since, &[Status::Failed], SHOWN)?)?,
                cancelled: ended(map.ended_since::<Cancel>(since, &[Status::Cancelled], SHOWN)?)?,
                next: views(next)?,
                cost_usd,
                tokens,
                counts: map.counts(None)?,
                unsent: session.unsent(),
            })
        })
    }
}
