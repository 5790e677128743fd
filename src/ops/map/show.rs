//! The whole map, and its totals.

use std::collections::HashMap;

use crate::ops::input;
use crate::ops::prelude::*;
use crate::ops::view::{Brief, ItemView, LinkView};

/// Show every item and link
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowMap {
    /// Only the items of this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct WholeMap {
    /// In the order of picking.
    pub items: Vec<ItemView>,
    pub links: Vec<LinkView>,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Operation for ShowMap {
    type Reply = WholeMap;

    fn run(self, session: &Session) -> Result<WholeMap> {
        session.read(|map| WholeMap::of(map, input::optional_plan(map, self.plan.as_deref())?))
    }
}

impl WholeMap {
    pub fn of(map: &Map, plan: Option<Key>) -> Result<Self> {
        let entries = map.list(&ItemFilter { plan, ..Default::default() })?;
        let ids: HashMap<_, _> = entries.iter().map(|entry| (entry.key, entry.id())).collect();
        let mut links = Vec::new();
        let reviews = entries.iter().filter_map(|entry| Some((entry.key, LinkView::REVIEWS, entry.spec.reviews?)));
        let stored = map.links()?.into_iter().map(|(from, relation, to)| (from, relation.word(), to));
        for (from, kind, to) in stored.chain(reviews) {
            match (ids.get(&from), ids.get(&to)) {
                (Some(from), Some(to)) => links.push(LinkView { from: from.clone(), kind, to: to.clone() }),
                (None, None) => {}
                _ => links.push(LinkView::new(map, from, kind, to)?),
            }
        }
        Ok(Self { items: ItemView::list(map, entries)?, links, counts: map.counts(plan)? })
    }
}

/// Count the items by status, and show what is in flight and what is next
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapStatus {
    /// Only the items of this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    #[serde(flatten)]
    pub counts: Counts,
    /// Up to twenty that are picked, running or in review.
    pub in_flight: Vec<ItemView>,
    /// The first five that are ready.
    pub ready: Vec<Brief>,
    /// Records that the remote was not seen to have.
    pub unsent: usize,
}

impl Operation for MapStatus {
    type Reply = Overview;

    fn run(self, session: &Session) -> Result<Overview> {
        session.read(|map| {
            let plan = input::optional_plan(map, self.plan.as_deref())?;
            let first =
                |most, statuses| map.list(&ItemFilter { plan, limit: Some(most), ..ItemFilter::with_status(statuses) });
            let in_flight = ItemView::list(map, first(20, &[Status::Picked, Status::Running, Status::InReview])?)?;
            Ok(Overview {
                counts: map.counts(plan)?,
                in_flight: in_flight.into_iter().map(ItemView::abridged).collect(),
                ready: first(5, &[Status::Ready])?.iter().map(Brief::of).collect(),
                unsent: session.unsent(),
            })
        })
    }
}
