//! Records that were changed after they were written, as by `git filter-repo`, and items that cannot be read.
//!
//! Nothing that such a record says can be trusted, so its item is blocked and frees nothing that waits for it.

use super::Map;
use crate::error::Result;
use crate::model::Key;
use crate::model::record::{Area, Kind, Log, Record, RecordFile, RecordPath, Spec, Unreadable};
use crate::model::secret::Document;

/// What an altered file says now, as a record with the identity of the one that it was.
pub(super) fn salvage(file: &RecordFile) -> Option<(Record, RecordFile)> {
    let stub = Document::of(file).filter(|it| it.path.subject.area != Area::Redactions)?.stub().ok()?;
    Some((stub.read().ok()?, stub))
}

impl Map<'_> {
    /// Blocks the item of a file that was set aside, if its state may depend on it. Returns whose statuses may change.
    pub(super) fn block_item(&self, path: &str, why: &Unreadable, salvaged: Option<&Record>) -> Result<Vec<Key>> {
        let Some(path) = RecordPath::parse(path).filter(|path| path.subject.area == Area::Items) else {
            return Ok(Vec::new());
        };
        let (key, is_memory) = (path.subject.key, salvaged.map_or(path.kind == Log::NAME, |it| it.body.is_memory()));
        let is_altered = *why == Unreadable::Altered && !is_memory;
        if !is_altered && path.kind != Spec::NAME {
            return Ok(Vec::new());
        }
        let note = "INSERT INTO damaged VALUES (?1, ?2) ON CONFLICT DO UPDATE SET is_altered = is_altered OR ?2";
        self.execute(note, rusqlite::params![key, is_altered])?;
        Ok([vec![key], self.dependents(key)?].concat())
    }

    pub fn is_damaged(&self, key: Key) -> Result<bool> {
        self.exists("SELECT 1 FROM damaged WHERE key = ? AND is_altered", [key])
    }

    /// How many items are blocked by a damaged record of their own.
    pub fn count_damaged(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM damaged CROSS JOIN items USING (key) WHERE is_altered AND status = ?";
        Ok(self.value::<u32>(sql, [crate::model::Status::Blocked])?.unwrap_or(0) as usize)
    }
}
