//! What a planner is told of other work, so that it plans nothing twice.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::lookup::outcome_keys;
use super::planning;
use crate::model::outcome::gist;
use crate::model::{clip, counted};
use crate::ops::prelude::*;

const MAX_ITEMS: usize = 60;
const MAX_OUTCOMES: usize = 10;
const MAX_TITLES: usize = 12;
/// Those that are shown are chosen from this many items, in the order of picking, and from this many latest outcomes.
const CANDIDATE_ITEMS: usize = 5000;
const CANDIDATE_OUTCOMES: usize = 200;

/// Where not all fits, it has what shares most words with the brief.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Backlog {
    /// Items that have not ended, and are no part of the outcome that is being planned.
    pub items: Vec<OpenItem>,
    pub outcomes: Vec<OtherOutcome>,
    /// What there was no room for, and how to find it.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OpenItem {
    pub id: String,
    pub status: Status,
    /// Agents are to do it, or somebody is at work on it.
    pub is_taken: bool,
    pub title: String,
    /// Its start.
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OtherOutcome {
    pub id: String,
    /// Its start.
    pub brief: String,
    /// `applied`, `cancelled` or `not applied`.
    pub state: &'static str,
    /// Titles, each with what became of it.
    pub issues: Vec<String>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.outcomes.is_empty()
    }

    /// For the planner of the outcome `key`.
    pub fn read(map: &Map, key: Key) -> Result<Self> {
        let wanted = words(&planning(map, key)?.brief);
        let distance = |text: &str| Reverse(words(text).intersection(&wanted).count());
        let mut backlog = Self::default();

        let mut open = map.list(&ItemFilter { limit: Some(CANDIDATE_ITEMS), ..ItemFilter::unsettled() })?;
        let unread = (map.counts_where(&ItemFilter::unsettled())?.total as usize).saturating_sub(open.len());
        open.retain(|entry| entry.spec.plan != Some(key) && entry.spec.reviews.is_none());
        open.sort_by_cached_key(|entry| distance(&entry.spec.title));
        backlog.leave_out(unread + open.len().saturating_sub(MAX_ITEMS), "open item", "search <words>");
        let assigned = HashSet::<Key>::from_iter(map.assigned(None, None)?.into_iter().map(|(key, _)| key));
        backlog.items.extend(open.iter().take(MAX_ITEMS).map(|entry| OpenItem {
            id: entry.id(),
            status: entry.status,
            is_taken: assigned.contains(&entry.key) || entry.status.is_held() || entry.status == Status::InReview,
            title: clip(&entry.spec.title, 160),
            description: clip(&gist(&entry.spec.description), 160),
        }));

        let keys = Vec::from_iter(outcome_keys(map)?.into_iter().rev().filter(|other| *other != key));
        // One that this version cannot read is only counted.
        let latest = keys.iter().take(CANDIDATE_OUTCOMES).filter_map(|key| Some((*key, planning(map, *key).ok()?)));
        let mut others = Vec::from_iter(latest);
        others.sort_by_cached_key(|(_, other)| distance(&other.brief));
        others.truncate(MAX_OUTCOMES);
        backlog.leave_out(keys.len() - others.len(), "outcome", "outcome list");
        for (key, other) in others {
            let entries = map.list(&ItemFilter { plan: Some(key), ..ItemFilter::default() })?;
            let fate = |it: &MapItem| if it.has_landed() { "landed".to_owned() } else { it.status.to_string() };
            let opened = entries.iter().filter(|it| it.spec.reviews.is_none()).map(|it| (&it.spec.title, fate(it)));
            let proposed =
                other.issues().iter().filter(|_| entries.is_empty()).map(|it| (&it.title, "proposed".into()));
            let mut issues =
                Vec::from_iter(opened.chain(proposed).map(|(it, fate)| format!("{} ({fate})", clip(it, 100))));
            if issues.len() > MAX_TITLES {
                let more = issues.split_off(MAX_TITLES).len();
                issues.push(format!("and {more} more"));
            }
            let state = match () {
                () if other.is_cancelled() => "cancelled",
                () if other.opened.is_empty() => "not applied",
                () => "applied",
            };
            let (id, brief) = (key.id(&other.brief), clip(&other.brief, 400));
            backlog.outcomes.push(OtherOutcome { id, brief, state, issues });
        }
        Ok(backlog)
    }

    fn leave_out(&mut self, count: usize, noun: &str, finder: &str) {
        let line = || format!("Left out: {}. See `{}`.", counted(count, noun), command(finder));
        self.left_out.extend((count > 0).then(line));
    }
}

/// Short words are in nearly everything.
fn words(text: &str) -> HashSet<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3).map(str::to_lowercase).collect()
}
