//! Timing other clones' leases by this clone's clock, since theirs may be hours off.
//!
//! A record that arrives was sent after our last exchange with the remote, and before now. Where the time that it
//! states lies outside those bounds, the nearer bound is noted and counts in its place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Entry, Map, Store, cache, now};
use crate::git::Change;
use crate::model::outcome::QueueClaim;
use crate::model::record::{Beat, Kind, Pick, RecordPath};
use crate::model::{Key, Timestamp};

const SIGNS_OF_LIFE: [&str; 3] = [Pick::NAME, Beat::NAME, QueueClaim::NAME];
/// Clocks this close count as agreeing.
const TOLERANCE_MILLIS: u64 = 20_000;

fn note_path(folder: &std::path::Path, key: Key, kind: &str) -> PathBuf {
    folder.join("clocks").join(format!("{key}-{kind}"))
}

// Without a note the writer's clock is believed, so a failure to write one fails nothing.
impl Store {
    /// The local map has all that the remote had a moment ago.
    pub(super) fn note_exchange(&self) {
        let _ = std::fs::write(self.folder.join("exchanged"), now().to_string());
    }

    pub(super) fn note_arrivals(&self, changes: &[Change]) {
        let mut latest = BTreeMap::new();
        for change in changes.iter().filter(|change| change.old.is_none()) {
            let Some(path) = RecordPath::parse(&change.path) else { continue };
            if let Some(kind) = SIGNS_OF_LIFE.into_iter().find(|kind| *kind == path.kind) {
                let known = latest.entry((path.subject.key, kind)).or_insert((path.seq, change));
                *known = if path.seq > known.0 { (path.seq, change) } else { *known };
            }
        }
        let exchanged = std::fs::read_to_string(self.folder.join("exchanged")).ok().and_then(|it| it.parse().ok());
        for ((key, kind), (_, change)) in latest {
            let file = change.new.and_then(|blob| cache::load(&self.repo, change.path.clone(), blob).ok()?.ok());
            let Some(stated) = file.and_then(|file| file.read().ok()?.header.at) else { continue };
            let heard = stated.max(exchanged.unwrap_or_default()).min(now());
            if heard.millis().abs_diff(stated.millis()) > TOLERANCE_MILLIS {
                let _ = std::fs::create_dir_all(self.folder.join("clocks"));
                let _ = std::fs::write(note_path(&self.folder, key, kind), format!("{stated} {heard}"));
            }
        }
    }
}

impl Map<'_> {
    /// The time by this clone's clock of a sign of life on `key` that says it was written at `stated`.
    pub fn by_own_clock(&self, key: Key, stated: Timestamp) -> Timestamp {
        let noted = SIGNS_OF_LIFE.into_iter().find_map(|kind| {
            let note = std::fs::read_to_string(note_path(self.folder(), key, kind)).ok()?;
            note.strip_prefix(&format!("{stated} "))?.parse().ok()
        });
        noted.unwrap_or(stated)
    }

    /// `entry` with the times of its pick by this clone's clock, for judging its lease and its timeout.
    pub fn timed_here(&self, mut entry: Entry) -> Entry {
        let key = entry.key;
        if let Some(hold) = &mut entry.item.hold {
            hold.picked_at = self.by_own_clock(key, hold.picked_at);
            hold.beat_at = self.by_own_clock(key, hold.beat_at);
        }
        entry
    }
}
