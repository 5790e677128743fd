//! Taking a write back by new records.

use std::collections::BTreeSet;

use super::cancel::cancel;
use super::reserved::stop_older_runners;
use super::update::ensure_may_leave;
use crate::model::History;
use crate::model::record::*;
use crate::ops::events::Event;
use crate::ops::prelude::*;
use crate::ops::view::ItemView;
use crate::ops::{guard, link, rules};
use crate::store::Confirmation;

const REASON: &str = "taken back";

/// Take back your last write: an add, edit, comment, link, close, cancel or reopen
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    /// Take back the write of this event instead; `event list` shows their ids
    pub event: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Undone {
    /// The events that were taken back.
    pub undone: Vec<Event>,
    /// Their items, as they are now.
    pub items: Vec<ItemView>,
}

impl Operation for Undo {
    type Reply = Undone;

    fn run(self, session: &Session) -> Result<Undone> {
        if session.caller().is_runners_agent() {
            return Err(Error::new(Code::Forbidden, "a runner's agent cannot undo"));
        }
        let undo = |tx: &mut Tx| {
            let records = match self.event.as_deref().map(str::trim).filter(|event| !event.is_empty()) {
                Some(event) => write_of(tx, event)?,
                None => last_write(tx)?,
            };
            if records.iter().any(|record| record.by() != tx.by()) {
                session.require_person("taking back another's write")?;
            }
            Write { session, records }.take_back(tx)
        };
        if !session.store.is_shared() {
            return session.write(undo);
        }
        // The remote may have a later change that this clone lacks.
        let (undone, confirmation) = session.confirm(undo)?;
        if let Confirmation::Provisional(why) = confirmation {
            session.notice(format!("taken back by this clone's map, and not shared yet: {why}"));
        }
        Ok(undone)
    }
}

/// Whether the record took something back or was taken back, and so counts for nothing.
fn is_void(map: &Map, record: &Record) -> Result<bool> {
    Ok(record.header.undoes.is_some() || map.is_undone(record.id)?)
}

fn any_void(map: &Map, records: &[Record]) -> Result<bool> {
    records.iter().try_fold(false, |any, record| Ok(any || is_void(map, record)?))
}

/// Each undo goes one write further back.
fn last_write(tx: &Tx) -> Result<Vec<Record>> {
    let mut until = Timestamp::from_millis(i64::MAX);
    loop {
        let records = tx.last_write(tx.by(), until)?;
        let Some(at) = records.first().map(Record::at).filter(|at| at.millis() > 0) else {
            return Err(Error::not_found("you have written nothing that is left to take back").hint("event list"));
        };
        if !any_void(tx, &records)? {
            return Ok(records);
        }
        until = Timestamp::from_millis(at.millis() - 1);
    }
}

fn write_of(map: &Map, event: &str) -> Result<Vec<Record>> {
    let error = match &map.written_records(&event.to_lowercase())?[..] {
        [record] => {
            let records = map.last_write(record.by(), record.at())?;
            if !any_void(map, &records)? {
                return Ok(records);
            }
            Error::invalid(format!("{event} is taken back already, or is itself an undo"))
        }
        [] => Error::not_found(format!("no event that can be taken back has the id \"{event}\"")),
        _ => Error::bad_request(format!("\"{event}\" matches more than one event")),
    };
    Err(error.hint("event list"))
}

/// The records that one command stored.
struct Write<'a> {
    session: &'a Session,
    records: Vec<Record>,
}

