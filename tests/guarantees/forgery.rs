//! Writing to a remote's map what git-planr never would.

use git_planr::git::{Author, Repo};
use git_planr::model::Key;
use git_planr::model::record::{RecordId, RecordPath, Subject};
use git_planr::store::MAP_REF;
use serde_json::{Value, json};

use crate::support::Place;

pub type File = (String, Vec<u8>);

pub fn key(name: &str) -> Key {
    Key::derived(&[name])
}

/// Any bytes, at the path that a record with them would have.
pub fn raw(subject: impl Into<Subject>, seq: u32, kind: &str, bytes: impl Into<Vec<u8>>) -> File {
    let bytes = bytes.into();
    let path = RecordPath { subject: subject.into(), seq, kind: kind.to_owned(), hash: RecordId::of(&bytes) };
    (path.to_string(), bytes)
}

pub fn record(subject: impl Into<Subject>, seq: u32, kind: &str, fields: Value) -> File {
    let mut whole = json!({ "format": 1, "seq": seq, "kind": kind });
    whole.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    raw(subject, seq, kind, if kind == "log" { whole.to_string() } else { toml::to_string(&whole).unwrap() })
}

/// The item with the [`key`] of `name`.
pub fn item(name: &str, fields: Value) -> File {
    record(key(name), 1, "item", fields)
}

pub fn id_of(file: &File) -> RecordId {
    RecordId::of(&file.1)
}

pub fn add_files(repository: &Place, files: impl IntoIterator<Item = File>) {
    let repo = Repo::open(&repository.dir).unwrap();
    let (tip, mut batch) = (repo.read_ref(MAP_REF).unwrap(), repo.batch());
    let edits: Vec<_> = files.into_iter().map(|(path, bytes)| (path, Some(batch.blob(bytes).unwrap()))).collect();
    let tree = batch.edit_tree(tip.map(|tip| repo.tree_of(tip).unwrap()), &edits).unwrap();
    let commit = batch.commit(tree, tip.as_slice(), Author { name: "Mallory", seconds: 0 }, "Forge").unwrap();
    assert!(batch.swap_ref(MAP_REF, tip, commit).unwrap());
}

/// A tree of these lines of `git ls-tree`.
pub fn tree(repository: &Place, lines: impl IntoIterator<Item = String>) -> String {
    repository.write("listing", lines.into_iter().map(|line| line + "\n").collect::<String>());
    repository.sh("git mktree <listing").trim().to_owned()
}

/// Adds lines of `git ls-tree` to the top of the map.
pub fn add_entries(repository: &Place, lines: impl IntoIterator<Item = String>) {
    let known = repository.git("ls-tree refs/planr/map");
    let tree = tree(repository, known.lines().map(str::to_owned).chain(lines));
    let commit = repository.git(&format!("commit-tree -p refs/planr/map -m Forge {tree}"));
    repository.git(&format!("update-ref refs/planr/map {commit}"));
}
