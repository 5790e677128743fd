//! Taking back the records that another program dropped when it moved the map's ref.
//!
//! A fetch of all refs or `git filter-repo` can do that. A small file names the commit where git-planr last left the ref.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;

use super::merge::{commit_union, displaced, merger};
use super::redact::is_marker;
use super::{MAP_REF, RecordFilter, Store};
use crate::error::Result;
use crate::git::{Batch, Change, Oid, parse_oid};
use crate::model::record::{Area, RecordFile, RecordPath};
use crate::model::secret::Document;

const MAP_TIP: &str = "tip";
pub(super) const NOTES_TIP: &str = "notes-tip";
const LOST: &str = "lost";

impl Store {
    /// Moves the map's ref by compare-and-swap. The caller holds the write lock.
    pub(super) fn move_map(&self, batch: &Batch, old: Option<Oid>, new: Oid) -> Result<bool> {
        let has_moved = batch.swap_ref(MAP_REF, old, new)?;
        // If another program moved the ref first, the earlier tip stays for the next command to compare with.
        if has_moved && self.last_tip(MAP_TIP).is_none_or(|last| Some(last) == old) {
            self.remember_tip(MAP_TIP, new);
        }
        Ok(has_moved)
    }

    fn last_tip(&self, file: &str) -> Option<Oid> {
        parse_oid(&fs::read_to_string(self.folder.join(file)).ok()?)
    }

    /// A stale tip only costs a comparison, so there is no fsync. Truncating the file would make ext4 write it out.
    pub(super) fn remember_tip(&self, file: &str, tip: Oid) {
        let opened = File::options().write(true).create(true).truncate(false).open(self.folder.join(file));
        let _ = opened.and_then(|mut file| file.write_all(tip.to_string().as_bytes()));
    }

    /// Puts back the records that the map has lost since git-planr last moved it. Usually it reads two small files.
    pub fn take_back(&self) -> Result<()> {
        let (last, tip) = (self.last_tip(MAP_TIP), self.tip()?);
        if last == tip {
            return Ok(());
        }
        let Some(last) = last else {
            if let (Some(tip), Ok(Some(_lock))) = (tip, self.try_lock("write")) {
                self.remember_tip(MAP_TIP, tip);
            }
            return Ok(());
        };
        // Opening the cache may take the write lock, so it is read first.
        let cached = if self.changes_since(last, tip).is_some() { None } else { self.cached_records(tip)? };
        let lock = self.write_lock()?;
        let tip = self.tip()?;
        if self.last_tip(MAP_TIP) != Some(last) {
            return Ok(());
        }
        let mut batch = self.repo.batch();
        let mended = match (self.changes_since(last, tip), cached) {
            (Some(changes), _) => self.mend_from_commit(&mut batch, last, tip, &changes)?,
            (None, Some(files)) => self.mend_from_files(&mut batch, tip, files)?,
            (None, None) => fs::write(self.folder.join(LOST), "").map(|()| tip)?,
        };
        match mended {
            Some(new) if mended == tip || batch.swap_ref(MAP_REF, tip, new)? => self.remember_tip(MAP_TIP, new),
            Some(_) => return Ok(()),
            None => fs::remove_file(self.folder.join(MAP_TIP))?,
        }
        drop(lock);
        if let Some(notes) = self.last_tip(NOTES_TIP).filter(|notes| mended != tip && self.repo.has_object(*notes)) {
            self.absorb_notes(notes)?;
        }
        self.finish_forgetting()
    }

    /// Whether the map was overwritten when neither git nor the cache still had its records.
    pub fn may_have_lost_records(&self) -> bool {
        self.folder.join(LOST).exists()
    }

    pub fn dismiss_lost_records(&self) -> Result<()> {
        Ok(fs::remove_file(self.folder.join(LOST))?)
    }

    /// `None` if `git gc` has pruned `last`.
    fn changes_since(&self, last: Oid, tip: Option<Oid>) -> Option<Vec<Change>> {
        let changes = self.repo.diff(self.repo.tree_of(last).ok().map(Some)?, self.tree(tip).ok()?).ok()?;
        self.repo.lacking(changes.iter().filter_map(|change| change.old)).is_empty().then_some(changes)
    }

    /// The cache has each record's exact text. `None` if it is new, or has already caught up with `tip`.
    fn cached_records(&self, tip: Option<Oid>) -> Result<Option<Vec<RecordFile>>> {
        self.with_cache(|cache| {
            let map = cache.begin_read()?;
            if map.tip()?.is_none_or(|stamped| Some(stamped) == tip) {
                return Ok(None);
            }
            // The cache also holds a stub of its own for each altered record, which is no file of the map.
            let problems = map.problems()?;
            let aside: BTreeSet<_> = problems.iter().filter_map(|it| Some(RecordPath::parse(&it.path)?.hash)).collect();
            let mut files = map.files(&RecordFilter::default())?;
            files.retain(|file| aside.is_empty() || Document::of(file).is_none_or(|it| !aside.contains(&it.id())));
            Ok(Some(files))
        })
    }

    fn mend_from_commit(
        &self,
        batch: &mut Batch,
        last: Oid,
        tip: Option<Oid>,
        changes: &[Change],
    ) -> Result<Option<Oid>> {
        // Two projects' maps must not merge, and the other one is still where it was fetched from.
        if tip.is_none() || (self.has_area(Area::Project)? && !self.is_kin(last)?) {
            return Ok(Some(last));
        }
        let dropped = changes.iter().filter(|change| change.new.is_none());
        let dropped: BTreeMap<_, _> = dropped.map(|change| (change.path.clone(), change.old)).collect();
        if dropped.is_empty() || !changes.iter().any(|change| is_marker(&change.path)) {
            return self.put_back(batch, tip, dropped, changes);
        }
        // One side has a redaction that the other lacks, and a merge carries that out.
        let union = self.union(batch, Some(last), tip)?;
        union.secrets.as_ref().map(|secrets| self.begin_forgetting(secrets)).transpose()?;
        if Some(union.tree) == self.tree(tip)? { Ok(tip) } else { commit_union(batch, &union).map(Some) }
    }

    fn mend_from_files(&self, batch: &mut Batch, tip: Option<Oid>, files: Vec<RecordFile>) -> Result<Option<Oid>> {
        let tree = self.tree(tip)?;
        let present = self.repo.diff(None, tree)?;
        let mut known = self.redacted([tree, None])?;
        known.extend(present.iter().map(|file| displaced(&file.path).unwrap_or(&file.path).to_owned()));
        let dropped = files.into_iter().filter(|file| !known.contains(&file.path));
        let dropped =
            dropped.map(|file| Ok((file.path, Some(batch.blob(file.text.into())?)))).collect::<Result<_>>()?;
        self.put_back(batch, tip, dropped, &present)
    }

    /// A commit on `tip` with the `dropped` files, and with those of `added` that were moved at their proper paths.
    fn put_back(
        &self,
        batch: &mut Batch,
        tip: Option<Oid>,
        mut dropped: BTreeMap<String, Option<Oid>>,
        added: &[Change],
    ) -> Result<Option<Oid>> {
        for file in added.iter().filter(|file| file.old.is_none()) {
            if let Some(proper) = displaced(&file.path) {
                dropped.extend([(proper.to_owned(), file.new), (file.path.clone(), None)]);
            }
        }
        if dropped.is_empty() {
            return Ok(tip);
        }
        let tree = batch.edit_tree(self.tree(tip)?, &Vec::from_iter(dropped))?;
        batch.commit(tree, tip.as_slice(), merger(), "records that another program dropped").map(Some)
    }
}
