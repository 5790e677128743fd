//! An outcome's changes as one difference.

use super::{Unlanded, stacks_of};
use crate::git::{Oid, Repo, parse_oid};
use crate::ops::prelude::*;
use crate::workspace::{Combined, Freshness, Origin, Version, combine};

/// What the map says of an outcome's changes. It is read first, so that no read of the map waits for git.
pub struct OutcomeChanges {
    landed: Vec<Oid>,
    /// With their prerequisites from elsewhere, each after its own.
    unlanded: Vec<Unlanded>,
}

impl OutcomeChanges {
    pub fn read(map: &Map, outcome: Key) -> Result<Self> {
        let items = map.list(&ItemFilter { plan: Some(outcome), ..ItemFilter::default() })?;
        let landed = items.iter().filter(|it| it.has_landed()).filter_map(|it| parse_oid(it.commit.as_deref()?));
        let open = Vec::from_iter(items.iter().filter(|it| !it.status.is_settled()).map(|it| it.key));
        let mut ordered = stacks_of(map, &open)?.in_order(&open).unwrap_or(open);
        ordered.retain(|key| map.status(*key).is_ok_and(|status| status.is_some_and(|it| !it.is_settled())));
        Ok(Self { landed: landed.collect(), unlanded: Unlanded::read(map, &ordered)? })
    }

    /// From the target without any of them, to the target with them all. `None` if nothing is committed yet.
    pub fn version(&self, session: &Session) -> Result<Option<Version>> {
        if self.landed.is_empty() && self.unlanded.is_empty() {
            return Ok(None);
        }
        let (repo, mut target) = (session.code_repo()?, session.target(Freshness::LastFetched)?);
        let footings = self.unlanded.iter().filter_map(|it| parse_oid(it.part.made.footing()));
        if footings.chain(self.landed.clone()).any(|commit| repo.contains(target.tip, commit) != Ok(true)) {
            target = session.target(Freshness::FetchNow)?;
        }
        for change in &self.unlanded {
            if !change.bring(repo, Origin::of(repo).as_ref())? {
                return Err(Error::not_found(format!("this clone lacks the commits of {}", change.id)));
            }
        }
        let parts = Vec::from_iter(self.unlanded.iter().map(|it| it.part.clone()));
        match combine(repo, target.tip, &parts)? {
            Combined::Clean(commit) => {
                Ok(Some(Version { base: self.without_landed(session, repo, target.tip)?, commit }))
            }
            Combined::Clash(clash) => {
                let id = |key: Key| self.unlanded.iter().find(|it| it.part.item == key).map_or("", |it| &it.id);
                let others = Vec::from_iter(clash.earlier.iter().map(|key| id(*key))).join(", ");
                let (id, others) = (id(clash.later.item), if others.is_empty() { &target.branch } else { &others });
                Err(Error::invalid(format!("there is no combined result yet: {id} conflicts with {others}"))
                    .hint(format!("diff {id}")))
            }
        }
    }

    /// Reverts the landed changes, newest first, so that other people's commits between them do not show.
    fn without_landed(&self, session: &Session, repo: &Repo, tip: Oid) -> Result<Oid> {
        let mut landed = Vec::new();
        for commit in self.landed.iter().copied() {
            if let Some(parent) = repo.contains(tip, commit)?.then(|| repo.parents(commit)).transpose()? {
                let age = repo.commits_between(commit, tip)?.len();
                landed.extend(parent.first().map(|parent| (age, Version { base: commit, commit: *parent })));
            }
        }
        landed.sort_by_key(|(age, _)| *age);
        let mut base = tip;
        for (_, revert) in &landed {
            let reverted = revert.on(repo, base)?;
            if reverted.conflict.is_some() {
                session.notice("Later commits have changed the same lines, so this shows those commits too.");
                return Ok(landed.last().map_or(tip, |(_, oldest)| oldest.commit));
            }
            base = reverted.version.commit;
        }
        Ok(base)
    }
}
