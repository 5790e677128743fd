//! Timing other clones' leases and planners by this clone's clock, since theirs may be hours off.
//!
//! A sign of life was sent after our last exchange with the remote, and before it arrived. Nothing tells an old one
//! from a new one by a slow clock, so it counts from its arrival unless the user says to believe that clock.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Map, MapItem, Store, cache, now};
use crate::error::Result;
use crate::git::Change;
use crate::model::outcome::{Planning, QueueClaim};
use crate::model::record::{Beat, Cancel, Close, Kind, Land, Pick, Record, RecordPath, Reopen};
use crate::model::{Key, Timestamp};

const SIGNS_OF_LIFE: [&str; 4] = [Pick::NAME, Beat::NAME, QueueClaim::NAME, Planning::NAME];
/// Queues and outcomes have no record that ends them, and only their latest counts.
const LATEST_ONLY: [&str; 2] = [QueueClaim::NAME, Planning::NAME];
const ENDINGS: [&str; 3] = [Close::NAME, Land::NAME, Cancel::NAME];
/// A sign that states a time this close to its arrival needs no note.
const TOLERANCE_MILLIS: u64 = 20_000;

/// The times of one sign of life.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sign {
    stated: Timestamp,
    /// The time nearest to `stated` at which it can have been sent.
    believed: Timestamp,
    arrived: Timestamp,
}

/// The latest signs on one item, queue or outcome, by kind and writer: the loser of a pick may write after its winner.
#[derive(Default, Serialize, Deserialize)]
struct Note(BTreeMap<String, Sign>);

impl Note {
    fn path(folder: &Path, key: Key) -> PathBuf {
        folder.join("clocks").join(key.to_string())
    }

    fn read(folder: &Path, key: Key) -> Self {
        fs::read(Self::path(folder, key)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    fn write(&self, folder: &Path, key: Key) -> Result<()> {
        fs::create_dir_all(folder.join("clocks"))?;
        Ok(crate::whole_file::write_unsynced(&Self::path(folder, key), &serde_json::to_string(self)?)?)
    }

    fn sign(&self, stated: Timestamp) -> Sign {
        let noted = self.0.values().find(|sign| sign.stated == stated);
        noted.copied().unwrap_or(Sign { stated, believed: stated, arrived: stated })
    }
}

// Without a note the writer's clock is believed, so a failure to write one fails nothing.
impl Store {
    /// The local map has all that the remote had a moment ago.
    pub(super) fn note_exchange(&self) {
        let _ = fs::write(self.folder.join("exchanged"), now().to_string());
    }

    /// Under the write lock, and before the ref moves, so that no reader meets a sign without its note.
    pub(super) fn note_arrivals(&self, changes: &[Change]) {
        let (mut signs, mut ended, mut reopened) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new(), BTreeSet::new());
        for change in changes.iter().filter(|change| change.old.is_none()) {
            let Some(path) = RecordPath::parse(&change.path) else { continue };
            let key = path.subject.key;
            if let Some(kind) = SIGNS_OF_LIFE.into_iter().find(|kind| *kind == path.kind) {
                signs.entry(key).or_default().push((path.seq, kind, change));
            } else if ENDINGS.iter().any(|kind| *kind == path.kind) {
                ended.insert(key);
            } else if path.kind == Reopen::NAME {
                reopened.insert(key);
            }
        }
        for key in ended.difference(&reopened) {
            signs.remove(key);
            let _ = fs::remove_file(Note::path(&self.folder, *key));
        }
        for (key, mut signs) in signs {
            signs.sort_by_key(|(seq, ..)| *seq);
            let first = signs.iter().rposition(|(_, kind, _)| LATEST_ONLY.contains(kind)).unwrap_or(0);
            let _ = self.note_signs(key, signs[first..].iter().map(|(_, kind, change)| (*kind, *change)));
        }
    }

    /// `signs` are oldest first.
    fn note_signs<'a>(&self, key: Key, signs: impl Iterator<Item = (&'a str, &'a Change)>) -> Result<()> {
        let exchanged = fs::read_to_string(self.folder.join("exchanged")).ok().and_then(|text| text.parse().ok());
        let (arrived, mut late) = (now(), BTreeMap::new());
        for (kind, change) in signs {
            let Some(record) = self.record(change).filter(shows_life) else { continue };
            let Some(stated) = record.header.at else { continue };
            if arrived.millis().abs_diff(stated.millis()) > TOLERANCE_MILLIS {
                let believed = stated.max(exchanged.unwrap_or_default()).min(arrived);
                late.insert(format!("{kind} {}", record.by()), Sign { stated, believed, arrived });
            }
        }
        if late.is_empty() {
            return Ok(());
        }
        let mut note = Note::read(&self.folder, key);
        note.0.extend(late);
        note.write(&self.folder, key)
    }

    fn record(&self, change: &Change) -> Option<Record> {
        let file = cache::load(&self.repo, change.path.clone(), change.new?).ok()?.ok()?;
        file.read().ok()
    }
}

/// Of an outcome's steps, only the start of a planner is timed.
fn shows_life(record: &Record) -> bool {
    record.get::<Planning>().is_none_or(|step| matches!(step, Planning::Began(_)))
}

impl Map<'_> {
    /// When this clone got the sign of life on `key` that says it was written at `stated`.
    pub fn by_own_clock(&self, key: Key, stated: Timestamp) -> Timestamp {
        Note::read(self.folder(), key).sign(stated).arrived
    }

    /// `entry` with its pick timed from when this clone got each sign, which never makes a live one look stale.
    pub fn timed_here(&self, entry: MapItem) -> MapItem {
        self.timed(entry, |sign| sign.arrived)
    }

    /// `entry` with its pick timed by its holder's clock, as far as that can be right.
    pub fn timed_as_stated(&self, entry: MapItem) -> MapItem {
        self.timed(entry, |sign| sign.believed)
    }

    fn timed(&self, mut entry: MapItem, time: fn(Sign) -> Timestamp) -> MapItem {
        let key = entry.key;
        if let Some(hold) = &mut entry.item.hold {
            let note = Note::read(self.folder(), key);
            hold.picked_at = time(note.sign(hold.picked_at));
            hold.beat_at = time(note.sign(hold.beat_at));
        }
        entry
    }
}
