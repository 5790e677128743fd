//! Finds the commits that have gained a note since the last look. Git copies notes when it amends or rebases.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::notes::items_in;
use super::{NOTES_REF, Store};
use crate::error::Result;
use crate::git::{Oid, parse_oid};
use crate::model::Key;

/// This file in the store's folder holds the tip of the notes at the last look.
const LAST_LOOK: &str = "notes-looked-at";
const NO_NOTES: &str = "none";

impl Store {
    /// Gives `handle` each item's newly tied commits that this clone has. If it fails, the next call offers them again.
    pub fn take_new_ties(&self, handle: impl FnOnce(BTreeMap<Key, Vec<Oid>>) -> Result<()>) -> Result<()> {
        let (file, tip) = (self.folder.join(LAST_LOOK), self.repo.read_ref(NOTES_REF)?);
        let (last, current) =
            (fs::read_to_string(&file).unwrap_or_default(), tip.map_or(NO_NOTES.to_owned(), |tip| tip.to_string()));
        if last == current {
            return Ok(());
        }
        let last_tip = parse_oid(&last).filter(|commit| self.repo.has_object(*commit));
        // The first look only marks a start, since reading every note would grow with the map.
        if last_tip.is_some() || last == NO_NOTES {
            handle(self.ties_added(last_tip, tip)?)?;
        }
        // A repository that cannot be written to can still be read.
        let _ = fs::write(file, current);
        Ok(())
    }

    /// It compares what the notes say, because a note that has only moved to another folder is nothing new.
    fn ties_added(&self, before: Option<Oid>, after: Option<Oid>) -> Result<BTreeMap<Key, Vec<Oid>>> {
        let (mut old, mut new) = (BTreeSet::new(), BTreeSet::new());
        for change in self.repo.diff(self.tree(before)?, self.tree(after)?)? {
            let commit = parse_oid(&change.path.replace('/', ""));
            let Some(commit) = commit.filter(|commit| self.repo.has_object(*commit)) else { continue };
            for (note, ties) in [(change.old, &mut old), (change.new, &mut new)] {
                let text = note.map(|note| self.repo.blob(note)).transpose()?.unwrap_or_default();
                ties.extend(items_in(&String::from_utf8_lossy(&text)).into_iter().map(|key| (key, commit)));
            }
        }
        let mut added = BTreeMap::<Key, Vec<Oid>>::new();
        new.difference(&old).for_each(|(key, commit)| added.entry(*key).or_default().push(*commit));
        Ok(added)
    }
}