impl Write<'_> {
    fn take_back(&self, tx: &mut Tx) -> Result<Undone> {
        let mut deeds = Vec::from_iter(self.records.iter().filter(|record| !self.is_incidental(record)));
        deeds.iter().try_for_each(|record| self.ensure_reversible(tx, record))?;
        if deeds.is_empty() {
            return Err(irreversible(tx, &self.records[0])?);
        }
        let undone = deeds.iter().map(|record| Event::of(tx, record)).collect::<Result<_>>()?;
        // Links go before others return, or the two could make a loop for a moment. New items go last.
        deeds.sort_by_key(|record| (record.get::<Spec>().is_some(), record.get::<Link>().is_none()));
        for record in &deeds {
            tx.set_undoing(Some(record.id));
            self.reverse(tx, record)?;
        }
        tx.set_undoing(None);
        let subjects = deeds.iter().map(|record| record.subject).filter(|subject| subject.area == Area::Items);
        Ok(Undone { undone, items: ItemView::of_keys(tx, BTreeSet::from_iter(subjects.map(|it| it.key)))? })
    }

    /// Evidence stays, and the pick that `done` made on the way goes with its close.
    fn is_incidental(&self, record: &Record) -> bool {
        let is_closed = || self.records.iter().any(|it| it.subject == record.subject && it.get::<Close>().is_some());
        match record.body {
            Body::Protocol(_) => true,
            Body::Log(_) | Body::Pick(_) => is_closed(),
            _ => false,
        }
    }

    fn has(&self, record: &Record) -> bool {
        self.records.iter().any(|it| it.id == record.id)
    }

    fn ensure_reversible(&self, map: &Map, record: &Record) -> Result<()> {
        let history = map.history(record.subject)?;
        let is_reversible = match &record.body {
            Body::Context(context) => {
                return if context.annotation.is_none() { Ok(()) } else { Err(irreversible(map, record)?) };
            }
            Body::Spec(spec) => spec.reviews.or(spec.fixes).is_none() && history.all::<Spec>().count() == 1,
            Body::Reopen(_) => !replaced_by(&history, record).any(|it| it.get::<Verdict>().is_some()),
            Body::Edit(_) | Body::Link(_) | Body::Unlink(_) | Body::Close(_) | Body::Cancel(_) | Body::Fail(_) => true,
            _ => false,
        };
        if !is_reversible {
            return Err(irreversible(map, record)?);
        }
        // Another clone's record may have a lower number, and still be the later.
        let is_later = |it: &&Record| {
            it.header.seq >= record.header.seq
                || it.at() > record.at() && history.is_live(it.id) && it.by() != record.by()
        };
        let mut later = Vec::from_iter(history.records().iter().filter(is_later).cloned());
        later.retain(|it| builds_on(&it.body, &record.body));
        later.extend(self.relying_on(map, record)?);
        for later in later.iter().filter(|it| !self.has(it)) {
            if !is_void(map, later)? {
                let (Event { summary, worker_name, item_id, .. }, id) = (Event::of(map, later)?, record.subject.key);
                let item = item_id.unwrap_or_default();
                let cause = format!("it stays, since {worker_name} changed {item} after it: {summary}");
                return Err(Error::invalid(cause).hint(format!("event list --item {}", map.id(id)?)));
            }
        }
        Ok(())
    }

    /// What was done to other items because this one was closed, or was there.
    fn relying_on(&self, map: &Map, record: &Record) -> Result<Vec<Record>> {
        let (key, mut found) = (record.subject.key, Vec::new());
        let others = match record.body {
            Body::Close(_) => map.dependents(key)?,
            Body::Spec(_) => [map.dependents(key)?, map.held_by(key)?].concat(),
            _ => Vec::new(),
        };
        for other in others {
            let history = map.history(other)?;
            let relies = |it: &&Record| match (&record.body, &it.body) {
                (Body::Close(_), Body::Pick(_) | Body::Close(_)) => it.at() > record.at(),
                (Body::Spec(_), Body::Spec(spec)) => spec.after.contains(&key) || spec.holder() == Some(key),
                (Body::Spec(_), Body::Link(link)) => link.from == key,
                (Body::Spec(_), Body::Edit(edit)) => edit.field == Field::Parent,
                _ => false,
            };
            if map.status(other)? != Some(Status::Cancelled) {
                found.extend(history.records().iter().filter(|it| history.is_live(it.id)).filter(relies).cloned());
            }
        }
        Ok(found)
    }

    fn reverse(&self, tx: &mut Tx, record: &Record) -> Result<()> {
        if record.body.is_memory() {
            let marker =
                Context { tag: "undo".to_owned(), content: format!("{REASON} {}", record.id), annotation: None };
            return tx.put(record.subject, marker).map(drop);
        }
        let (key, session) = (record.subject.key, self.session);
        let (entry, history) = (tx.get(key)?, tx.history(key)?);
        let before = history.spec_before(record.header.seq).unwrap_or_default();
        match &record.body {
            Body::Edit(edit) => self.restore(tx, &entry, edit, before),
            Body::Unlink(Unlink { from, relation }) => link::add(tx, *from, *relation, key),
            Body::Link(Link { from, relation }) => {
                let was_there =
                    if *relation == Relation::Blocks { before.after } else { before.related }.contains(from);
                if was_there {
                    return link::add(tx, *from, *relation, key);
                }
                if let Some(from) = tx.entry(*from)?.filter(|_| *relation == Relation::Blocks) {
                    guard::ensure_decided(session, tx, &from, "removing this link")?;
                }
                link::remove(tx, *from, *relation, key).map(drop)
            }
            Body::Spec(_) => {
                guard::ensure_decided(session, tx, &entry, "cancelling it")?;
                // A gate would close with its cancelled child.
                if entry.spec.parent.is_some() {
                    self.restore(tx, &entry, &Edit::new(Field::Parent, None), Spec::default())?;
                }
                cancel(tx, &entry, REASON).map(drop)
            }
            _ => {
                if record.get::<Reopen>().is_none() {
                    // An earlier undo may have put a copy in its place.
                    let own = |it: &&Record| {
                        it.body.kind() == record.body.kind() || self.has(it) && it.get::<Pick>().is_some()
                    };
                    let replaced =
                        history.records().iter().filter(own).map(|it| it.id).filter(|id| history.is_live(*id));
                    tx.put_replacing(key, Reopen { reason: REASON.to_owned(), retry: false }, replaced.collect())?;
                }
                let endings = replaced_by(&history, record).map(|it| &it.body);
                let mut endings = endings.filter(|it| matches!(it, Body::Close(_) | Body::Cancel(_) | Body::Fail(_)));
                endings.try_for_each(|ending| tx.put(key, ending.clone()).map(drop))
            }
        }
    }

    /// Gives the field of `edit` what it had `before`.
    fn restore(&self, tx: &mut Tx, entry: &MapItem, edit: &Edit, mut before: Spec) -> Result<()> {
        if let Some(LabelChange { added, removed }) = edit.labels.clone() {
            before.labels.clone_from(&entry.spec.labels);
            LabelChange { added: removed, removed: added }.apply(&mut before.labels);
        }
        if edit.field == Field::Parent {
            ensure_may_leave(self.session, tx, entry)?;
        }
        let replaced = tx.history(entry.key)?.edits_of(edit.field).map(|(record, _)| record.id).collect();
        tx.put_replacing(entry.key, Edit::between(edit.field, &entry.spec, &before), replaced)?;
        if edit.field == Field::Parent {
            rules::ensure_no_loop(tx, entry.key)?;
        }
        stop_older_runners(tx, entry.key)
    }
}

