//! A runner's view of the target: where it is, what its rules say, and the forge that they ask for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::outcome::Landing;
use crate::model::schedule::TargetState;
use crate::runner::config;
use crate::runner::forge::Forge;
use crate::store::Store;
use crate::workspace::{Freshness, Target, commit};

/// A new change starts from a target that was fetched no longer ago than this.
const FRESH: Duration = Duration::from_secs(5);

pub type Fingerprint = (Option<Oid>, bool);

pub struct TargetWatch<'a> {
    pub repo: &'a Repo,
    store: &'a Store,
    pub current: Target,
    pub forge: Option<Arc<Forge>>,
    /// Why nothing new may start. Work that began under the old rules goes on.
    pub obstacle: Option<Error>,
    /// Whether the map was shared at the last reading, which decides where changes land.
    was_shared: bool,
    fetched: Option<Instant>,
}

impl<'a> TargetWatch<'a> {
    pub fn start(repo: &'a Repo, store: &'a Store) -> Result<Self> {
        let was_shared = store.is_shared();
        let current = Target::find(repo, was_shared, Freshness::FetchNow)?;
        Ok(Self { repo, store, current, forge: None, obstacle: None, was_shared, fetched: Some(Instant::now()) })
    }

    pub fn state(&self) -> TargetState {
        let Target { branch, tip, landing, rules, .. } = self.current.clone();
        let (is_fresh, is_usable) = (!self.is_older_than(FRESH), self.obstacle.is_none());
        TargetState { branch, tip: commit(tip), landing, rules, is_fresh, is_usable }
    }

    pub fn is_older_than(&self, age: Duration) -> bool {
        self.current.origin.is_some() && self.fetched.is_none_or(|fetched| fetched.elapsed() > age)
    }

    /// Says whether the last fetch still counts: not after news from other clones, but after our own push.
    pub fn set_fresh(&mut self, is_fresh: bool) {
        self.fetched = is_fresh.then(Instant::now);
    }

    /// It changes whenever [`Self::follow`] has something to do.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        Ok((self.current.current_tip(self.repo)?, self.store.is_shared()))
    }

    /// Reads the target again if it has moved or is gone, or if changes now land elsewhere.
    pub fn follow(&mut self) -> Result<()> {
        match self.fingerprint()? {
            (_, is_shared) if is_shared != self.was_shared => self.read(Freshness::FetchNow),
            (None, _) if self.obstacle.is_none() || self.current.origin.is_none() => self.read(Freshness::FetchNow),
            (Some(tip), _) if tip != self.current.tip || self.obstacle.is_some() => self.read(Freshness::LastFetched),
            _ => Ok(()),
        }
    }

    pub fn read(&mut self, freshness: Freshness) -> Result<()> {
        let is_shared = self.store.is_shared();
        // A remote may have been added or renamed.
        let found = Target::find(&self.repo.reopen()?, is_shared, freshness);
        match found.and_then(|target| self.connect(&target).map(|()| target)) {
            Ok(target) => (self.current, self.obstacle) = (target, None),
            Err(error) if error.code == Code::Unreachable => return Err(error),
            Err(error) => self.obstacle = Some(error),
        }
        self.was_shared = is_shared;
        if freshness == Freshness::FetchNow {
            self.set_fresh(true);
        }
        Ok(())
    }

    /// Makes sure of the forge, the first time that the rules ask for one.
    pub fn connect(&mut self, target: &Target) -> Result<()> {
        let Some(origin) = target.origin.as_ref().filter(|_| target.landing == Landing::PullRequest) else {
            self.forge = None;
            return Ok(());
        };
        if self.forge.is_none() {
            let forge = config::forge(self.repo, origin)?;
            forge.preflight(&target.branch, target.rules.merge_method)?;
            self.forge = Some(Arc::new(forge));
        }
        Ok(())
    }
}
