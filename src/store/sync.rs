//! Bringing the remote's map here, and sending ours there.

use std::time::{Duration, Instant};

use super::home::Shared;
use super::merge::commit_union;
use super::{Home, Lock, Store};
use crate::error::{Code, Error, Result};
use crate::git::{Batch, Oid, RefUpdate};

/// How many records a sync moved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Synced {
    pub received: usize,
    pub sent: usize,
}

/// What became of a compare-and-swap push.
pub(super) enum Swap {
    Taken,
    /// Another clone got there first. What it pushed has been merged.
    Lost,
}

impl Store {
    /// The remote's map as of our last fetch or push. `None` until it has been seen to have one.
    pub fn remote_tip(&self) -> Result<Option<Oid>> {
        self.home.as_ref().map_or(Ok(None), |home| self.repo.read_ref(&home.map().seen))
    }

    /// Whether this clone has records or notes that the remote was not seen to have. Needs no network.
    pub fn has_unshared(&self) -> Result<bool> {
        let Some(home) = &self.home else { return Ok(false) };
        Ok(self.tree(self.tip()?)? != self.tree(self.remote_tip()?)? || self.has_unshared_notes(home)?)
    }

    /// Merges in what the user's own fetches have brought. With nothing new it reads three small files.
    pub fn absorb_fetched(&self) -> Result<usize> {
        let Some(home) = &self.home else { return Ok(0) };
        let (map, notes) = (self.repo.read_ref(&home.map().tracking)?, self.repo.read_ref(&home.notes().tracking)?);
        let (stamp, fetched) = (self.folder.join("absorbed"), format!("{map:?} {notes:?}"));
        let Some(map) = map else { return Ok(0) };
        if self.tip()?.is_some() && std::fs::read_to_string(&stamp).is_ok_and(|last| last == fetched) {
            return Ok(0);
        }
        let received = self.absorb(map)?;
        notes.map(|notes| self.absorb_notes(notes)).transpose()?;
        if let Some(_turn) = self.try_lock("network")?.filter(|_| received > 0 || self.tip() == Ok(Some(map))) {
            // A good guess saves the next push a round trip, and a wrong one only loses its compare-and-swap.
            self.repo.set_ref(&home.map().seen, Some(map))?;
        }
        std::fs::write(stamp, fetched)?;
        Ok(received)
    }

    /// Fetches the remote's map and merges it in. Tells how many records that brought.
    pub fn pull(&self) -> Result<usize> {
        let (home, _turn) = self.turn()?;
        self.fetch(home)
    }

    /// Fetches, merges and pushes.
    pub fn sync(&self) -> Result<Synced> {
        let (home, _turn) = self.turn()?;
        let received = self.fetch(home)?;
        Ok(Synced { received, sent: self.send(home)? })
    }

    /// Pushes what the remote lacks, fetching only if it has moved. With nothing to send, it makes no call.
    pub fn publish(&self) -> Result<usize> {
        let (home, _turn) = self.turn()?;
        self.send(home)
    }

    /// The network calls of one clone take turns, so that they never race each other. Local writes go on.
    pub(super) fn turn(&self) -> Result<(&Home, Lock)> {
        let home = self.home.as_ref().ok_or_else(|| {
            Error::bad_request("this map is not shared: it has no remote, or planr.share is off")
                .hint_command("git remote -v")
        })?;
        Ok((home, self.lock("network")?))
    }

    pub(super) fn fetch(&self, home: &Home) -> Result<usize> {
        let shared = [home.map(), home.notes()];
        let refspec = |it: &Shared| {
            self.repo.clear_abandoned_lock(&it.seen);
            format!("+{}*:{}*", it.remote, it.seen)
        };
        self.repo.fetch(&home.remote, &shared.each_ref().map(refspec), self.network())?;
        // A remote without a map is no order to delete ours.
        let received = self.remote_tip()?.map_or(Ok(0), |theirs| self.absorb(theirs))?;
        self.repo.read_ref(&shared[1].seen)?.map(|notes| self.absorb_notes(notes)).transpose()?;
        self.note_exchange();
        self.tidy();
        Ok(received)
    }

