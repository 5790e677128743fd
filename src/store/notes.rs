//! `refs/notes/planr`, which ties commits to items with one line for each.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::merger;
use super::overwritten::NOTES_TIP;
use super::{Home, NOTES_REF, Store};
use crate::error::Result;
use crate::git::{Batch, Oid, RefUpdate, parse_oid};
use crate::model::Key;

/// Starts a line of a note, or a trailer of a commit message, that names an item.
pub const TRAILER: &str = "Planr-Item:";

/// The items that a note or a commit message names.
pub fn items_in(text: &str) -> Vec<Key> {
    let ids = text.lines().filter_map(|line| line.strip_prefix(TRAILER)?.split_whitespace().next());
    ids.filter_map(Key::of_id).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Git moves notes into folders as they grow in number, so one can be at any of these paths.
fn paths(commit: Oid) -> [String; 3] {
    let hex = commit.to_string();
    [format!("{}/{}", &hex[..2], &hex[2..]), format!("{}/{}/{}", &hex[..2], &hex[2..4], &hex[4..]), hex]
}

type Lines = BTreeSet<String>;

impl Store {
    /// Ties `commit` to an item. The line has the key alone, so that no title outlives its redaction there.
    pub fn tie(&self, commit: Oid, item: Key) -> Result<()> {
        let _lock = self.lock("notes")?;
        let line = BTreeMap::from([(commit, Lines::from([format!("{TRAILER} {item}")]))]);
        loop {
            let tip = self.repo.read_ref(NOTES_REF)?;
            let mut batch = self.repo.batch();
            let Some(noted) = self.add_lines(&mut batch, tip, &line)? else { return Ok(()) };
            if batch.swap_ref(NOTES_REF, tip, noted)? {
                self.remember_tip(NOTES_TIP, noted);
                return Ok(());
            }
        }
    }

    pub fn items_tied_to(&self, commit: Oid) -> Result<Vec<Key>> {
        let lines = self.note(self.tree(self.repo.read_ref(NOTES_REF)?)?, commit)?;
        Ok(items_in(&Vec::from_iter(lines).join("\n")))
    }

    fn note(&self, tree: Option<Oid>, commit: Oid) -> Result<Lines> {
        let mut lines = Lines::new();
        for (tree, path) in tree.into_iter().flat_map(|tree| paths(commit).map(|path| (tree, path))) {
            lines.extend(self.repo.entry(tree, &path)?.map(|blob| self.lines(blob)).transpose()?.unwrap_or_default());
        }
        Ok(lines)
    }

    fn lines(&self, blob: Oid) -> Result<Lines> {
        let text = String::from_utf8_lossy(&self.repo.blob(blob)?).into_owned();
        Ok(text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    /// A commit on `base` with these lines added, unless it has them all.
    fn add_lines(&self, batch: &mut Batch, base: Option<Oid>, notes: &BTreeMap<Oid, Lines>) -> Result<Option<Oid>> {
        let (tree, mut edits) = (self.tree(base)?, Vec::new());
        for (commit, added) in notes {
            let known = self.note(tree, *commit)?;
            if !added.is_subset(&known) {
                let text: String = known.union(added).map(|line| format!("{line}\n")).collect();
                let [usual, deep, flat] = paths(*commit);
                edits.extend([(usual, Some(batch.blob(text.into())?)), (deep, None), (flat, None)]);
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        let tree = batch.edit_tree(tree, &edits)?;
        batch.commit(tree, base.as_slice(), merger(), "Tie commits to items").map(Some)
    }

    /// A commit that is or follows `theirs`, and has the lines of `ours` too.
    fn unite_notes(&self, batch: &mut Batch, ours: Option<Oid>, theirs: Option<Oid>) -> Result<Option<Oid>> {
        let changes = self.repo.diff(self.tree(ours)?, self.tree(theirs)?)?;
        let mut own = BTreeMap::<Oid, Lines>::new();
        for change in changes {
            if let Some((commit, blob)) = parse_oid(&change.path.replace('/', "")).zip(change.old) {
                own.entry(commit).or_default().extend(self.lines(blob)?);
            }
        }
        let united = self.add_lines(batch, theirs, &own)?;
        batch.flush()?;
        Ok(united.or(theirs))
    }

    pub(super) fn absorb_notes(&self, theirs: Oid) -> Result<()> {
        self.complete(self.tree(Some(theirs))?.into_iter())?;
        let changes = self.repo.diff(self.tree(self.repo.read_ref(NOTES_REF)?)?, self.tree(Some(theirs))?)?;
        // Before the lock, since no local write waits for the network.
        self.complete(changes.iter().filter_map(|change| change.new))?;
        let _lock = self.lock("notes")?;
        loop {
            let ours = self.repo.read_ref(NOTES_REF)?;
            let mut batch = self.repo.batch();
            let united = self.unite_notes(&mut batch, ours, Some(theirs))?.unwrap_or(theirs);
            if self.tree(ours)? == self.tree(Some(united))? || batch.swap_ref(NOTES_REF, ours, united)? {
                return Ok(());
            }
        }
    }

    pub(super) fn has_unshared_notes(&self, home: &Home) -> Result<bool> {
        let (ours, theirs) = (self.repo.read_ref(NOTES_REF)?, self.repo.read_ref(&home.notes().seen)?);
        Ok(ours.is_some() && self.tree(ours)? != self.tree(theirs)?)
    }

    /// The push that would share our notes, if the remote lacks any.
    pub(super) fn notes_update(&self, batch: &mut Batch, home: &Home) -> Result<Option<RefUpdate>> {
        if !self.has_unshared_notes(home)? {
            return Ok(None);
        }
        let old = self.repo.read_ref(&home.notes().seen)?;
        let new = self.unite_notes(batch, self.repo.read_ref(NOTES_REF)?, old)?;
        Ok((new != old).then(|| RefUpdate { name: home.notes_ref(), old, new }))
    }
}
