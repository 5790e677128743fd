//! Reading a folder that someone has worked in back into a tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Checkout, is_inside};
use crate::error::Result;
use crate::git::{IndexEntry, Mode, Oid, Untracked, UntrustedRepo};
use crate::workspace::folders;

type Index = BTreeMap<PathBuf, IndexEntry>;

impl Checkout {
    /// The tree of all files that are tracked there or not ignored. No new file is taken for which `is_private` holds.
    pub fn read(&self, is_private: &dyn Fn(&Path) -> bool) -> Result<Oid> {
        self.unjam()?;
        let by_path = |entries: Vec<IndexEntry>| Index::from_iter(entries.into_iter().map(|it| (it.path.clone(), it)));
        let ours = by_path(self.files().entries()?);
        // Its own index tells which ignored files are meant, and which files a sparse checkout hides.
        let theirs = self.own_repo().entries().filter(|entries| !entries.is_empty()).map(by_path);
        let theirs = theirs.as_ref().unwrap_or(&ours);
        let is_hidden = |path: &Path| theirs.get(path).is_some_and(|it| it.is_skipped) && !self.has_file(path);
        let removal = |entry: &IndexEntry| IndexEntry::new(&entry.path, Mode::ABSENT, entry.id);

        let mut edits: Vec<_> = ours.values().filter(|it| !theirs.contains_key(&it.path)).map(removal).collect();
        let mut changed = Vec::new();
        for delta in self.files().touched()? {
            match self.has_file(&delta.path) {
                true if theirs.contains_key(&delta.path) => changed.push(delta.path),
                false if !is_hidden(&delta.path) => edits.push(IndexEntry::new(delta.path, Mode::ABSENT, delta.old.1)),
                _ => {}
            }
        }
        let declared = self.declared_submodules()?;
        for entry in theirs.values() {
            let (path, known) = (&entry.path, ours.get(&entry.path));
            if entry.mode.is_file() && known.is_some_and(|it| it.mode.is_file()) && !entry.is_skipped {
                continue;
            } else if is_hidden(path) && entry.mode != Mode::SUBMODULE {
                let is_other = known.is_none_or(|it| it.id != entry.id) && self.source.has_object(entry.id);
                edits.extend(is_other.then(|| entry.clone()));
            } else if self.has_file(path) {
                changed.extend((known.is_none_or(|it| !it.mode.is_file()) && !is_private(path)).then(|| path.clone()));
            } else if entry.mode == Mode::SUBMODULE
                && (declared.contains(path) || known.is_some_and(|it| it.mode == Mode::SUBMODULE))
            {
                let is_there = folders::is_real_folder(&self.dir.join(path)) || entry.is_skipped;
                let id = self.moved_submodule(path).unwrap_or(entry.id);
                edits.push(if is_there { IndexEntry::new(path, Mode::SUBMODULE, id) } else { removal(entry) });
            }
        }
        self.files().put_entries(&edits)?;
        changed.extend(self.new_files(&declared, is_private)?);
        self.files().write_tree(&changed)
    }

    /// A scaffold often comes with a `.git` of its own. Its files count, unless it is declared as a submodule.
    fn new_files(&self, declared: &[PathBuf], is_private: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let (mut seeds, mut opened) =
            (Vec::<IndexEntry>::new(), self.filled_submodules().into_keys().collect::<Vec<_>>());
        loop {
            let others = self.files().untracked(Untracked::Files)?.into_iter().filter(|path| !is_private(path));
            let (files, nested): (Vec<_>, Vec<_>) = others.partition(|path| self.has_file(path));
            let is_wanted =
                |path: &PathBuf| !opened.contains(path) && (declared.contains(path) || !self.is_copy_of_project(path));
            let nested: Vec<_> = nested.into_iter().filter(is_wanted).collect();
            if nested.is_empty() {
                seeds.iter_mut().for_each(|seed| seed.mode = Mode::ABSENT);
                return self.files().put_entries(&seeds).map(|()| files);
            }
            let empty = self.source.empty_blob();
            let entry = |path: &PathBuf| match declared.contains(path).then(|| self.moved_submodule(path)).flatten() {
                Some(head) => IndexEntry::new(path, Mode::SUBMODULE, head),
                // Git looks into a folder that its index has an entry in.
                None => IndexEntry::new(path.join(".planr-seed"), Mode::FILE, empty),
            };
            let entries: Vec<_> = nested.iter().map(entry).collect();
            self.files().put_entries(&entries)?;
            seeds.extend(entries.into_iter().filter(|entry| entry.mode.is_file()));
            opened.extend(nested);
        }
    }

    /// Agents make a worktree or a clone of the project inside it, to see how it behaved before.
    fn is_copy_of_project(&self, path: &Path) -> bool {
        let dir = self.dir.join(path);
        let head = UntrustedRepo { trusted: &self.source, dir: &dir }.head();
        dir.join(".git").is_file() || head.is_some_and(|head| self.source.has_object(head))
    }

    /// The sides of the conflicts that its own index still has, in files that are as they were in `given`.
    pub fn untouched_conflicts(&self, given: Oid, now: Oid) -> Result<Vec<IndexEntry>> {
        let mut sides = self.own_repo().entries().unwrap_or_default();
        sides.retain(|side| side.stage > 0 && self.source.has_object(side.id));
        let touched = if sides.is_empty() { Vec::new() } else { self.source.deltas(given, now)? };
        Ok(sides.into_iter().filter(|side| touched.iter().all(|delta| delta.path != side.path)).collect())
    }

    fn has_file(&self, path: &Path) -> bool {
        let found = self.dir.join(path).symlink_metadata();
        found.is_ok_and(|found| found.is_file() || found.is_symlink()) && is_inside(&self.dir, path)
    }

    /// The files and whole folders that are neither tracked nor ignored, also in submodules.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        let mut untracked = self.files().untracked(Untracked::Folded)?;
        for (path, submodule) in self.submodule_checkouts() {
            untracked.extend(submodule.untracked()?.into_iter().map(|inner| path.join(inner)));
        }
        Ok(untracked)
    }
}
