//! Changes that wait for this clone's next compare-and-swap push, so that many workers need only one.
//!
//! Each change is validated on top of those before it, and all of them on one tip of the remote. Once the remote is
//! seen anywhere else, they are void, and their workers choose again. A push that fails may still have arrived, so
//! the items of its picks are kept for their workers, each of whom chooses the same one again.

use serde::{Deserialize, Serialize};

use super::transaction::PendingWrite;
use super::{Lock, Store, Tx};
use crate::error::Result;
use crate::git::{Oid, Repo, parse_oid};
use crate::model::Key;
use crate::model::record::{Kind, Pick, RecordFile, RecordPath};

#[derive(Default, Serialize, Deserialize)]
struct Outbox {
    /// The remote's tip.
    base: String,
    /// Paths and texts.
    files: Vec<(String, String)>,
    /// Picks that were pushed on top of `base` and not seen to arrive, and whose workers have no reply yet.
    #[serde(default)]
    doubted: Vec<(String, String)>,
}

fn picked_item(path: &str) -> Option<Key> {
    RecordPath::parse(path).filter(|path| path.kind == Pick::NAME).map(|path| path.subject.key)
}

/// The picks that the remote may have, as they bear on one change.
#[derive(Default)]
pub(super) struct Doubts {
    others: Vec<RecordFile>,
    own: Option<Key>,
}

impl Doubts {
    /// Runs `change` as if the other workers' picks stood, and has it know its own.
    pub fn heed<T>(&self, tx: &mut Tx, change: &mut impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        tx.offered = self.own;
        tx.assume(self.others.clone()).and_then(|()| change(tx))
    }
}

impl Outbox {
    fn doubts<T>(&self, offers: &Offers<T>) -> Doubts {
        let own = self.doubted.iter().rfind(|(path, _)| offers.has(path)).and_then(|(path, _)| picked_item(path));
        let is_other = |path: &str| !offers.has(path) && picked_item(path).is_some_and(|key| Some(key) != own);
        let others = self.doubted.iter().chain(&self.files).filter(|(path, _)| is_other(path)).cloned();
        Doubts { others: others.map(|(path, text)| RecordFile { path, text }).collect(), own }
    }

    fn doubt(&mut self, sent: &[RecordFile]) {
        let picks = sent.iter().filter(|file| picked_item(&file.path).is_some()).cloned();
        self.doubted.extend(picks.map(|file| (file.path, file.text)));
    }

    fn files(&self) -> Vec<RecordFile> {
        self.files.iter().cloned().map(|(path, text)| RecordFile { path, text }).collect()
    }

    fn has(&self, files: &[RecordFile]) -> bool {
        files.iter().all(|file| self.files.iter().any(|(path, _)| *path == file.path))
    }
}

/// Each form in which one change has been in the outbox, with its reply.
///
/// Another worker may have pushed any of them without hearing the answer, so none is ever forgotten.
pub(super) struct Offers<T> {
    made: Vec<(T, PendingWrite)>,
    /// Shared by all who wait for a reply, which shows whether anyone still does.
    waiting: Option<Lock>,
}

impl<T> Offers<T> {
    pub fn none() -> Self {
        Self { made: Vec::new(), waiting: None }
    }

    fn has(&self, path: &str) -> bool {
        self.made.iter().flat_map(|(_, draft)| &draft.files).any(|file| file.path == path)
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
    Waiting(PendingWrite),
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
        let mut outbox = self.live_outbox(theirs)?;
        let mut waiting = offers.made.last().map(|(_, draft)| draft.clone()).filter(|draft| outbox.has(&draft.files));
        if waiting.is_none() {
            let doubts = outbox.doubts(offers);
            let mut on_top = |tx: &mut Tx| tx.assume(outbox.files()).and_then(|()| doubts.heed(tx, change));
            if let Ok((reply, draft, _)) = self.draft(by, true, &mut on_top)
                && !draft.files.is_empty()
            {
                outbox.files.extend(draft.files.iter().cloned().map(|file| (file.path, file.text)));
                self.note_offer(offers, reply, draft.clone())?;
                waiting = Some(draft);
            }
        }
        // Even with nothing new, since a push that is ending could else revive an earlier offer.
        self.save(&outbox)?;
        Ok(waiting.map_or(Offered::Void, Offered::Waiting))
    }

