//! Changes that wait for this clone's next compare-and-swap push, so that many workers need only one.
//!
//! Each change is validated on top of those before it, and all of them on one tip of the remote. Once the remote is
//! seen anywhere else, they are void, and their workers choose again.

use serde::{Deserialize, Serialize};

use super::transaction::Draft;
use super::{Lock, Store, Tx};
use crate::error::Result;
use crate::git::{Oid, Repo, parse_oid};
use crate::model::record::{Kind, Pick, RecordFile, RecordPath};

#[derive(Default, Serialize, Deserialize)]
struct Outbox {
    /// The remote's tip.
    base: String,
    /// Paths and texts.
    files: Vec<(String, String)>,
}

impl Outbox {
    fn files(&self) -> Vec<RecordFile> {
        self.files.iter().cloned().map(|(path, text)| RecordFile { path, text }).collect()
    }

    fn has(&self, files: &[RecordFile]) -> bool {
        files.iter().all(|file| self.files.iter().any(|(path, _)| *path == file.path))
    }
}

/// A change that was put in the outbox.
pub(super) struct Ticket {
    pub draft: Draft,
    /// Shared by all who wait, which shows whether anyone still does.
    _waiting: Lock,
}

/// Each form in which one change has been in the outbox, with its reply.
///
/// Another worker may have pushed any of them without hearing the answer, so none is ever forgotten.
pub(super) struct Offers<T> {
    made: Vec<(T, Draft)>,
    /// The remote's tip on which an offer last waited.
    base: Option<Oid>,
    /// What was ahead of the first offer to wait on that tip, and so went out with it if it did.
    ahead: Vec<RecordFile>,
}

impl<T> Offers<T> {
    pub fn none() -> Self {
        Self { made: Vec::new(), base: None, ahead: Vec::new() }
    }

    /// The push before ours was taken, or is still under way.
    pub fn still_wait_on(&mut self, base: Oid) {
        self.base = Some(base);
    }

    /// Other workers' picks that the remote has, if it took this change without answering.
    pub fn picks_ahead(&self) -> Vec<RecordFile> {
        let is_pick = |file: &&RecordFile| RecordPath::parse(&file.path).is_some_and(|path| path.kind == Pick::NAME);
        self.ahead.iter().filter(is_pick).cloned().collect()
    }

    /// The reply of the one that the remote's map at `theirs` has.
    pub fn taken(&mut self, repo: &Repo, theirs: Oid) -> Result<Option<T>> {
        for position in 0..self.made.len() {
            if self.made[position].1.is_in(repo, repo.tree_of(theirs)?)? {
                return Ok(Some(self.made.swap_remove(position).0));
            }
        }
        Ok(None)
    }
}

/// Where a change stands.
pub(super) enum Offered<T> {
    Taken(T),
    Waiting(Ticket),
    /// It refuses or changes nothing, which only the latest map can tell.
    Void,
}

impl Store {
    /// Puts `change` in the outbox, unless one of its earlier `offers` is on the remote or still waits.
    pub(super) fn enqueue<T>(
        &self,
        by: &str,
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
        offers: &mut Offers<T>,
    ) -> Result<Offered<T>> {
        let _lock = self.lock("outbox")?;
        let Some(theirs) = self.remote_tip()? else { return Ok(Offered::Void) };
        self.absorb(theirs)?;
        if let Some(reply) = offers.taken(&self.repo, theirs)? {
            return Ok(Offered::Taken(reply));
        }
        // What killed workers have left must not turn into picks hours later.
        let is_wanted = self.try_lock("waiting")?.is_none();
        let current = self.outbox_on(theirs).filter(|_| is_wanted);
        let mut outbox = current.unwrap_or_else(|| Outbox { base: theirs.to_string(), files: Vec::new() });
        let mut waiting = offers.made.last().map(|(_, draft)| draft.clone()).filter(|draft| outbox.has(&draft.files));
        if waiting.is_none() {
            let mut on_top = |tx: &mut Tx| tx.assume(outbox.files()).and_then(|()| change(tx));
            if let Ok((reply, draft, _)) = self.draft(by, true, &mut on_top)
                && !draft.files.is_empty()
            {
                if offers.base != Some(theirs) {
                    (offers.base, offers.ahead) = (Some(theirs), outbox.files());
                }
                outbox.files.extend(draft.files.iter().cloned().map(|file| (file.path, file.text)));
                offers.made.push((reply, draft.clone()));
                waiting = Some(draft);
            }
        }
        // Even with nothing new, since a push that is ending could else revive an earlier offer.
        self.save(&outbox)?;
        let Some(draft) = waiting else { return Ok(Offered::Void) };
        Ok(Offered::Waiting(Ticket { draft, _waiting: Lock::share(&self.folder, "waiting")? }))
    }

    /// The remote's tip and all that waits to go on top of it, if the change of `ticket` is still among that.
    pub(super) fn queued_with(&self, ticket: &Ticket) -> Result<Option<(Oid, Vec<RecordFile>)>> {
        let _lock = self.lock("outbox")?;
        let queued = self.remote_tip()?.and_then(|theirs| Some((theirs, self.outbox_on(theirs)?)));
        Ok(queued.filter(|(_, outbox)| outbox.has(&ticket.draft.files)).map(|(theirs, it)| (theirs, it.files())))
    }

    /// Takes out the `sent` files after a push on top of `base`. If it was `taken`, later changes stay valid.
    pub(super) fn dequeue(&self, base: Oid, sent: &[RecordFile], taken: Option<Oid>) -> Result<()> {
        let _lock = self.lock("outbox")?;
        let Some(Outbox { mut files, .. }) = self.outbox_on(base) else { return Ok(()) };
        files.retain(|(path, _)| taken.is_some() && sent.iter().all(|file| file.path != *path));
        self.save(&Outbox { base: taken.unwrap_or(base).to_string(), files })
    }

    /// Deletes what killed workers have left. Live ones take their own out, and a push in flight relies on the rest.
    pub(super) fn clear_abandoned_outbox(&self) -> Result<()> {
        // It is not waited for, since its holder takes the write lock.
        if let Some(_lock) = self.try_lock("outbox")?
            && self.try_lock("waiting")?.is_some()
        {
            let _ = ["outbox", "outbox-draft"].map(|name| std::fs::remove_file(self.folder.join(name)));
        }
        Ok(())
    }

    fn outbox_on(&self, base: Oid) -> Option<Outbox> {
        let outbox: Outbox = serde_json::from_slice(&std::fs::read(self.folder.join("outbox")).ok()?).ok()?;
        (parse_oid(&outbox.base) == Some(base)).then_some(outbox)
    }

    /// It needs no flush, since it means nothing once its workers are gone.
    fn save(&self, outbox: &Outbox) -> Result<()> {
        let draft = self.folder.join("outbox-draft");
        std::fs::write(&draft, serde_json::to_vec(outbox)?)?;
        Ok(std::fs::rename(draft, self.folder.join("outbox"))?)
    }
}
