//! The records of one subject, in the order that every clone agrees on.

use std::collections::{HashMap, HashSet};

use super::record::{Kind, Record, RecordId};

#[derive(Debug, Clone, Default)]
pub struct History {
    records: Vec<Record>,
    replaced: HashSet<RecordId>,
}

impl History {
    /// Keeps what bears on state: no memory, and only the last of a series.
    pub fn new(mut records: Vec<Record>) -> Self {
        records.retain(|record| !record.body.is_memory());
        // A stub takes the place of a record that is gone, never of one that is here.
        if records.iter().any(|record| record.header.stands_for.is_some()) {
            let real: HashSet<_> = records.iter().filter(|it| it.header.stands_for.is_none()).map(|it| it.id).collect();
            records.retain(|record| record.header.stands_for.is_none() || !real.contains(&record.id));
        }
        // Two stubs for one record tie, and every clone must keep the same one.
        let spelled = |record: &Record| format!("{record:?}");
        records.sort_by(|one, other| one.order().cmp(&other.order()).then_with(|| spelled(one).cmp(&spelled(other))));
        records.dedup_by_key(|record| record.id);
        let last: HashMap<_, _> = records.iter().filter_map(|it| Some((it.body.series()?, it.id))).collect();
        records.retain(|record| record.body.series().is_none_or(|series| last[&series] == record.id));
        let replaced = records.iter().flat_map(|record| &record.header.replaces).copied().collect();
        Self { records, replaced }
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The records of one kind, oldest first.
    pub fn all<'a, T: Kind + 'a>(&'a self) -> impl DoubleEndedIterator<Item = (&'a Record, &'a T)> {
        self.records.iter().filter_map(|record| Some((record, record.get()?)))
    }

    /// Those of them that nothing replaces.
    pub fn live<'a, T: Kind + 'a>(&'a self) -> impl DoubleEndedIterator<Item = (&'a Record, &'a T)> {
        self.all().filter(|(record, _)| self.is_live(record.id))
    }

    pub fn is_live(&self, id: RecordId) -> bool {
        !self.replaced.contains(&id)
    }

    /// The last live record of one kind.
    pub fn latest<T: Kind>(&self) -> Option<(&Record, &T)> {
        self.live().next_back()
    }

    pub fn has<T: Kind>(&self) -> bool {
        self.latest::<T>().is_some()
    }

    pub fn live_ids<T: Kind>(&self) -> Vec<RecordId> {
        self.live::<T>().map(|(record, _)| record.id).collect()
    }
}
