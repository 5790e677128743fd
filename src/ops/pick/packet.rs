//! The packet: all that a worker needs to start, in a size that does not grow with the map.

use std::collections::BTreeSet;

use super::background::{Background, Handoff, cut};
use crate::git::parse_oid;
use crate::ops::map::would_unlock;
use crate::ops::prelude::*;
use crate::ops::view::{ItemDetails, ItemView, LinkView, clip};
use crate::ops::work::rewritten_commit;

/// Beyond the item's own text, as compact JSON. It leaves room for notices under 8 KB.
const MAX_BYTES: usize = 7000;
/// The most of any one list.
const FEW: usize = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Packet {
    pub item: ItemView,
    /// No other clone can have this pick.
    pub confirmed: bool,
    pub peek: bool,
    #[serde(flatten)]
    pub state: ItemDetails,
    pub links: Vec<LinkView>,
    #[serde(flatten)]
    pub background: Background,
    /// On a review or a fix: the work in question.
    pub target: Option<Handoff>,
    /// Prerequisites' commits that this repository does not have; fetch before starting.
    pub missing_commits: Vec<String>,
    pub source_links: Vec<SourceLink>,
    pub close_effect: CloseEffect,
    pub remaining: Counts,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SourceLink {
    pub relationship: &'static str,
    pub source_type: &'static str,
    pub source_id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CloseEffect {
    pub would_unlock: Vec<ItemView>,
}

pub(super) fn missing_commits(session: &Session, map: &Map, entry: &MapItem) -> Result<Vec<String>> {
    let Some(repo) = session.code() else { return Ok(Vec::new()) };
    let prerequisites = map.entries(entry.spec.reviews.iter().chain(&entry.spec.after).copied().take(4 * FEW))?;
    let mut commits = BTreeSet::new();
    for prerequisite in &prerequisites {
        let Some(commit) = prerequisite.commit.as_deref().and_then(parse_oid) else { continue };
        // No fetch brings a commit that was amended or rebased before it was pushed.
        let rewritten = if repo.has_object(commit) { None } else { rewritten_commit(map, prerequisite.key)? };
        commits.insert(rewritten.as_deref().and_then(parse_oid).unwrap_or(commit));
    }
    Ok(repo.lacking(commits).iter().map(ToString::to_string).collect())
}

impl Packet {
    pub(super) fn of(session: &Session, map: &Map, entry: &MapItem, peek: bool) -> Result<Box<Self>> {
        let item = ItemView::of(map, entry)?;
        let target = map.entries(entry.spec.reviews.or(entry.spec.fixes))?.pop();
        let sources =
            [("plan", item.plan_id.clone()), ("import", entry.spec.origin.as_deref().map(|it| clip(it, 200)))];
        let source = |(source_type, id)| Some(SourceLink { relationship: "scope", source_type, source_id: id? });
        let unlocks = ItemView::list(map, would_unlock(map, entry, FEW + 1)?)?;
        let mut packet = Box::new(Self {
            confirmed: entry.hold.as_ref().is_some_and(|hold| hold.confirmed || session.store.is_local()),
            peek,
            state: ItemDetails::of(map, entry)?,
            links: LinkView::around(map, entry, 2 * FEW + 1)?,
            background: Background::for_pick(map, entry, FEW)?,
            target: target.map(|target| Handoff::of(map, &target, 3).map(Handoff::abridged)).transpose()?,
            missing_commits: missing_commits(session, map, entry)?.into_iter().take(FEW).collect(),
            source_links: sources.into_iter().filter_map(source).collect(),
            close_effect: CloseEffect { would_unlock: unlocks.into_iter().map(ItemView::abridged).collect() },
            remaining: map.counts(None)?,
            item,
        });
        packet.fit()?;
        Ok(packet)
    }

    /// Cuts each list to a few, then further while the packet is too large, the least useful first.
    fn fit(&mut self) -> Result<()> {
        let own = serde_json::to_vec(&(&self.item, &self.state.conditions))?.len();
        for most in (0..=FEW).rev() {
            let id = self.item.id.clone();
            let (trace, target) = (format!("trace item {id}"), self.target.as_mut());
            let target_logs = target.and_then(|it| cut(&mut it.logs, most).then(|| it.item.id.clone()));
            let cuts = [
                ("would_unlock", cut(&mut self.close_effect.would_unlock, most).then(|| format!("map unlocks {id}"))),
                ("links", cut(&mut self.links, 2 * most).then_some(trace)),
                ("target", target_logs.map(|target| format!("trace item {target}"))),
            ];
            self.background.cut_to(most);
            self.background.omitted.extend(cuts.into_iter().filter_map(|(list, whole)| Some((list, command(whole?)))));
            if serde_json::to_vec(self)?.len() <= own + MAX_BYTES {
                break;
            }
        }
        Ok(())
    }
}
