//! The one removal: markers that name records, and stubs in their places.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::merger;
use super::{MAP_REF, Store, cache, now, random_key};
use crate::error::{Code, Error, Result};
use crate::git::{Batch, Change, Oid};
use crate::model::Key;
use crate::model::record::{Area, Header, RecordFile, RecordPath, Redaction, Subject};
use crate::model::secret::{Document, Secrets};

/// Keeps a marker well under the size limit of a record.
const PATHS_IN_A_MARKER: usize = 10_000;

/// By the path of each file that goes, its stub. A file that is no record leaves none.
pub(super) type Removals = BTreeMap<String, Option<RecordFile>>;

impl Store {
    /// The paths of the files that hold a secret, or an id made from one. `secrets` learns those ids.
    pub fn find_secrets(&self, secrets: &mut Secrets) -> Result<Vec<String>> {
        Ok(self.removals(self.tip()?, secrets)?.into_keys().collect())
    }

    /// Puts stubs in the places of those files, in a commit with no history. Tells their paths.
    pub fn redact(&self, by: &str, secrets: &mut Secrets) -> Result<Vec<String>> {
        self.replace_records(by, secrets, |tip, secrets| self.removals(tip, secrets))
    }

    /// Carries out the removals that `find` gives for the map's tip.
    pub(super) fn replace_records(
        &self,
        by: &str,
        secrets: &mut Secrets,
        find: impl FnOnce(Option<Oid>, &mut Secrets) -> Result<Removals>,
    ) -> Result<Vec<String>> {
        let lock = self.write_lock()?;
        let tip = self.tip()?;
        let removals = find(tip, secrets)?;
        if removals.is_empty() {
            return Ok(Vec::new());
        }
        self.ensure_map_is_spared()?;
        let header =
            Header { by: by.to_owned(), at: Some(now()), nonce: random_key()?.to_string(), ..Header::derived(1) };
        let mut batch = self.repo.batch();
        let edits = edits(&mut batch, &removals, &header)?;
        let tree = batch.edit_tree(self.tree(tip)?, &edits)?;
        let root = batch.commit(tree, &[], merger(), "redaction")?;
        self.begin_forgetting(secrets)?;
        if !self.move_map(&batch, tip, root)? {
            return Err(Error::new(Code::Locked, format!("something else moved {MAP_REF}; nothing was redacted")));
        }
        drop(lock);
        self.finish_forgetting()?;
        Ok(removals.into_keys().collect())
    }

    fn removals(&self, tip: Option<Oid>, secrets: &mut Secrets) -> Result<Removals> {
        let mut files = Vec::new();
        for change in self.repo.diff(None, self.tree(tip)?)?.into_iter().filter(|it| !is_marker(&it.path)) {
            let Some(blob) = change.new else { continue };
            let text = String::from_utf8_lossy(&self.repo.blob(blob)?).into_owned();
            files.push(RecordFile { path: change.path, text });
        }
        files.iter().filter_map(Document::of).for_each(|document| secrets.learn_ids(&document));
        let mut removals = Removals::new();
        for file in files {
            let Some(document) = Document::of(&file) else {
                removals.extend((secrets.scrub(&file.text) != file.text).then_some((file.path, None)));
                continue;
            };
            let scrubbed = document.without(secrets);
            if scrubbed != document {
                let stub = scrubbed.stub()?;
                if file.read().is_ok() && stub.read().is_err() {
                    let cause = format!("that text is part of the map's structure, as in {}", file.path);
                    return Err(Error::bad_request(cause));
                }
                removals.insert(file.path, Some(stub));
            }
        }
        Ok(removals)
    }

    /// When a merge meets a marker that one side lacked: what was redacted, and the copies of it that were made
    /// meanwhile. Every clone finds the same.
    pub(super) fn late_copies(&self, changes: &[Change], redacted: &BTreeSet<String>) -> Result<(Secrets, Removals)> {
        let (mut originals, mut kept) = (Vec::new(), Vec::new());
        for change in changes.iter().filter(|change| !is_marker(&change.path)) {
            let Some(blob) = change.old.or(change.new) else { continue };
            let document = cache::load(&self.repo, change.path.clone(), blob)?.ok().as_ref().and_then(Document::of);
            if redacted.contains(&change.path) { &mut originals } else { &mut kept }.extend(document);
        }
        kept.sort_by_cached_key(|document| document.path.to_string());
        let mut stubs = BTreeMap::<_, Vec<_>>::new();
        for stub in kept.iter().filter(|document| document.stands_for().is_some()) {
            stubs.entry((stub.path.subject, stub.id())).or_default().push(stub);
        }
        let stubs_of = |it: &Document| stubs.get(&(it.path.subject, it.id())).map(Vec::as_slice).unwrap_or_default();

        let mut secrets = Secrets::default();
        for original in &originals {
            stubs_of(original).iter().for_each(|stub| secrets.recover(original, stub));
        }
        kept.iter().for_each(|document| secrets.learn_ids(document));
        let mut removals = Removals::new();
        for document in &kept {
            let twins = stubs_of(document).iter().map(|twin| twin.without(&secrets));
            let scrubbed = twins.reduce(|one, other| one.shared_with(&other));
            let scrubbed = scrubbed.unwrap_or_else(|| document.without(&secrets));
            if !scrubbed.says_the_same_as(document) {
                removals.insert(document.path.to_string(), Some(scrubbed.stub()?));
            }
        }
        Ok((secrets, removals))
    }

    /// The paths of a tree's markers, below their folder.
    pub(super) fn markers(&self, tree: Option<Oid>) -> Result<Vec<Change>> {
        let folder = tree.map(|tree| self.repo.entry(tree, Area::Redactions.word())).transpose()?.flatten();
        Ok(self.repo.diff(None, folder).unwrap_or_default())
    }

    /// The paths that the markers of these trees name. A marker cannot remove a marker.
    pub(super) fn redacted(&self, trees: [Option<Oid>; 2]) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        for change in [self.markers(trees[0])?, self.markers(trees[1])?].concat() {
            let Some(blob) = change.new else { continue };
            let file = cache::load(&self.repo, format!("{}/{}", Area::Redactions, change.path), blob)?;
            if let Some(marker) = file.ok().and_then(|file| file.read().ok()) {
                paths.extend(marker.get::<Redaction>().into_iter().flat_map(|it| it.paths.clone()));
            }
        }
        paths.retain(|path| !is_marker(path));
        Ok(paths)
    }
}

pub(super) fn is_marker(path: &str) -> bool {
    path.starts_with(Area::Redactions.word()) && RecordPath::parse(path).is_some()
}

/// The changes to a tree that carry out `removals`.
pub(super) fn edits(batch: &mut Batch, removals: &Removals, header: &Header) -> Result<Vec<(String, Option<Oid>)>> {
    let mut added: Vec<_> = removals.values().flatten().cloned().collect();
    for paths in Vec::from_iter(removals.keys().cloned()).chunks(PATHS_IN_A_MARKER) {
        let subject = Subject::new(Area::Redactions, Key::derived(&[&paths.join("\n")]));
        added.push(RecordFile::new(subject, header, &Redaction { paths: paths.to_vec() }.into())?);
    }
    let added = added.into_iter().map(|file| Ok((file.path, Some(batch.blob(file.text.into())?))));
    removals.keys().map(|path| Ok((path.clone(), None))).chain(added).collect()
}
