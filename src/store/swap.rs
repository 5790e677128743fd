//! One compare-and-swap push of the map, and finding out what became of it.

use std::time::Duration;

use super::{Home, Store};
use crate::error::{Code, Error, Result};
use crate::git::{Batch, Oid, RefUpdate};

/// A remote also refuses a push while another holds the ref's lock. That is over after this long.
const LOCK_PAUSE: Duration = Duration::from_millis(250);

/// What became of a compare-and-swap push.
pub(super) enum Swap {
    Taken,
    /// Another clone got there first. What it pushed has been merged.
    Lost,
}

impl Store {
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
        // With nothing to send, it does not matter where a push would go.
        if old != Some(new) || !alongside.is_empty() {
            home.push_url.clone()?;
        }
        let with_notes = alongside.is_empty() && home.push_url.is_ok();
        let outcome = match self.swap_once(home, batch, (old, new), with_notes, alongside, &arrived) {
            // Without the notes, too: a host that takes none may refuse the whole push for them.
            Err(refusal) if refusal.code == Code::Forbidden => {
                std::thread::sleep(LOCK_PAUSE);
                self.swap_once(home, batch, (old, new), false, alongside, &arrived)
            }
            outcome => outcome,
        };
        // For `doctor`, which pushes nothing.
        let _ = match &outcome {
            Err(it) if it.code == Code::Forbidden && alongside.is_empty() => {
                std::fs::write(self.refusal(), &it.message)
            }
            Ok(Swap::Taken) => std::fs::remove_file(self.refusal()),
            _ => Ok(()),
        };
        outcome
    }

    /// Why the remote refused the last push, unless it has taken one since.
    pub fn last_refusal(&self) -> Option<String> {
        std::fs::read_to_string(self.refusal()).ok()
    }

    fn refusal(&self) -> std::path::PathBuf {
        self.folder.join("refused")
    }

    fn swap_once(
        &self,
        home: &Home,
        batch: &Batch,
        (old, new): (Option<Oid>, Oid),
        with_notes: bool,
        alongside: &[RefUpdate],
        arrived: impl Fn(Oid) -> Result<bool>,
    ) -> Result<Swap> {
        let map = (old != Some(new)).then(|| RefUpdate { name: home.map_ref.clone(), old, new: Some(new) });
        batch.flush()?;
        let mut notes_batch = self.repo.batch();
        let notes = if with_notes { self.notes_update(&mut notes_batch, home)? } else { None };
        let updates: Vec<_> = map.iter().chain(&notes).chain(alongside).cloned().collect();
        if updates.is_empty() {
            return Ok(Swap::Taken);
        }
        let pushed = self.repo.push(&home.push_url.clone()?, &updates, !alongside.is_empty(), self.network());
        let is_accepted = |update: &RefUpdate| pushed.as_ref().is_ok_and(|it| it.accepted.contains(&update.name));
        if let Some(notes) = notes.filter(is_accepted).and_then(|notes| notes.new) {
            notes_batch.set_ref(&home.notes().seen, notes)?;
            self.absorb_notes(notes)?;
        }
        if map.iter().chain(alongside).all(is_accepted) {
            batch.set_ref(&home.map().seen, new)?;
            self.absorb(new)?;
            self.remember_shared()?;
            if map.is_some() {
                self.note_exchange();
            }
            self.tidy();
            return Ok(Swap::Taken);
        }

        // Hosts word a refusal differently, so the remote's tip decides what happened.
        self.fetch(home).map_err(|error| pushed.as_ref().err().cloned().unwrap_or(error))?;
        let now = self.remote_tip()?;
        if map.is_some() && (now == Some(new) || self.tree(now)?.map_or(Ok(false), arrived)?) {
            Ok(Swap::Taken)
        } else if now != old {
            Ok(Swap::Lost)
        } else {
            let refusal = format!("{} refused the push: {}", home.remote, pushed?.cause);
            Err(Error::new(Code::Forbidden, refusal).hint("doctor"))
        }
    }
}