    fn note_offer<T>(&self, offers: &mut Offers<T>, reply: T, draft: PendingWrite) -> Result<()> {
        offers.made.push((reply, draft));
        offers.waiting = Some(Lock::share(&self.folder, "waiting")?);
        Ok(())
    }

    /// The remote's tip and all that waits to go on top of it, if `draft` is still among that.
    pub(super) fn queued_with(&self, draft: &PendingWrite) -> Result<Option<(Oid, Vec<RecordFile>)>> {
        let _lock = self.lock("outbox")?;
        let queued = self.remote_tip()?.and_then(|theirs| Some((theirs, self.outbox_on(theirs)?)));
        Ok(queued.filter(|(_, outbox)| outbox.has(&draft.files)).map(|(theirs, it)| (theirs, it.files())))
    }

    /// Takes out the `sent` files after a push on top of `base`. If it was `taken`, later changes stay valid.
    pub(super) fn dequeue(&self, base: Oid, sent: &[RecordFile], taken: Option<Oid>) -> Result<()> {
        let _lock = self.lock("outbox")?;
        let Some(mut outbox) = self.outbox_on(base) else { return Ok(()) };
        outbox.files.retain(|(path, _)| taken.is_some() && sent.iter().all(|file| file.path != *path));
        match taken {
            Some(taken) => (outbox.base, outbox.doubted) = (taken.to_string(), Vec::new()),
            None => outbox.doubt(sent),
        }
        self.save(&outbox)
    }

    /// Notes a change that was pushed by itself on top of `base`, and failed.
    pub(super) fn doubt<T>(&self, base: Oid, offers: &mut Offers<T>, reply: T, draft: PendingWrite) -> Result<()> {
        let _lock = self.lock("outbox")?;
        let mut outbox = self.live_outbox(base)?;
        outbox.doubt(&draft.files);
        self.note_offer(offers, reply, draft)?;
        self.save(&outbox)
    }

    /// For a change that is pushed by itself, ahead of all that waits.
    pub(super) fn doubts<T>(&self, base: Oid, offers: &Offers<T>) -> Result<Doubts> {
        let _lock = self.lock("outbox")?;
        Ok(Outbox { files: Vec::new(), ..self.live_outbox(base)? }.doubts(offers))
    }

    /// Stores `change` here only. It takes no item that a push of this clone may have taken for another worker.
    pub(super) fn write_provisionally<T>(
        &self,
        by: &str,
        offers: &Offers<T>,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let Some(theirs) = self.remote_tip()? else { return self.write_here(by, change) };
        let _lock = self.lock("outbox")?;
        let mut outbox = self.live_outbox(theirs)?;
        let doubts = outbox.doubts(offers);
        let reply = self.write_here(by, |tx| doubts.heed(tx, &mut change))?;
        if doubts.own.is_some() {
            outbox.doubted.retain(|(path, _)| !offers.has(path));
            // The write is stored, and a doubt that stays only holds an item back until nobody waits.
            let _ = self.save(&outbox);
        }
        Ok(reply)
    }

    /// What killed workers have left must not turn into picks hours later.
    fn live_outbox(&self, base: Oid) -> Result<Outbox> {
        let is_wanted = self.try_lock("waiting")?.is_none();
        let current = self.outbox_on(base).filter(|_| is_wanted);
        Ok(current.unwrap_or_else(|| Outbox { base: base.to_string(), ..Outbox::default() }))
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
        Ok(crate::whole_file::write_unsynced(&self.folder.join("outbox"), &serde_json::to_string(outbox)?)?)
    }
}
