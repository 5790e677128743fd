//! Trees as sets of files: compared and edited at a cost that follows the change.

use std::collections::{BTreeMap, HashMap, HashSet};

use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, Tree, TreeRef, WriteTo};

use super::{Batch, Oid, Repo};
use crate::error::{Error, Result};

/// Folders below this depth are not looked into.
const MAX_DEPTH: usize = 6;
/// A few small trees can name each other often enough to spell billions of paths. So a folder that has more
/// names than this in one parent is passed over.
const MAX_NAMES: usize = 4;
/// Past this many entries in folders that were met before under another path, a tree is refused.
const MAX_REPEATS: usize = 200_000;
/// A larger folder is passed over, and never written. This holds about 200,000 records of one item.
const MAX_FOLDER_BYTES: u64 = 16 << 20;

/// A file that differs between two trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<Oid>,
    pub new: Option<Oid>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Node {
    File(Oid),
    Folder(Oid),
}

impl Node {
    fn file(self) -> Option<Oid> {
        if let Self::File(id) = self { Some(id) } else { None }
    }

    fn folder(self) -> Option<Oid> {
        if let Self::Folder(id) = self { Some(id) } else { None }
    }
}

/// Plain files and folders with plain names. Links, submodules and the like are passed over.
fn nodes(id: Oid, data: &[u8]) -> Result<BTreeMap<String, Node>> {
    let is_plain = |name: &&str| !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', '~']);
    let entries = TreeRef::from_bytes(data, id.kind())?.entries.into_iter().filter_map(|entry| {
        let node = match entry.mode.kind() {
            EntryKind::Tree => Node::Folder(entry.oid.into()),
            EntryKind::Blob | EntryKind::BlobExecutable => Node::File(entry.oid.into()),
            EntryKind::Link | EntryKind::Commit => return None,
        };
        Some((str::from_utf8(entry.filename).ok().filter(is_plain)?.to_owned(), node))
    });
    let (mut nodes, mut names) = (BTreeMap::from_iter(entries), HashMap::<Oid, usize>::new());
    nodes.values().filter_map(|node| node.folder()).for_each(|id| *names.entry(id).or_default() += 1);
    if names.values().any(|count| *count > MAX_NAMES) {
        nodes.retain(|_, node| node.folder().is_none_or(|id| names[&id] <= MAX_NAMES));
    }
    Ok(nodes)
}

impl Repo {
    fn nodes(&self, tree: Option<Oid>) -> Result<BTreeMap<String, Node>> {
        match tree {
            Some(id) if !self.is_oversized(id) => nodes(id, &self.object(id, Kind::Tree)?),
            _ => Ok(BTreeMap::new()),
        }
    }

    fn is_oversized(&self, tree: Oid) -> bool {
        self.object_size(tree).is_ok_and(|size| size > MAX_FOLDER_BYTES)
    }

    /// The file or folder at `path` in `tree`, which may be one of code, with names such as `.planr`.
    pub fn entry(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        let (mut id, mut is_folder) = (tree, true);
        for name in path.split('/') {
            if !is_folder {
                return Ok(None);
            }
            let data = self.object(id, Kind::Tree)?;
            let entries = TreeRef::from_bytes(&data, id.kind())?.entries;
            let Some(entry) = entries.iter().find(|entry| entry.filename == name) else { return Ok(None) };
            (id, is_folder) = (entry.oid.into(), entry.mode.is_tree());
        }
        Ok(Some(id))
    }

    /// The files that differ, with those of one folder side by side. `None` is the empty tree.
    pub fn diff(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Change>> {
        let (mut changes, mut met, mut repeats) = (Vec::new(), HashSet::new(), 0);
        let mut folders = vec![(String::new(), 0, old, new)];
        while let Some((prefix, depth, old, new)) = folders.pop() {
            if old == new || depth > MAX_DEPTH {
                continue;
            }
            let is_repeat = !met.insert((old, new));
            let (old, new) = (self.nodes(old)?, self.nodes(new)?);
            repeats += if is_repeat { old.len().max(new.len()) } else { 0 };
            if repeats > MAX_REPEATS {
                return Err(Error::bad_request(format!("a tree repeats more than {MAX_REPEATS} of its entries")));
            }
            for name in new.keys().chain(old.keys().filter(|name| !new.contains_key(*name))) {
                let (before, after) = (old.get(name).copied(), new.get(name).copied());
                let files = (before.and_then(Node::file), after.and_then(Node::file));
                if files.0 != files.1 {
                    changes.push(Change { path: format!("{prefix}{name}"), old: files.0, new: files.1 });
                }
                let trees = (before.and_then(Node::folder), after.and_then(Node::folder));
                if trees.0 != trees.1 {
                    folders.push((format!("{prefix}{name}/"), depth + 1, trees.0, trees.1));
                }
            }
        }
        Ok(changes)
    }
}

impl Batch<'_> {
    /// `base` with each path set to a blob, or removed. Where a file and a folder want one name, the folder has it.
    pub fn edit_tree(&mut self, base: Option<Oid>, edits: &[(String, Option<Oid>)]) -> Result<Oid> {
        let edits = edits.iter().map(|(path, blob)| (path.as_str(), *blob)).collect();
        match self.edit_folder(base, edits)? {
            Some(tree) => Ok(tree),
            None => self.encode(&Tree::empty()),
        }
    }

    fn edit_folder(&mut self, base: Option<Oid>, edits: Vec<(&str, Option<Oid>)>) -> Result<Option<Oid>> {
        let base = base.filter(|id| !self.repo.is_oversized(*id));
        let mut nodes = base.map_or(Ok(BTreeMap::new()), |id| nodes(id, &self.object(id, Kind::Tree)?))?;
        let mut below = BTreeMap::<&str, Vec<_>>::new();
        for (path, blob) in edits {
            match (path.split_once('/'), blob) {
                (Some((name, rest)), _) => below.entry(name).or_default().push((rest, blob)),
                (None, _) if matches!(nodes.get(path), Some(Node::Folder(_))) => {}
                (None, Some(blob)) => drop(nodes.insert(path.to_owned(), Node::File(blob))),
                (None, None) => drop(nodes.remove(path)),
            }
        }
        for (name, edits) in below {
            let folder = nodes.remove(name).and_then(Node::folder);
            nodes.extend(self.edit_folder(folder, edits)?.map(|tree| (name.to_owned(), Node::Folder(tree))));
        }
        let entries = nodes.into_iter().map(|(name, node)| match node {
            Node::File(oid) => Entry { mode: EntryKind::Blob.into(), filename: name.into(), oid },
            Node::Folder(oid) => Entry { mode: EntryKind::Tree.into(), filename: name.into(), oid },
        });
        let mut tree = Tree { entries: entries.collect() };
        tree.entries.sort();
        if tree.size() > MAX_FOLDER_BYTES {
            return Err(Error::bad_request(format!("a folder would list more than {} MiB", MAX_FOLDER_BYTES >> 20)));
        }
        (!tree.entries.is_empty()).then(|| self.encode(&tree)).transpose()
    }
}
