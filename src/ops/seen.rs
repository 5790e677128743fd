//! A decision names what was seen, and is refused once that has moved on.

use super::diff::fetch_commits;
use super::outcome::WorkItem;
use super::patch::{self, ChangedFile};
use super::prelude::*;
use super::work::{NO_COMMIT, Work};
use crate::git::{DiffLayout, Repo, Sides, parse_oid};
use crate::model::outcome::Step;
use crate::store::Confirmation;

/// A refusal names at most this many files.
const NAMED_FILES: usize = 20;

/// Writes a decision. On a shared map it is taken against the remote's latest, where that is in reach.
pub fn decide<T>(session: &Session, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
    if session.store.remote_tip()?.is_none() {
        return session.write(change);
    }
    let (reply, confirmation) = session.confirm(change)?;
    if let Confirmation::Provisional(why) = confirmation {
        session.notice(format!("saved here, but not shared yet: {why}"));
    }
    Ok(reply)
}

/// The work that a caller has seen of an item.
pub struct Seen {
    key: Key,
    name: String,
    work_of: fn(&Map, &WorkItem) -> Result<Work>,
}

impl Seen {
    /// A caller who names no commit means the one that this clone has, since they cannot have seen a later one.
    pub fn new(
        map: &Map,
        entry: MapItem,
        named: Option<&str>,
        work_of: fn(&Map, &WorkItem) -> Result<Work>,
    ) -> Result<Self> {
        let key = entry.key;
        let name = match super::input::optional(named).map(|name| name.to_lowercase()) {
            Some(name) if name == NO_COMMIT || name.bytes().all(|byte| byte.is_ascii_hexdigit()) => name,
            Some(_) => return Err(Error::bad_request(format!("`commit` is a commit's id, its start, or {NO_COMMIT}"))),
            None => work_of(map, &WorkItem::of(map, entry)?)?.name().to_owned(),
        };
        Ok(Self { key, name, work_of })
    }

    /// As [`decide`], unless the work has moved on. The refusal says what changed.
    pub fn decide<T>(
        &self,
        session: &Session,
        mut change: impl FnMut(&mut Tx, WorkItem, &Work) -> Result<T>,
    ) -> Result<T> {
        let mut moved = None;
        let decided = decide(session, |tx| {
            moved = None;
            let work_item = WorkItem::load(tx, self.key)?;
            let work = (self.work_of)(tx, &work_item)?;
            if work.stands_for(&self.name) {
                return change(tx, work_item, &work);
            }
            let refusal = format!("{} has moved on from {:.8} to {:.8}", work_item.entry.id(), self.name, work.name());
            moved = Some((work_item, work));
            Err(Error::invalid(refusal))
        });
        // Git may have to fetch, which a transaction must not wait for.
        decided.map_err(|error| match moved {
            Some((work_item, work)) => self.explain(session, error, &work_item, &work),
            None => error,
        })
    }

    fn explain(&self, session: &Session, refusal: Error, work_item: &WorkItem, work: &Work) -> Error {
        let what = match session.users_repo().and_then(|repo| self.changed_since(repo, work_item, work)) {
            None if self.name == NO_COMMIT => "All of it is new".to_owned(),
            None => "This clone lacks a commit to tell what changed".to_owned(),
            Some(files) if files.is_empty() => "No file differs".to_owned(),
            Some(files) => {
                let named: Vec<_> = files.iter().take(NAMED_FILES).map(ToString::to_string).collect();
                let more = (files.len() > NAMED_FILES).then(|| format!(" and {} more", files.len() - NAMED_FILES));
                format!("Changed since: {}{}", named.join(", "), more.unwrap_or_default())
            }
        };
        Error::invalid(format!("{}. {what}", refusal.message)).hint(format!("diff {}", work_item.entry.id()))
    }

    /// `None` without both commits. An earlier version of a change may be only in the clone that made it.
    fn changed_since(&self, repo: &Repo, work_item: &WorkItem, work: &Work) -> Option<Vec<ChangedFile>> {
        let (seen, now) = if work.is_change {
            let (base, now) = fetch_commits(repo, work_item).ok()?;
            let (its_base, seen) = work_item.history.all::<Step>().find_map(|(_, step)| {
                let (base, commit) = match step {
                    Step::Made(made) => (&made.base, &made.commit),
                    Step::CaughtUp { base, commit, .. } => (base, commit),
                    _ => return None,
                };
                parse_oid(base).zip(parse_oid(commit)).filter(|_| commit.starts_with(&self.name))
            })?;
            // Replaying it on the new base keeps the target's new commits out of the answer.
            let replay = repo.replay(its_base, seen, base).ok()?;
            (if replay.conflict.is_none() { replay.tree } else { seen }, now)
        } else {
            let seen = Some(&self.name).filter(|name| *name != NO_COMMIT)?;
            (repo.commit_named(seen).ok()??, parse_oid(work.commit()?)?)
        };
        let text = repo.diff_text(Sides { from: seen, to: Some(now) }, None, DiffLayout::Patch).ok()?;
        Some(patch::sections(&text).iter().map(ChangedFile::from).collect())
    }
}
