//! Taking files into the cache.

use std::borrow::Cow;

use rusqlite::params;

use super::Map;
use super::damage::salvage;
use super::pipeline::pipeline;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::model::record::{Area, Body, MAX_RECORD_BYTES, Record, RecordFile, RecordPath, Subject, Unreadable};
use crate::model::{History, Item, Key};

/// Files read at a time, which bounds the memory that a cold start takes.
const CHUNK: usize = 2048;

/// The file at `path`, or why it cannot be a record. Only a failure to read the repository is an error.
pub fn load(repo: &Repo, path: String, blob: Oid) -> Result<Result<RecordFile, Unreadable>> {
    if repo.object_size(blob)? > MAX_RECORD_BYTES as u64 {
        return Ok(Err(Unreadable::Malformed(format!("it is larger than {} MiB", MAX_RECORD_BYTES >> 20))));
    }
    let text = String::from_utf8(repo.blob(blob)?).map_err(|_| Unreadable::Malformed("it is not UTF-8".to_owned()));
    Ok(text.map(|text| RecordFile { path, text }))
}

impl Map<'_> {
    pub(in crate::store) fn catch_up(&self, repo: &Repo, tip: Option<Oid>) -> Result<()> {
        let stamped = self.tip()?;
        if stamped == tip {
            return Ok(());
        }
        let tree = tip.map(|tip| repo.tree_of(tip)).transpose()?;
        // The stamped commit may be gone, and a file that has gone leaves traces: both call for a new start.
        let since = stamped.and_then(|commit| repo.diff(Some(repo.tree_of(commit).ok()?), tree).ok());
        let mut changes = match since.filter(|changes| changes.iter().all(|change| change.old.is_none())) {
            Some(additions) => additions,
            None => self.clear().and_then(|()| repo.diff(None, tree))?,
        };
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        let mut touched = Vec::new();
        for chunk in changes.chunks(CHUNK) {
            let mut files = Vec::new();
            for (path, blob) in chunk.iter().filter_map(|change| Some((&change.path, change.new?))) {
                match load(repo, path.clone(), blob)? {
                    Ok(file) => files.push(file),
                    Err(why) => touched.extend(self.set_aside(path, &why, None)?),
                }
            }
            touched.extend(self.insert(&files)?);
        }
        self.refresh(touched)?;
        self.stamp(tip)
    }

    /// Takes in those of the sorted `files` that are neither here nor redacted, and gives them back.
    pub(in crate::store) fn take_in(&self, files: Vec<RecordFile>) -> Result<Vec<RecordFile>> {
        let mut new = Vec::with_capacity(files.len());
        for file in files {
            if !self.knows(&file.path)? {
                new.push(file);
            }
        }
        self.refresh(self.insert(&new)?)?;
        Ok(new)
    }

    fn clear(&self) -> Result<()> {
        let of_files = ["records", "problems", "damaged", "redacted", "writes", "undone", "spending", "people"];
        let of_items = ["items", "folds", "marks", "mark_tally", "links", "graph_summary", "graph_changes", "tally"];
        self.indexed_words.take();
        for table in of_files.into_iter().chain(of_items).chain(["word_parts"]) {
            self.execute(&format!("DELETE FROM {table}"), [])?;
        }
        self.execute("INSERT INTO words (words) VALUES ('delete-all')", [])?;
        self.execute("INSERT INTO recall (recall) VALUES ('delete-all')", [])
    }

    /// Returns which items' statuses may have changed.
    fn set_aside(&self, path: &str, why: &Unreadable, salvaged: Option<&Record>) -> Result<Vec<Key>> {
        let values = params![path, *why == Unreadable::Newer, why.to_string()];
        self.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", values)?;
        self.block_item(path, why, salvaged)
    }

    /// Stores sorted files and folds their items anew. Returns which items' statuses may have changed.
    fn insert(&self, files: &[RecordFile]) -> Result<Vec<Key>> {
        let folder = |file: &RecordFile| file.path.rfind('/').unwrap_or(0);
        let subjects: Vec<_> =
            files.chunk_by(|one, other| one.path[..folder(one)] == other.path[..folder(other)]).collect();
        let mut touched = Vec::new();
        let read = |files: &&[RecordFile]| Vec::from_iter(files.iter().map(RecordFile::read));
        pipeline(&subjects, read, |files, read| {
            let mut records = Vec::new();
            for (record, file) in read.into_iter().zip(*files) {
                match record {
                    Ok(record) => records.push((record, Cow::Borrowed(file))),
                    Err(why) => {
                        let salvaged = (why == Unreadable::Altered).then(|| salvage(file)).flatten();
                        touched.extend(self.set_aside(
                            &file.path,
                            &why,
                            salvaged.as_ref().map(|(record, _)| record),
                        )?);
                        records.extend(salvaged.map(|(record, stub)| (record, Cow::Owned(stub))));
                    }
                }
            }
            if let Some(subject) = records.first().map(|(record, _)| record.subject) {
                touched.extend(self.insert_records(subject, records)?);
            }
            Ok(())
        })?;
        Ok(touched)
    }

    fn insert_records(&self, subject: Subject, records: Vec<(Record, Cow<RecordFile>)>) -> Result<Vec<Key>> {
        let bears_on_item = subject.area == Area::Items && records.iter().any(|(record, _)| !record.body.is_memory());
        let mut known = if bears_on_item { self.history(subject)?.records().to_vec() } else { Vec::new() };
        let (mut docs, mut reworded) = (Vec::new(), None);
        for (record, file) in &records {
            let doc = self.insert_record(record, file)?;
            if matches!(record.body, Body::Spec(_) | Body::Edit(_)) {
                reworded = Some(doc);
            }
            docs.push(doc);
        }
        known.extend(records.iter().filter(|_| bears_on_item).map(|(record, _)| record.clone()));
        let item = Item::fold(subject.key, &History::new(known));
        // The index is fast only while row ids ascend.
        for (doc, (record, _)) in docs.into_iter().zip(&records) {
            match &item {
                Some(item) if reworded == Some(doc) => self.index_item(doc, item)?,
                _ => self.index_memory(doc, &record.body)?,
            }
        }
        item.map_or(Ok(Vec::new()), |item| self.store_item(&item, reworded))
    }

    fn insert_record(&self, record: &Record, file: &RecordFile) -> Result<i64> {
        let (Subject { area, key }, body) = (record.subject, &record.body);
        let hash = RecordPath::parse(&file.path).map(|path| path.hash.to_string());
        let (seq, at, series) = (record.header.seq, record.at(), body.series());
        let values =
            params![area.word(), key, body.is_memory(), body.kind(), seq, at, hash, series, body.tag(), file.text];
        self.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        let doc = self.cache.db.last_insert_rowid();
        self.note_activity(doc, record)?;
        if series.is_some() {
            // Records of one sequence number all stay, for the fold to choose among.
            let overtake = "UPDATE records SET role = 1 WHERE key = ?1 AND area = ?2 AND role = 0 AND series = ?3
                AND seq < (SELECT max(seq) FROM records WHERE key = ?1 AND area = ?2 AND role = 0 AND series = ?3)";
            self.execute(overtake, params![key, area.word(), series])?;
        }
        if let (Body::Redaction(marker), Area::Redactions) = (body, area) {
            marker
                .paths
                .iter()
                .try_for_each(|path| self.execute("INSERT OR IGNORE INTO redacted VALUES (?)", [path]))?;
        }
        Ok(doc)
    }
}
