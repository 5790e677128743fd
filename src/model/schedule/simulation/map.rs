//! A map in memory. A copy of it is a clone's view as of its last fetch.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::model::outcome::{QueueClaim, Stacks};
use crate::model::record::{Area, Body, Header, Link, Record, RecordId, Subject};
use crate::model::schedule::{AssignedItem, QueueState, Snapshot};
use crate::model::{History, Item, Key, Status, Timestamp, status};

pub const BRANCH: &str = "main";

#[derive(Clone, Default)]
pub struct Map {
    /// How many records it has.
    pub version: u32,
    /// The items that have a record of a kind which this version does not know.
    pub newer: BTreeSet<Key>,
    histories: BTreeMap<Subject, Rc<History>>,
    items: Rc<BTreeMap<Key, Item>>,
    assigned: BTreeMap<Key, Rc<AssignedItem>>,
}

impl Map {
    pub fn put(
        &mut self,
        by: &str,
        now: Timestamp,
        subject: Subject,
        body: Body,
        replaces: Vec<RecordId>,
    ) -> Result<RecordId> {
        if self.newer.contains(&subject.key) {
            return Err(Error::invalid("a newer version wrote to it"));
        }
        self.version += 1;
        let id = RecordId::of(&self.version.to_le_bytes());
        let header = Header { seq: self.version, by: by.into(), at: Some(now), replaces, ..Header::default() };
        let history = self.histories.entry(subject).or_default();
        *history = Rc::new(History::new([history.records(), &[Record { subject, id, header, body }]].concat()));
        if subject.area == Area::Items {
            let item = Item::fold(subject.key, history).unwrap();
            self.assigned.insert(item.key, Rc::new(AssignedItem::new(&item, Status::Ready, history)));
            Rc::make_mut(&mut self.items).insert(item.key, item);
        }
        Ok(id)
    }

    /// Its status is only right in a snapshot.
    pub fn item(&self, key: Key) -> &AssignedItem {
        &self.assigned[&key]
    }

    pub fn folded(&self, key: Key) -> &Item {
        &self.items[&key]
    }

    pub fn links(&self, key: Key, link: Link) -> Vec<RecordId> {
        let live = self.histories[&key.into()].live::<Link>();
        live.filter(|(_, it)| **it == link).map(|(record, _)| record.id).collect()
    }

    pub fn queue(&self) -> QueueState {
        let subject = QueueClaim::subject(BRANCH);
        QueueState::new(subject.key, &self.histories.get(&subject).cloned().unwrap_or_default(), |stated| stated)
    }

    pub fn snapshot(&self) -> Snapshot {
        let statuses = status::of_all(&self.items);
        let item = |(key, item): (&Key, &Rc<AssignedItem>)| AssignedItem {
            status: statuses[key],
            blockers: self.items[key].spec.after.iter().copied().filter(|it| !statuses[it].satisfies()).collect(),
            is_read_only: self.newer.contains(key),
            ..AssignedItem::clone(item)
        };
        let (items, mut stacks) = (Vec::from_iter(self.assigned.iter().map(item)), Stacks::default());
        items.iter().for_each(|item| stacks.insert(item.key, &item.change, &item.blockers, item.standing()));
        Snapshot { items, has_more: false, stacks, queue: self.queue(), spent: HashMap::new() }
    }
}
