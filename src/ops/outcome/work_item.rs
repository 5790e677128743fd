//! An item together with its change and its mailbox.

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::outcome::{Assign, Branch, Change, Mailbox, PlanningState, Step, Talk, total};
use crate::model::record::{Area, Subject};
use crate::model::{History, Key, Timestamp};
use crate::ops::rules;
use crate::store::{ItemFilter, Map, MapItem, Tx};
use crate::workspace::{ChangeRepo, StateDirs, Target};

pub struct WorkItem {
    pub entry: MapItem,
    pub change: Change,
    pub mailbox: Mailbox,
    /// As it was when loaded.
    pub history: History,
}

impl WorkItem {
    pub fn load(map: &Map, key: Key) -> Result<Self> {
        Self::of(map, map.get(key)?)
    }

    pub fn find(map: &Map, name: &str) -> Result<Self> {
        Self::of(map, map.find(name)?)
    }

    pub fn of(map: &Map, entry: MapItem) -> Result<Self> {
        let (history, entry) = (map.history(entry.key)?, map.timed_here(entry));
        Ok(Self { change: Change::fold(&history), mailbox: Mailbox::fold(&history), entry, history })
    }

    pub fn key(&self) -> Key {
        self.entry.key
    }

    pub fn branch(&self) -> Branch {
        self.change.branch(&self.entry)
    }

    pub fn require_assigned(&self) -> Result<()> {
        rules::ensure_open(&self.entry)?;
        if self.change.is_assigned() {
            return Ok(());
        }
        let id = self.entry.id();
        Err(Error::invalid(format!("{id} is not assigned to an agent")).hint(format!("assign {id}")))
    }

    pub fn require_not_landing(&self, now: Timestamp) -> Result<()> {
        if !self.change.is_landing(now) {
            return Ok(());
        }
        let id = self.entry.id();
        Err(Error::invalid(format!("{id} is landing right now, and it is too late to hold it back"))
            .hint(format!("item show {id}")))
    }

    pub fn change_repo<'a>(
        &'a self,
        repo: &'a Repo,
        state_dirs: &'a StateDirs,
        target: &'a Target,
        branch: &'a Branch,
    ) -> ChangeRepo<'a> {
        ChangeRepo { repo, state_dirs, target, branch, change: &self.change, title: &self.entry.spec.title }
    }

    /// Records `step`, unless events have overtaken it. Tells whether it did.
    pub fn put(&mut self, tx: &mut Tx, step: Step) -> Result<bool> {
        if !self.change.accepts(&step) {
            return Ok(false);
        }
        self.change.apply(&step, tx.now());
        tx.put(self.key(), step)?;
        Ok(true)
    }

    pub fn assign(&mut self, tx: &mut Tx, user: &str) -> Result<()> {
        if !self.change.users.iter().any(|known| known == user) {
            tx.put(self.key(), Assign { user: user.to_owned() })?;
            self.change.users.push(user.to_owned());
            crate::ops::item::stop_older_runners(tx, self.key())?;
        }
        Ok(())
    }

    /// Notes that the mail has been handed to its agent.
    pub fn mark_read(&mut self, tx: &mut Tx) -> Result<()> {
        let ids: Vec<_> = self.mailbox.unread().map(|mail| mail.letter.id.clone()).collect();
        if !ids.is_empty() {
            let talk = Talk::Read { ids };
            self.mailbox.apply(&talk, tx.by(), tx.now());
            tx.put(self.key(), talk)?;
        }
        Ok(())
    }

    pub fn is_picked_by_hand(&self) -> bool {
        self.entry.hold.is_some() && self.change.runners_hold(self.entry.hold.as_ref()).is_none()
    }

    /// Whether a live runner is working on it.
    pub fn is_claimed(&self, state_dirs: &StateDirs, now: Timestamp) -> bool {
        let is_locked = || state_dirs.lock(self.key()).is_taken();
        self.change
            .lease(self.entry.hold.as_ref())
            .is_some_and(|lease| lease.is_live(now, &state_dirs.clone, is_locked))
    }

    pub fn blockers(&self, map: &Map) -> Result<Vec<Key>> {
        if self.entry.status.is_settled() { Ok(Vec::new()) } else { rules::waits_for(map, &self.entry) }
    }

    /// `None` unless it is part of an outcome.
    pub fn outcome_id(&self, map: &Map) -> Result<Option<String>> {
        let Some(plan) = self.entry.spec.plan else { return Ok(None) };
        Ok(PlanningState::fold(&map.history(outcome_subject(plan))?).map(|planning| plan.id(&planning.brief)))
    }

    /// What its outcome or plan has cost so far, or else the item alone.
    pub fn budget_spent(&self, map: &Map) -> Result<Option<f64>> {
        let Some(plan) = self.entry.spec.plan else { return Ok(self.change.cost_usd) };
        let mut costs =
            vec![PlanningState::fold(&map.history(outcome_subject(plan))?).and_then(|planning| planning.cost_usd)];
        for row in map.rows(&ItemFilter { plan: Some(plan), ..ItemFilter::default() })? {
            costs.push(Change::fold(&map.history(row.key)?).cost_usd);
        }
        Ok(total(costs))
    }
}

pub fn outcome_subject(key: Key) -> Subject {
    Subject::new(Area::Outcomes, key)
}
