//! Writes that count only if the remote takes them by compare-and-swap, such as picks.

use std::time::Duration;

use super::outbox::{Offered, Offers};
use super::swap::Swap;
use super::sync::Contention;
use super::transaction::PendingWrite;
use super::{Home, Store, Tx, now};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, RefUpdate};

/// How often a worker looks whether another's push has taken its change along.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confirmation {
    /// The map is not shared, so the local ref has the last word.
    Local,
    /// The remote took it, after losing this many races.
    Remote { retries: u32 },
    /// It is stored here only, for this reason.
    Provisional(Error),
}

impl Confirmation {
    pub fn holds(&self) -> bool {
        !matches!(self, Self::Provisional(_))
    }
}

/// Whose fault a failure is: an error of the change itself must never lead to a provisional write.
enum Failure {
    Change(Error),
    Remote(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if matches!(error.code, Code::Unreachable | Code::Forbidden) {
            Self::Remote(error)
        } else {
            Self::Change(error)
        }
    }
}

impl Store {
    /// Runs `change` against the remote's latest map and pushes it. Where the remote is out of reach, read-only
    /// or has no map yet, it is a local write, and provisional.
    pub fn confirm<T>(&self, by: &str, mut change: impl FnMut(&mut Tx) -> Result<T>) -> Result<(T, Confirmation)> {
        let mut offers = Offers::none();
        match self.push_change(by, &[], &mut change, &mut offers) {
            Err(Failure::Remote(why)) => {
                Ok((self.write_provisionally(by, &offers, change)?, Confirmation::Provisional(why)))
            }
            Err(Failure::Change(error)) => Err(error),
            Ok(confirmed) => Ok(confirmed),
        }
    }

    /// As [`Self::confirm`], but the remote is not asked.
    pub fn write_unconfirmed<T>(&self, by: &str, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        self.write_provisionally(by, &Offers::none(), change)
    }

