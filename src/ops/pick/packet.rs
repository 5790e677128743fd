//! The packet: all that a worker needs to start, in a size that does not grow with the map.

use std::collections::{BTreeMap, BTreeSet};

use crate::git::parse_oid;
use crate::ops::map::would_unlock;
use crate::ops::prelude::*;
use crate::ops::view::{ContextView, ItemDetails, ItemView, LinkView, LogView, clip};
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
    /// What earlier workers logged on it, newest first.
    pub logs: Vec<LogView>,
    /// On a review or a fix: the work in question.
    pub target: Option<Handoff>,
    /// What the items that it waited for left behind.
    pub upstream_handoffs: Vec<Handoff>,
    /// Prerequisites' commits that this repository does not have; fetch before starting.
    pub missing_commits: Vec<String>,
    pub relevant_contexts: Vec<ContextView>,
    pub source_links: Vec<SourceLink>,
    pub close_effect: CloseEffect,
    pub remaining: Counts,
    /// For each list that was cut short, the command that shows it whole.
    pub omitted: BTreeMap<&'static str, String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Handoff {
    pub item: ItemView,
    pub logs: Vec<LogView>,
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

impl Handoff {
    fn of(map: &Map, entry: &MapItem, logs: usize) -> Result<Self> {
        Ok(Self { item: ItemView::of(map, entry)?.abridged(), logs: abridged_logs(map, entry.key, logs)? })
    }
}

fn abridged_logs(map: &Map, key: Key, most: usize) -> Result<Vec<LogView>> {
    Ok(LogView::latest(map, key, most)?.into_iter().map(LogView::abridged).collect())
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

/// The contexts of the item and of the work that it is about, then those that share words with it.
fn recall(map: &Map, entry: &MapItem) -> Result<Vec<ContextView>> {
    let mut contexts = Vec::new();
    for key in [Some(entry.key), entry.spec.reviews, entry.spec.fixes, entry.spec.parent].into_iter().flatten() {
        let own = ContextView::latest(map, key, FEW + 1)?;
        contexts.extend(own.into_iter().map(|context| ContextView { score: Some(100.0), ..context }));
    }
    for hit in map.recall(&format!("{} {}", entry.spec.title, clip(&entry.spec.description, 600)), FEW)? {
        if let Some(record) = hit.memory.filter(|record| contexts.iter().all(|known| known.id != record.id)) {
            let found = ContextView::list(map, &[record])?;
            contexts.extend(found.into_iter().map(|context| ContextView { score: Some(hit.score), ..context }));
        }
    }
    Ok(contexts.into_iter().map(ContextView::abridged).collect())
}

impl Packet {
    pub(super) fn of(session: &Session, map: &Map, entry: &MapItem, peek: bool) -> Result<Box<Self>> {
        let item = ItemView::of(map, entry)?;
        let upstream = map.entries(entry.spec.after.iter().copied().take(FEW + 1))?;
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
            logs: abridged_logs(map, entry.key, FEW + 1)?,
            target: target.map(|target| Handoff::of(map, &target, 3)).transpose()?,
            upstream_handoffs: upstream.iter().map(|it| Handoff::of(map, it, 1)).collect::<Result<_>>()?,
            missing_commits: missing_commits(session, map, entry)?.into_iter().take(FEW).collect(),
            relevant_contexts: recall(map, entry)?,
            source_links: sources.into_iter().filter_map(source).collect(),
            close_effect: CloseEffect { would_unlock: unlocks.into_iter().map(ItemView::abridged).collect() },
            remaining: map.counts(None)?,
            omitted: BTreeMap::new(),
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
                ("links", cut(&mut self.links, 2 * most).then(|| trace.clone())),
                ("logs", cut(&mut self.logs, most).then(|| trace.clone())),
                ("relevant_contexts", cut(&mut self.relevant_contexts, most).then(|| "context list".to_owned())),
                ("upstream_handoffs", cut(&mut self.upstream_handoffs, most).then_some(trace)),
                ("target", target_logs.map(|target| format!("trace item {target}"))),
            ];
            self.omitted.extend(cuts.into_iter().filter_map(|(list, whole)| Some((list, command(whole?)))));
            if serde_json::to_vec(self)?.len() <= own + MAX_BYTES {
                break;
            }
        }
        Ok(())
    }
}

/// Tells whether anything was cut.
fn cut<T>(list: &mut Vec<T>, most: usize) -> bool {
    let was_longer = list.len() > most;
    list.truncate(most);
    was_longer
}
