//! Bringing the remote's map here, and sending ours there.

use std::time::{Duration, Instant};

use super::home::Shared;
use super::merge::commit_union;
use super::swap::Swap;
use super::{Home, Lock, NOTES_REF, Store};
use crate::error::{Code, Error, Result, quoted};
use crate::git::Oid;
use crate::model::record::RecordPath;

/// How many records a sync moved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Synced {
    pub received: usize,
    pub sent: usize,
    pub are_notes_refused: bool,
}

impl Store {
    /// The remote's map as of our last fetch or push. `None` until it has been seen to have one.
    pub fn remote_tip(&self) -> Result<Option<Oid>> {
        self.home.as_ref().map_or(Ok(None), |home| self.repo.read_ref(&home.map().seen))
    }

    /// Whether this clone has records or notes that the remote was not seen to have. Needs no network.
    pub fn has_unshared(&self) -> Result<bool> {
        let Some(home) = &self.home else { return Ok(false) };
        let has_records = self.tree(self.tip()?)? != self.tree(self.remote_tip()?)?;
        Ok(has_records || self.has_moved(home) || self.has_unshared_notes(home)?)
    }

    /// Merges in what the user's own fetches have brought. With nothing new it reads a few small files.
    pub fn absorb_fetched(&self) -> Result<usize> {
        self.take_back()?;
        let Some(home) = &self.home else { return Ok(0) };
        let (map, notes) = (self.repo.read_ref(&home.map().tracking)?, self.repo.read_ref(&home.notes().tracking)?);
        let (stamp, fetched) = (self.folder.join("absorbed"), format!("{map:?} {notes:?}"));
        let Some(map) = map else { return Ok(0) };
        if self.tip()?.is_some() && std::fs::read_to_string(&stamp).is_ok_and(|last| last == fetched) {
            return Ok(0);
        }
        // Another project's map came from a mistaken URL. Its refs are deleted so that no mirror push spreads it.
        if !self.is_kin(map)? {
            [home.map(), home.notes()].iter().try_for_each(|it| self.repo.set_ref(&it.tracking, None))?;
            return Ok(0);
        }
        let received = self.absorb(map)?;
        notes.map(|notes| self.absorb_notes(notes)).transpose()?;
        if let Some(_turn) = self.try_lock("network")?.filter(|_| received > 0 || self.tip() == Ok(Some(map))) {
            // The remote is probably still there, which saves the next push a fetch. If not, that push is retried.
            self.repo.set_ref(&home.map().seen, Some(map))?;
            self.finish_forgetting()?;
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
        let (notes, sent) = (self.repo.read_ref(NOTES_REF)?, self.send(home)?);
        let are_notes_refused = self.repo.read_ref(NOTES_REF)? == notes && self.has_unshared_notes(home)?;
        Ok(Synced { received, sent, are_notes_refused })
    }

    /// Pushes what the remote lacks, fetching only if it has moved. With nothing to send, it makes no call.
    pub fn publish(&self) -> Result<usize> {
        let (home, _turn) = self.turn()?;
        self.send(home)
    }

    /// The network calls of one clone take turns, so that they never race each other. Local writes go on.
    pub(super) fn turn(&self) -> Result<(&Home, Lock)> {
        let home = self.require_home()?;
        let turn = self.network_lock(home)?;
        self.take_back()?;
        self.settle(home)?;
        Ok((home, turn))
    }

    /// Whether putting the map at `pushed` in the place of the home's, at `replaced`, would take records off it.
    pub fn would_rewind(&self, replaced: Oid, pushed: Oid) -> Result<bool> {
        let compare = || -> Result<bool> {
            let trees = [self.tree(Some(replaced))?, self.tree(Some(pushed))?];
            let (changes, redacted) = (self.repo.diff(trees[0], trees[1])?, self.redacted([trees[1], None])?);
            let mut dropped = changes.iter().filter(|it| it.new.is_none() && !redacted.contains(&it.path));
            Ok(dropped.any(|it| RecordPath::parse(&it.path).is_some()))
        };
        // A map that cannot be merged has no records to lose, and replacing it is the way to mend it.
        let drops_records = || compare().or_else(|it| if it.code == Code::BadRequest { Ok(false) } else { Err(it) });
        if self.repo.has_object(replaced) {
            return drops_records();
        }
        let home = self.require_home()?;
        let _turn = self.network_lock(home)?;
        // If the home is at another commit, the push goes elsewhere or will lose git's own compare-and-swap.
        Ok(self.peek_at_map(home, |theirs| Ok(theirs == replaced && drops_records()?))? == Some(true))
    }

    fn network_lock(&self, home: &Home) -> Result<Lock> {
        if self.deadline.get().is_none() {
            return self.lock("network");
        }
        while !self.network().timeout.is_zero() {
            if let Some(turn) = self.try_lock("network")? {
                return Ok(turn);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Err(Error::new(Code::Locked, format!("another command is still waiting for {}", home.remote)).hint("sync"))
    }

    pub(super) fn fetch(&self, home: &Home) -> Result<usize> {
        let shared = [home.map(), home.notes()];
        let refspec = |it: &Shared| format!("+{}*:{}*", it.remote, it.seen);
        let before = self.remote_tip()?;
        self.repo.fetch(&home.remote, &shared.each_ref().map(refspec), self.network())?;
        // A remote without a map is no order to delete ours.
        let received = self.remote_tip()?.map_or_else(|| self.finish_forgetting().map(|()| 0), |it| self.absorb(it));
        let received = received.or_else(|error| Err(self.refuse_remote_map(home, before, error)?))?;
        self.repo.read_ref(&shared[1].seen)?.map(|notes| self.absorb_notes(notes)).transpose()?;
        self.remember_shared()?;
        self.note_exchange();
        self.tidy();
        Ok(received)
    }

    /// A remote whose map cannot be merged counts as out of reach, so that work goes on here.
    fn refuse_remote_map(&self, home: &Home, before: Option<Oid>, error: Error) -> Result<Error> {
        let Some(theirs) = self.remote_tip()?.filter(|_| error.code == Code::BadRequest) else { return Ok(error) };
        self.repo.set_ref(&home.map().seen, before)?;
        // Any other ref may hold code, which no hint may offer to overwrite.
        if home.map_ref != super::MAP_REF {
            return Ok(error);
        }
        let refusal = Error::new(Code::Unreachable, format!("the map on {} cannot be used: {error}", home.remote));
        // The other clones bring their records back as they sync.
        let (remote, name) = (quoted(&home.remote), quoted(&home.map_ref));
        let replace = format!("git push --force-with-lease={name}:{theirs} {remote} {}:{name}", super::MAP_REF);
        Ok(if self.tip()?.is_some() { refusal.hint_command(replace) } else { refusal })
    }

    pub(super) fn send(&self, home: &Home) -> Result<usize> {
        let (mut contention, mut sent) = (Contention::new(self.network().timeout), 0);
        loop {
            let Some(ours) = self.tip()? else { return Ok(0) };
            let theirs = self.remote_tip()?;
            let mut batch = self.repo.batch();
            let union = self.union(&mut batch, Some(ours), theirs)?;
            // A command that was killed after its fetch may have left a purge unmerged, which this push would undo.
            if let Some(theirs) = theirs.filter(|_| union.changes.iter().any(|it| it.old.and(it.new).is_some())) {
                self.absorb(theirs)?;
                if self.tip()? != Some(ours) {
                    continue;
                }
            }
            let commit = match theirs {
                Some(theirs) if union.tree == self.repo.tree_of(theirs)? => theirs,
                _ => commit_union(&mut batch, &union)?,
            };
            if let Swap::Taken = self.swap_remote(home, &batch, theirs, commit, &[], |_| Ok(false))? {
                sent += union.own;
                if !self.notes_lost_a_race(home)? {
                    return Ok(sent);
                }
            }
            contention.wait(home)?;
        }
    }

    /// Whether the remote lacks notes of ours because its own have moved, and not because it takes none.
    fn notes_lost_a_race(&self, home: &Home) -> Result<bool> {
        if !self.has_unshared_notes(home)? {
            return Ok(false);
        }
        let before = self.repo.read_ref(&home.notes().seen)?;
        self.fetch(home)?;
        Ok(self.repo.read_ref(&home.notes().seen)? != before)
    }
}

/// Spreads out clones that keep pushing at the same moment.
pub(super) struct Contention {
    pub retries: u32,
    began: Instant,
    last: Instant,
    time_limit: Duration,
}

impl Contention {
    pub fn new(timeout: Duration) -> Self {
        Self { retries: 0, began: Instant::now(), last: Instant::now(), time_limit: timeout * 4 }
    }

    pub fn wait(&mut self, home: &Home) -> Result<()> {
        // A slow machine can use up the time in one round, which says nothing of contention.
        if self.began.elapsed() > self.time_limit && self.retries >= 3 {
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
