//! Writes that count only if the remote takes them by compare-and-swap, such as picks.

use super::sync::{Contention, Swap};
use super::{Store, Tx};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, RefUpdate};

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
        match self.push_change(by, &[], &mut change) {
            Err(Failure::Remote(why)) => Ok((self.write(by, change)?, Confirmation::Provisional(why))),
            Err(Failure::Change(error)) => Err(error),
            Ok(confirmed) => Ok(confirmed),
        }
    }

    /// As [`Self::confirm`], but never provisional. On a shared map, `alongside` moves in the same atomic push.
    pub fn confirm_or_refuse<T>(
        &self,
        by: &str,
        alongside: &[RefUpdate],
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<(T, Confirmation)> {
        self.push_change(by, alongside, &mut change).map_err(|(Failure::Change(error) | Failure::Remote(error))| error)
    }

    fn push_change<T>(
        &self,
        by: &str,
        alongside: &[RefUpdate],
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<(T, Confirmation), Failure> {
        if self.home.is_none() {
            return Ok((self.write(by, change).map_err(Failure::Change)?, Confirmation::Local));
        }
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
            theirs.map(|theirs| self.absorb(theirs)).transpose()?;
            let confirmed = Confirmation::Remote { retries: contention.retries };
            let (reply, draft, ours) = match self.draft(by, true, change) {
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
            let mut batch = self.repo.batch();
            let union = self.union(&mut batch, ours, theirs)?;
            let commit = draft.commit(&mut batch, Some(union.tree), union.parent)?;
            let arrived = |tree: Oid| {
                draft.files.iter().try_fold(true, |all, file| Ok(all && self.repo.entry(tree, &file.path)?.is_some()))
            };
            if let Swap::Taken = self.swap_remote(home, &batch, theirs, commit, alongside, arrived)? {
                return Ok((reply, confirmed));
            }
            contention.wait(home)?;
            // After a pause, the tip that the lost round fetched is likely stale again.
            if contention.retries > 1 {
                self.fetch(home)?;
            }
            is_fresh = true;
        }
    }
}
