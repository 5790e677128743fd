//! Follows an item's work through `commit --amend` and `rebase`.
//!
//! Git copies a commit's note to the commit that replaces it. A commit that has an item's note, and that none of the
//! item's logs names, is therefore a rewrite. It is logged, so that every clone sees the same work.

use super::outcome::WorkItem;
use super::prelude::*;
use super::work::{REPLAY_LOG, REWRITE_LOG, work_logs};
use crate::git::{Oid, Repo, parse_oid};
use crate::model::record::{Log, Submit};

struct Rewritten {
    /// When the replaced commit was logged.
    logged_at: Timestamp,
    key: Key,
    old: Oid,
    candidates: Vec<Oid>,
}

/// Logs the rewrites that have happened since the last call. Where the notes have not moved, it reads one ref.
pub fn follow(session: &Session) {
    let followed = session.store.take_new_ties(|ties| {
        let mut found = session.store.read(|map| {
            let found = ties.iter().map(|(key, commits)| Rewritten::find(session, map, *key, commits));
            found.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        })?;
        // An item and its fixes may be rebased together, and the latest of them must stay the latest.
        found.sort_by_key(|rewritten| rewritten.logged_at);
        found.iter().try_for_each(|rewritten| rewritten.record(session))
    });
    if let Err(error) = followed {
        session.notice(format!("an amended or rebased commit is not logged yet: {error}"));
    }
}

impl Rewritten {
    fn find(session: &Session, map: &Map, key: Key, tied: &[Oid]) -> Result<Option<Self>> {
        let logs = work_logs(map, key)?;
        let logged: Vec<_> =
            logs.iter().filter_map(|log| Some((parse_oid(log.commit.as_deref()?)?, log.created_at))).collect();
        let candidates: Vec<_> = tied.iter().copied().filter(|new| logged.iter().all(|(old, _)| old != new)).collect();
        let Some(&(old, logged_at)) = logged.first().filter(|_| !candidates.is_empty()) else { return Ok(None) };
        let Some(entry) = map.entry(key)? else { return Ok(None) };
        // If the latest commit has no note to copy, the new ones stand for earlier work.
        let is_followed = session.store.repo().has_object(old)
            && session.store.items_tied_to(old)?.contains(&key)
            && !map.has_newer_records(key.into())?
            && !WorkItem::of(map, entry)?.is_runners_work();
        Ok(is_followed.then_some(Self { logged_at, key, old, candidates }))
    }

    fn record(&self, session: &Session) -> Result<()> {
        let (repo, old) = (session.store.repo(), self.old.to_string());
        let Some(new) = latest(repo, &self.candidates)? else { return Ok(()) };
        // The note of a version that has since been replaced may arrive late from another clone.
        if repo.commit_seconds(new)? < repo.commit_seconds(self.old)? {
            return Ok(());
        }
        // Where git cannot tell, a person is asked again.
        let is_replay = repo.is_clean_replay(self.old, new).unwrap_or(false);
        let new = new.to_string();
        let (category, summary) = match is_replay {
            true => (REPLAY_LOG, format!("Commit {old:.8} is now {new:.8}, with the same difference")),
            false => (REWRITE_LOG, format!("Commit {old:.8} was amended or rebased into {new:.8}, which differs")),
        };
        let log = Log { category: category.to_owned(), summary, commit: Some(new.clone()), ..Log::default() };
        session.store.write(session.worker(), |tx| {
            // Another process may have logged it just now.
            if work_logs(tx, self.key)?.into_iter().find_map(|log| log.commit).as_ref() != Some(&old) {
                return Ok(());
            }
            tx.put(self.key, log.clone())?;
            let history = tx.history(self.key)?;
            let is_handed_in = history.latest::<Submit>().is_some_and(|(_, it)| it.commit.as_ref() == Some(&old));
            if is_handed_in && !tx.get(self.key)?.status.is_settled() {
                tx.put_replacing(self.key, Submit { commit: Some(new.clone()) }, history.live_ids::<Submit>())?;
            }
            Ok(())
        })
    }
}

/// The last of a rebased series, or the last of several amends. Within one second, the checked-out one wins.
fn latest(repo: &Repo, commits: &[Oid]) -> Result<Option<Oid>> {
    let rank = |commit: Oid| -> Result<_> {
        Ok((repo.commit_seconds(commit)?, repo.head().map_or(Ok(false), |head| repo.contains(head, commit))?))
    };
    let Some(mut latest) = commits.first().copied() else { return Ok(None) };
    for commit in commits[1..].iter().copied() {
        if repo.contains(commit, latest)? || (!repo.contains(latest, commit)? && rank(commit)? > rank(latest)?) {
            latest = commit;
        }
    }
    Ok(Some(latest))
}
