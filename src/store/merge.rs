//! Merging two maps: the union of their files, less those that either has redacted.

use super::redact::{self, is_marker};
use super::{MAP_REF, Store, cache, now};
use crate::error::{Error, Result};
use crate::git::{Author, Batch, Change, Oid};
use crate::model::record::{Area, Header, RecordId, RecordPath};
use crate::model::secret::Secrets;

pub(super) struct Union {
    pub tree: Oid,
    /// Files that only theirs had.
    pub gained: usize,
    /// Files that only ours had.
    pub own: usize,
    /// Their commit, unless it lacks a marker, and so may hold in its history what was redacted.
    pub parent: Option<Oid>,
    /// From ours to theirs.
    pub changes: Vec<Change>,
    /// The texts that were redacted, as far as they can be worked out. It is set if one side lacked a marker.
    pub secrets: Option<Secrets>,
}

impl Store {
    pub(super) fn union(&self, batch: &mut Batch, ours: Option<Oid>, theirs: Option<Oid>) -> Result<Union> {
        let (our_tree, their_tree) = (self.tree(ours)?, self.tree(theirs)?);
        if let (Some(tree), None) = (our_tree, their_tree) {
            let own = self.repo.diff(None, our_tree)?.len();
            return Ok(Union { tree, gained: 0, own, parent: None, changes: Vec::new(), secrets: None });
        }
        their_tree.map(|tree| self.ensure_is_map(tree)).transpose()?;
        let changes = self.repo.diff(our_tree, their_tree)?;
        self.complete(changes.iter().filter_map(|change| change.new))?;
        let redacted = self.redacted([our_tree, their_tree])?;

        let (mut edits, mut gained, mut parent) = (Vec::new(), 0, theirs);
        for change in &changes {
            if let Some((path, tree)) = displaced(&change.path).filter(|_| change.new.is_none()).zip(their_tree) {
                if !redacted.contains(path) && self.repo.entry(tree, path)?.is_none() {
                    edits.push((path.to_owned(), change.old));
                }
                continue;
            }
            let kept = if redacted.contains(&change.path) { None } else { self.choose(change)? };
            gained += usize::from(kept.is_some() && kept != change.old);
            if kept != change.new {
                parent = parent.filter(|_| kept.is_some() && !is_marker(&change.path));
                edits.push((change.path.clone(), kept));
            }
        }
        let mut secrets = None;
        if changes.iter().any(|change| is_marker(&change.path)) {
            let (found, copies) = self.late_copies(&changes, &redacted)?;
            edits.retain(|(path, _)| !copies.contains_key(path));
            edits.extend(redact::edits(batch, &copies, &Header::derived(1))?);
            (secrets, parent) = (Some(found), parent.filter(|_| copies.is_empty()));
        }
        let tree = match their_tree {
            Some(tree) if edits.is_empty() => tree,
            base => batch.edit_tree(base, &edits)?,
        };
        let own = edits.iter().filter(|(_, kept)| kept.is_some()).count();
        Ok(Union { tree, gained, own, parent, changes, secrets })
    }

    /// Merges `theirs` into the local map, and tells how many files that brought.
    ///
    /// What is only ours goes in one commit on top of theirs, so the shared history stays a plain chain.
    pub(super) fn absorb(&self, theirs: Oid) -> Result<usize> {
        let gained = self.merge_in(theirs)?;
        self.finish_forgetting().map(|()| gained)
    }

    fn merge_in(&self, mut theirs: Oid) -> Result<usize> {
        loop {
            let ours = self.tip()?;
            if ours == Some(theirs) {
                return Ok(0);
            }
            if self.home.as_ref().is_some_and(|home| self.repo.is_partial(&home.remote)) {
                // These are fetched before the lock is taken, so that no local write waits for the network.
                self.complete(self.tree(Some(theirs))?.into_iter())?;
                self.ensure_is_map(self.repo.tree_of(theirs)?)?;
                let changes = self.repo.diff(self.tree(ours)?, self.tree(Some(theirs))?)?;
                self.complete(changes.iter().filter_map(|change| change.new))?;
            }
            let _lock = self.write_lock()?;
            let ours = self.tip()?;
            let mut batch = self.repo.batch();
            let union = self.union(&mut batch, ours, Some(theirs))?;
            if let Some(purged) = self.with_purges(theirs, &union.changes)? {
                theirs = purged;
                continue;
            }
            let merged = if union.tree == self.repo.tree_of(theirs)? {
                theirs
            } else if Some(union.tree) == self.tree(ours)? {
                // If their map lacks a marker of ours, the ref that it was fetched into holds redacted text.
                return union.secrets.map_or(Ok(()), |_| self.remember_to_forget()).map(|()| 0);
            } else {
                commit_union(&mut batch, &union)?
            };
            union.secrets.as_ref().map(|secrets| self.begin_forgetting(secrets)).transpose()?;
            self.note_arrivals(&union.changes);
            if self.move_map(&batch, ours, merged)? {
                return Ok(union.gained);
            }
        }
    }

    /// `planr.remoteRef` can name a branch of code by mistake, which must be neither merged nor pushed to.
    fn ensure_is_map(&self, tree: Oid) -> Result<()> {
        let Some(home) = self.home.as_ref().filter(|home| home.map_ref != MAP_REF) else { return Ok(()) };
        let files = self.repo.diff(None, self.repo.entry(tree, Area::Project.word())?).unwrap_or_default();
        if files.iter().any(|file| RecordPath::parse(&format!("{}/{}", Area::Project, file.path)).is_some()) {
            return Ok(());
        }
        let cause = format!("planr.remoteRef names {}, which on {} is no map", home.map_ref, home.remote);
        Err(Error::bad_request(cause).hint_command("git config planr.remoteRef planr-map"))
    }

    /// Fetches the objects that a partial clone left out. Missing is not malformed.
    pub(super) fn complete(&self, blobs: impl Iterator<Item = Oid>) -> Result<()> {
        match self.home.as_ref().filter(|home| self.repo.is_partial(&home.remote)) {
            Some(home) => self.repo.fetch_missing(&home.remote, &blobs.collect::<Vec<_>>(), self.network()),
            None => Ok(()),
        }
    }

    /// Of two contents at one path, the one that fits the path's hash is kept. A purge is a redaction by then.
    fn choose(&self, change: &Change) -> Result<Option<Oid>> {
        let (Some(ours), Some(theirs)) = (change.old, change.new) else { return Ok(change.old.or(change.new)) };
        let hash = RecordPath::parse(&change.path).map(|path| path.hash);
        for blob in [ours, theirs] {
            let file = cache::load(&self.repo, change.path.clone(), blob)?;
            if file.is_ok_and(|file| Some(RecordId::of(file.text.as_bytes())) == hash) {
                return Ok(Some(blob));
            }
        }
        Ok(Some(ours.min(theirs)))
    }
}

/// The proper path of a record that a rewrite of history has moved into a folder.
pub(super) fn displaced(path: &str) -> Option<&str> {
    let is_stray = RecordPath::parse(path).is_none();
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    is_stray.then(|| ends.find(|end| RecordPath::parse(end).is_some()))?
}

pub(super) fn commit_union(batch: &mut Batch, union: &Union) -> Result<Oid> {
    batch.commit(union.tree, union.parent.as_slice(), merger(), &format!("records from one clone: {}", union.own))
}

pub(super) fn merger() -> Author<'static> {
    Author { name: "git-planr", seconds: now().millis() / 1000 }
}