    /// As [`Self::confirm`], but never provisional. On a shared map, `alongside` moves in the same atomic push.
    pub fn confirm_or_refuse<T>(
        &self,
        by: &str,
        alongside: &[RefUpdate],
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<(T, Confirmation)> {
        let pushed = self.push_change(by, alongside, &mut change, &mut Offers::none());
        pushed.map_err(|(Failure::Change(error) | Failure::Remote(error))| error)
    }

    fn push_change<T>(
        &self,
        by: &str,
        alongside: &[RefUpdate],
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
        offers: &mut Offers<T>,
    ) -> Result<(T, Confirmation), Failure> {
        if self.is_local() {
            return Ok((self.write_here(by, change).map_err(Failure::Change)?, Confirmation::Local));
        }
        let home = self.require_home()?;
        if let Err(why) = &home.push_url {
            // A provisional choice is still better for being made on the latest map.
            let _ = self.pull();
            return Err(Failure::Remote(why.clone()));
        }
        // A change that moves other refs must never travel without them.
        if alongside.is_empty()
            && let Some(confirmed) = self.push_together(home, by, change, offers)?
        {
            return Ok(confirmed);
        }
        self.push_alone(by, alongside, change, offers)
    }

    /// Whichever worker of this clone gets the turn pushes for all that wait. `None` leaves it to [`Self::push_alone`].
    fn push_together<T>(
        &self,
        home: &Home,
        by: &str,
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
        offers: &mut Offers<T>,
    ) -> Result<Option<(T, Confirmation)>> {
        let (mut contention, mut turn) = (Contention::new(self.network().timeout), None);
        loop {
            let ticket = match self.enqueue(by, change, offers)? {
                Offered::Taken(reply) => {
                    return Ok(Some((reply, Confirmation::Remote { retries: contention.retries })));
                }
                Offered::Waiting(ticket) => ticket,
                Offered::Void => return Ok(None),
            };
            while turn.is_none() && self.queued_with(&ticket)?.is_some() {
                turn = self.try_lock("network")?;
                std::thread::sleep(if turn.is_none() { POLL_INTERVAL } else { Duration::ZERO });
            }
            if turn.is_some() && self.push_outbox(home, &ticket, contention.retries)? {
                self.back_off(home, &mut contention)?;
            }
        }
    }

    /// Pushes all that waits, if `ticket` is still among that. Tells whether another clone got there first.
    fn push_outbox(&self, home: &Home, ticket: &PendingWrite, retries: u32) -> Result<bool> {
        self.wait_after_streak();
        let Some((theirs, files)) = self.queued_with(ticket)? else { return Ok(false) };
        let (mut all, began) = (ticket.clone(), now());
        all.files = files;
        // At a new address, nothing is known of the remote's tip.
        let taken = self.settle(home).and_then(|()| match self.remote_tip()? {
            Some(_) => self.push_draft(home, &all, self.tip()?, Some(theirs), &[]),
            None => Ok(None),
        });
        self.dequeue(theirs, &all.files, taken.clone().ok().flatten())?;
        let is_lost = taken?.is_none();
        if !is_lost {
            self.note_push(began, retries);
        }
        Ok(is_lost)
    }

    fn push_alone<T>(
        &self,
        by: &str,
        alongside: &[RefUpdate],
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
        offers: &mut Offers<T>,
    ) -> Result<(T, Confirmation), Failure> {
        let (home, _turn) = self.turn()?;
        let mut is_fresh = self.remote_tip()?.is_none();
        if is_fresh {
            self.fetch(home)?;
            if self.remote_tip()?.is_none() {
                let why = Error::new(Code::Unreachable, format!("the map is not on {} yet", home.remote));
                return Err(Failure::Remote(why.hint("sync")));
            }
        }
        let mut contention = Contention::new(self.network().timeout);
        loop {
            // The push itself shows whether our view is current, so the usual case needs no fetch.
            let theirs = self.remote_tip()?;
            let confirmed = Confirmation::Remote { retries: contention.retries };
            if let Some(theirs) = theirs {
                self.absorb(theirs)?;
                if let Some(reply) = offers.taken(&self.repo, theirs)? {
                    return Ok((reply, confirmed));
                }
            }
            let doubts = theirs.map(|theirs| self.doubts(theirs, offers)).transpose()?.unwrap_or_default();
            let (reply, draft, ours) = match self.draft(by, true, &mut |tx: &mut Tx| doubts.heed(tx, change)) {
                Ok((reply, draft, ours)) if !draft.files.is_empty() => (reply, draft, ours),
                Ok((reply, ..)) if is_fresh => return Ok((reply, confirmed)),
                Err(error) if is_fresh => return Err(Failure::Change(error)),
                // "Nothing to do" and "no" are only true of the latest map.
                _ => {
                    self.fetch(home)?;
                    is_fresh = true;
                    continue;
                }
            };
            match self.push_draft(home, &draft, ours, theirs, alongside) {
                Ok(Some(_)) => return Ok((reply, confirmed)),
                Ok(None) => self.back_off(home, &mut contention)?,
                Err(error) => {
                    theirs.map(|theirs| self.doubt(theirs, offers, reply, draft)).transpose()?;
                    return Err(error.into());
                }
            }
            is_fresh = true;
        }
    }

    /// The commit that the remote took, or `None` if another clone got there first.
    fn push_draft(
        &self,
        home: &Home,
        draft: &PendingWrite,
        ours: Option<Oid>,
        theirs: Option<Oid>,
        alongside: &[RefUpdate],
    ) -> Result<Option<Oid>> {
        let mut batch = self.repo.batch();
        let union = self.union(&mut batch, ours, theirs)?;
        let commit = draft.commit(&mut batch, Some(union.tree), union.parent)?;
        let swap = self.swap_remote(home, &batch, theirs, commit, alongside, |tree| draft.is_in(&self.repo, tree))?;
        Ok(matches!(swap, Swap::Taken).then_some(commit))
    }

    fn back_off(&self, home: &Home, contention: &mut Contention) -> Result<()> {
        contention.wait(home)?;
        // After a pause, the tip that the lost round fetched is likely stale again.
        if contention.retries > 1 {
            self.fetch(home)?;
        }
        Ok(())
    }
}