    fn send(&self, home: &Home) -> Result<usize> {
        let mut contention = Contention::new(self.network().timeout);
        loop {
            let Some(ours) = self.tip()? else { return Ok(0) };
            let theirs = self.remote_tip()?;
            let mut batch = self.repo.batch();
            let union = self.union(&mut batch, Some(ours), theirs)?;
            let commit = match theirs {
                Some(theirs) if union.tree == self.repo.tree_of(theirs)? => theirs,
                _ => commit_union(&mut batch, &union)?,
            };
            match self.swap_remote(home, &batch, theirs, commit, &[], |_| Ok(false))? {
                Swap::Taken if !self.has_unshared_notes(home)? || contention.retries > 2 => return Ok(union.own),
                // Only the notes lost their race.
                Swap::Taken => drop(self.fetch(home)?),
                Swap::Lost => {}
            }
            contention.wait(home)?;
        }
    }

    /// Moves the remote's map from `old` to `new`, with `alongside` in one atomic push, or else with the notes.
    /// `arrived` looks in a freshly fetched tree for a push whose answer was lost.
    pub(super) fn swap_remote(
        &self,
        home: &Home,
        batch: &Batch,
        old: Option<Oid>,
        new: Oid,
        alongside: &[RefUpdate],
        arrived: impl Fn(Oid) -> Result<bool>,
    ) -> Result<Swap> {
        let map = (old != Some(new)).then(|| RefUpdate { name: home.map_ref.clone(), old, new: Some(new) });
        batch.flush()?;
        let mut notes_batch = self.repo.batch();
        let notes = if alongside.is_empty() { self.notes_update(&mut notes_batch, home)? } else { None };
        let updates: Vec<_> = map.iter().chain(&notes).chain(alongside).cloned().collect();
        if updates.is_empty() {
            return Ok(Swap::Taken);
        }
        let pushed = self.repo.push(&home.url, &updates, !alongside.is_empty(), self.network());
        let is_accepted = |update: &RefUpdate| pushed.as_ref().is_ok_and(|it| it.accepted.contains(&update.name));
        if let Some(notes) = notes.filter(is_accepted).and_then(|notes| notes.new) {
            notes_batch.set_ref(&home.notes().seen, notes)?;
        }
        if map.as_ref().is_none_or(is_accepted) {
            batch.set_ref(&home.map().seen, new)?;
            self.absorb(new)?;
            if map.is_some() {
                self.note_exchange();
            }
            self.tidy();
            return Ok(Swap::Taken);
        }

        // Hosts word a refusal differently, so the remote's tip decides what happened.
        self.fetch(home)?;
        let now = self.remote_tip()?;
        if now == Some(new) || self.tree(now)?.map_or(Ok(false), arrived)? {
            Ok(Swap::Taken)
        } else if now != old {
            Ok(Swap::Lost)
        } else {
            let refusal = format!("{} refused the push: {}", home.remote, pushed?.cause);
            Err(Error::new(Code::Forbidden, refusal).hint("doctor"))
        }
    }
}

/// Spreads out clones that keep pushing at the same moment.
pub(super) struct Contention {
    pub retries: u32,
    began: Instant,
    last: Instant,
    patience: Duration,
}

impl Contention {
    pub fn new(timeout: Duration) -> Self {
        Self { retries: 0, began: Instant::now(), last: Instant::now(), patience: timeout * 4 }
    }

    pub fn wait(&mut self, home: &Home) -> Result<()> {
        if self.began.elapsed() > self.patience {
            let cause = format!("other clones pushed to {} first, {} times over", home.remote, self.retries);
            return Err(Error::new(Code::Locked, cause).hint("sync"));
        }
        // In proportion to the round that was just lost, whatever the distance to the remote.
        let pause = self.last.elapsed().mul_f64(fastrand::f64() * f64::from(self.retries.min(4)));
        std::thread::sleep(pause.min(Duration::from_secs(3)));
        (self.retries, self.last) = (self.retries + 1, Instant::now());
        Ok(())
    }
}
