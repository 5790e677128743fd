//! Records whose text was replaced on purpose, as by `git filter-repo --replace-text`.
//!
//! Such a record no longer matches its name. It becomes a redaction, so that no clone brings the old text back.

use super::merge::merger;
use super::redact::{self, Removals, is_marker};
use super::{Store, cache};
use crate::error::Result;
use crate::git::{Change, Oid};
use crate::model::record::{Header, RecordFile, Unreadable};
use crate::model::secret::{Document, Secrets};

/// What git filter-repo and BFG put in a secret's place unless they are told otherwise.
const REMOVED: &str = "***REMOVED***";

/// The stub that says what an altered record says now. `None` if it is intact, or can no longer be read.
fn stub_for(file: &RecordFile) -> Option<RecordFile> {
    let is_altered = !is_marker(&file.path) && file.read().err() == Some(Unreadable::Altered);
    // With our own mark in it, a clone that has the original can tell the secret, and scrub its copies too.
    let document = Document::of(file).filter(|_| is_altered)?.without(&Secrets::of(REMOVED).ok()?);
    document.stub().ok().filter(|stub| stub.read().is_ok())
}

impl Store {
    /// Their map with a redaction for each purge among `changes`, or `None` if there is no purge.
    ///
    /// An altered record that was pushed is a purge. One that is only here is a purge if it has the mark.
    pub(super) fn with_purges(&self, theirs: Oid, changes: &[Change]) -> Result<Option<Oid>> {
        let mut removals = Removals::new();
        for change in changes {
            let (Some(old), Some(new)) = (change.old, change.new) else { continue };
            let load = |blob| cache::load(&self.repo, change.path.clone(), blob).map(Result::ok);
            let marked = load(old)?.filter(|file| file.text.contains(REMOVED));
            if let Some(stub) = load(new)?.iter().chain(&marked).find_map(stub_for) {
                removals.insert(change.path.clone(), Some(stub));
            }
        }
        if removals.is_empty() {
            return Ok(None);
        }
        let mut batch = self.repo.batch();
        let edits = redact::edits(&mut batch, &removals, &Header::derived(1))?;
        let tree = batch.edit_tree(self.tree(Some(theirs))?, &edits)?;
        let root = batch.commit(tree, &[], merger(), "redaction")?;
        batch.flush().map(|()| Some(root))
    }

    /// How many records [`Self::accept_altered`] would accept.
    pub fn count_altered(&self) -> Result<usize> {
        Ok(self.stubs_for_altered()?.len())
    }

    /// Takes each altered record as it reads now, for good.
    pub fn accept_altered(&self, by: &str) -> Result<()> {
        let stubs = self.stubs_for_altered()?;
        self.replace_records(by, &mut Secrets::default(), |_, _| Ok(stubs)).map(drop)
    }

    fn stubs_for_altered(&self) -> Result<Removals> {
        let mut stubs = Removals::new();
        let Some(tree) = self.tree(self.tip()?)? else { return Ok(stubs) };
        for problem in self.read(|map| map.problems())? {
            let Some(blob) = self.repo.entry(tree, &problem.path)? else { continue };
            let file = cache::load(&self.repo, problem.path.clone(), blob)?;
            stubs.extend(file.ok().as_ref().and_then(stub_for).map(|stub| (problem.path, Some(stub))));
        }
        Ok(stubs)
    }
}
