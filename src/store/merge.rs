//! Merging two maps: the union of their files, less those that either has redacted.

use std::collections::BTreeSet;

use super::{MAP_REF, Store, cache, now};
use crate::error::Result;
use crate::git::{Author, Batch, Change, Oid};
use crate::model::record::{Area, RecordId, RecordPath, Redaction};

pub(super) struct Union {
    pub tree: Oid,
    /// Files that only theirs had.
    pub gained: usize,
    /// Files that only ours had.
    pub own: usize,
    /// Their commit, unless it lacks a marker, and so may hold in its history what was redacted.
    pub parent: Option<Oid>,
    /// From ours to theirs.
    changes: Vec<Change>,
}

impl Store {
    pub(super) fn union(&self, batch: &mut Batch, ours: Option<Oid>, theirs: Option<Oid>) -> Result<Union> {
        let (our_tree, their_tree) = (self.tree(ours)?, self.tree(theirs)?);
        if let (Some(tree), None) = (our_tree, their_tree) {
            return Ok(Union {
                tree,
                gained: 0,
                own: self.repo.diff(None, our_tree)?.len(),
                parent: None,
                changes: Vec::new(),
            });
        }
        let changes = self.repo.diff(our_tree, their_tree)?;
        self.complete(changes.iter().filter_map(|change| change.new))?;
        let redacted = self.redacted([our_tree, their_tree])?;

        let (mut edits, mut gained, mut parent) = (Vec::new(), 0, theirs);
        for change in &changes {
            let kept = if redacted.contains(&change.path) { None } else { self.choose(change)? };
            gained += usize::from(kept.is_some() && kept != change.old);
            if kept != change.new {
                parent = parent.filter(|_| !is_marker(&change.path));
                edits.push((change.path.clone(), kept));
            }
        }
        let tree = match their_tree {
            Some(tree) if edits.is_empty() => tree,
            base => batch.edit_tree(base, &edits)?,
        };
        Ok(Union { tree, gained, own: edits.iter().filter(|(_, kept)| kept.is_some()).count(), parent, changes })
    }

    /// Merges `theirs` into the local map, and tells how many files that brought.
    ///
    /// What is only ours goes in one commit on top of theirs, so the shared history stays a plain chain.
    pub(super) fn absorb(&self, theirs: Oid) -> Result<usize> {
        loop {
            let ours = self.tip()?;
            if ours == Some(theirs) {
                return Ok(0);
            }
            if self.home.as_ref().is_some_and(|home| self.repo.is_partial(&home.remote)) {
                // Before the lock, since no local write waits for the network.
                let changes = self.repo.diff(self.tree(ours)?, self.tree(Some(theirs))?)?;
                self.complete(changes.iter().filter_map(|change| change.new))?;
            }
            let _lock = self.write_lock()?;
            let ours = self.tip()?;
            let mut batch = self.repo.batch();
            let union = self.union(&mut batch, ours, Some(theirs))?;
            let merged = if union.tree == self.repo.tree_of(theirs)? {
                theirs
            } else if Some(union.tree) == self.tree(ours)? {
                return Ok(0);
            } else {
                commit_union(&mut batch, &union)?
            };
            if batch.swap_ref(MAP_REF, ours, merged)? {
                self.note_arrivals(&union.changes);
                return Ok(union.gained);
            }
        }
    }

    /// Fetches the blobs that a partial clone left out. Missing is not malformed.
    pub(super) fn complete(&self, blobs: impl Iterator<Item = Oid>) -> Result<()> {
        match self.home.as_ref().filter(|home| self.repo.is_partial(&home.remote)) {
            Some(home) => self.repo.fetch_missing(&home.remote, &blobs.collect::<Vec<_>>(), self.network()),
            None => Ok(()),
        }
    }

    /// Only tampering puts two contents at one path. The one that fits the path's hash is kept.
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

    /// The paths that the markers of these trees name. A marker cannot remove a marker.
    fn redacted(&self, trees: [Option<Oid>; 2]) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        for tree in trees.into_iter().flatten() {
            let folder = self.repo.entry(tree, Area::Redactions.word())?;
            for change in self.repo.diff(None, folder).unwrap_or_default() {
                let Some(blob) = change.new else { continue };
                let file = cache::load(&self.repo, format!("{}/{}", Area::Redactions, change.path), blob)?;
                if let Some(marker) = file.ok().and_then(|file| file.read().ok()) {
                    paths.extend(marker.get::<Redaction>().into_iter().flat_map(|it| it.paths.clone()));
                }
            }
        }
        paths.retain(|path| !is_marker(path));
        Ok(paths)
    }
}

fn is_marker(path: &str) -> bool {
    RecordPath::parse(path).is_some_and(|path| path.subject.area == Area::Redactions)
}

pub(super) fn commit_union(batch: &mut Batch, union: &Union) -> Result<Oid> {
    batch.commit(union.tree, union.parent.as_slice(), merger(), &format!("records from one clone: {}", union.own))
}

pub(super) fn merger() -> Author<'static> {
    Author { name: "git-planr", seconds: now().millis() / 1000 }
}
