//! Which commit holds an item's work, whether a runner made it or a worker logged it.

use super::outcome::WorkItem;
use super::prelude::*;
use super::view::{LogView, MemoryView};

/// Names the work of an item that has no commit yet.
pub const NO_COMMIT: &str = "none";
/// The kind of log that `review evidence` writes. It describes the work, and is no part of it.
pub const EVIDENCE_LOG: &str = "evidence";
/// The kind of log whose commit replaces that of the log before it, and holds another difference.
pub const REWRITE_LOG: &str = "rewrite";
/// The kind of log whose commit replaces that of the log before it, and holds the same difference.
pub const REPLAY_LOG: &str = "clean_replay";
const MAX_LOGS: usize = 500;

/// The version of an item's work that a verdict is about.
#[derive(Debug, Clone)]
pub struct Work {
    /// A runner made it. Other work is known from its logs.
    pub is_change: bool,
    /// The commits that hold this same difference, oldest first.
    commits: Vec<String>,
}

impl WorkItem {
    pub fn is_runners_work(&self) -> bool {
        self.change.made.is_some() && !self.is_picked_by_hand()
    }
}

impl Work {
    pub fn of(map: &Map, work_item: &WorkItem) -> Result<Self> {
        if work_item.is_runners_work() {
            return Ok(Self::of_change(work_item));
        }
        let logs = logs_with_fixes(map, &work_item.entry)?;
        let Some(latest) = logs.iter().find(|log| log.commit.is_some()) else {
            return Ok(Self { is_change: false, commits: Vec::from_iter(work_item.entry.commit.clone()) });
        };
        let (mut commits, mut was_replayed) = (Vec::new(), true);
        for log in logs.iter().filter(|log| log.item_id == latest.item_id) {
            let Some(commit) = &log.commit else { continue };
            if commits.last() != Some(commit) {
                if !was_replayed {
                    break;
                }
                commits.push(commit.clone());
            }
            was_replayed = log.kind == REPLAY_LOG;
        }
        commits.reverse();
        Ok(Self { is_change: false, commits })
    }

    pub fn of_change(WorkItem { change, .. }: &WorkItem) -> Self {
        let commits = change.replayed_from.iter().chain(change.head());
        Self { is_change: true, commits: commits.map(ToString::to_string).collect() }
    }

    /// The work as it will be once `commit` is logged.
    pub fn after_logging(self, commit: Option<&str>) -> Self {
        match commit.filter(|commit| !self.is_change && self.commit() != Some(commit)) {
            Some(commit) => Self { commits: vec![commit.to_owned()], ..self },
            None => self,
        }
    }

    pub fn commit(&self) -> Option<&str> {
        self.commits.last().map(String::as_str)
    }

    /// What a decision passes as its `commit`.
    pub fn name(&self) -> &str {
        self.commit().unwrap_or(NO_COMMIT)
    }

    /// Unlike the name, this stays the same through a clean replay.
    pub fn version(&self) -> &str {
        self.commits.first().map_or(NO_COMMIT, String::as_str)
    }

    /// Whether it holds the same difference as the commit whose id starts with `seen`.
    pub fn stands_for(&self, seen: &str) -> bool {
        seen == self.name() || self.commits.iter().any(|commit| commit.starts_with(seen))
    }
}

/// Refuses a log that would pass new work off as a replay of approved work.
pub fn ensure_kind_is_free(kind: &str) -> Result<()> {
    match kind {
        REPLAY_LOG => Err(Error::bad_request(format!("only git-planr itself writes a log of the kind {kind}"))),
        _ => Ok(()),
    }
}

/// An item, after the fixes that its reviews called for.
pub fn with_fixes(map: &Map, entry: &MapItem) -> Result<Vec<MapItem>> {
    let reviews = map.list(&ItemFilter { reviews: Some(entry.key), ..Default::default() })?;
    let blockers = map.entries(reviews.iter().flat_map(|review| review.spec.after.clone()))?;
    Ok(blockers.into_iter().filter(|it| it.spec.fixes == Some(entry.key)).chain([entry.clone()]).collect())
}

/// The logs that are part of an item's own work, newest first.
pub fn work_logs(map: &Map, key: Key) -> Result<Vec<LogView>> {
    Ok(LogView::latest(map, key, MAX_LOGS)?.into_iter().filter(|log| log.kind != EVIDENCE_LOG).collect())
}

/// The work logs of an item and of its fixes, newest first.
pub fn logs_with_fixes(map: &Map, entry: &MapItem) -> Result<Vec<LogView>> {
    let mut logs =
        with_fixes(map, entry)?.iter().map(|it| work_logs(map, it.key)).collect::<Result<Vec<_>>>()?.concat();
    logs.sort_by_key(|log| std::cmp::Reverse(log.created_at));
    Ok(logs)
}

/// The commit that an amend or a rebase has put in the place of the item's last.
pub fn rewritten_commit(map: &Map, key: Key) -> Result<Option<String>> {
    let latest = work_logs(map, key)?.into_iter().find(|log| log.commit.is_some());
    Ok(latest.filter(|log| [REWRITE_LOG, REPLAY_LOG].contains(&log.kind.as_str())).and_then(|log| log.commit))
}