fn replaced_by<'a>(history: &'a History, record: &'a Record) -> impl Iterator<Item = &'a Record> {
    history.records().iter().filter(|it| record.header.replaces.contains(&it.id))
}

/// Whether taking `earlier` back would override `later`, which is of the same item.
fn builds_on(later: &Body, earlier: &Body) -> bool {
    let link = |body: &Body| match body {
        Body::Link(Link { from, relation }) | Body::Unlink(Unlink { from, relation }) => Some((*from, *relation)),
        _ => None,
    };
    let labels = |it: &LabelChange| BTreeSet::from_iter(it.added.iter().chain(&it.removed).cloned());
    match (earlier, later) {
        (_, Body::Beat(_) | Body::Dismiss(_) | Body::Protocol(_)) => false,
        (Body::Spec(_), _) => true,
        (Body::Edit(Edit { labels: Some(one), .. }), Body::Edit(Edit { labels: Some(other), .. })) => {
            !labels(one).is_disjoint(&labels(other))
        }
        (Body::Edit(one), Body::Edit(other)) => one.field == other.field,
        (Body::Edit(_), _) => false,
        (Body::Link(_) | Body::Unlink(_), _) => link(earlier) == link(later),
        (_, Body::Pick(_) | Body::Submit(_) | Body::Verdict(_) | Body::Reopen(_)) => true,
        (_, later) => matches!(later, Body::Close(_) | Body::Land(_) | Body::Cancel(_) | Body::Fail(_)),
    }
}

fn irreversible(map: &Map, record: &Record) -> Result<Error> {
    let Event { summary, item_id, .. } = Event::of(map, record)?;
    let hint = match (&record.body, &item_id) {
        (Body::Pick(_), Some(id)) => format!("pick release {id}"),
        _ => "event list".to_owned(),
    };
    let place = item_id.map(|id| format!(" on {id}")).unwrap_or_default();
    let cause = format!("\"{summary}\"{place} cannot be taken back; to undo an earlier write, name its event");
    Ok(Error::invalid(cause).hint(hint))
}
