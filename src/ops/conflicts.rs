//! Races between clones that still need a look.

use super::input::{Page, Paging};
use super::outcome::WorkItem;
use super::prelude::*;
use super::rules;
use crate::model::Ending;
use crate::model::conflict::{ConflictKind, races};
use crate::model::record::{Decision, Dismiss, RecordId};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Conflict {
    pub id: RecordId,
    pub kind: ConflictKind,
    pub item_id: String,
    pub message: String,
    /// The command that settles it.
    pub hint: String,
    /// The worker who is told at their next command on the item.
    #[serde(skip)]
    loser: Option<String>,
}

/// List the races between clones that need a look
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListConflicts {
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ConflictList {
    pub conflicts: Vec<Conflict>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListConflicts {
    type Reply = ConflictList;

    fn run(self, session: &Session) -> Result<ConflictList> {
        let (conflicts, paging) = self.page.of_list(session.read(all)?);
        Ok(ConflictList { conflicts, paging })
    }
}

/// Accept how the races on an item came out, so that they are no longer listed
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DismissConflict {
    pub item: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dismissed {
    pub dismissed: Vec<Conflict>,
}

impl Operation for DismissConflict {
    type Reply = Dismissed;

    fn run(self, session: &Session) -> Result<Dismissed> {
        session.write(|tx| {
            let entry = tx.find(&self.item)?;
            let dismissed = of_item(tx, &entry)?;
            if dismissed.is_empty() {
                return Err(Error::not_found(format!("{} has no race to dismiss", entry.id())).hint("conflicts"));
            }
            tx.put(entry.key, Dismiss { conflicts: dismissed.iter().map(|conflict| conflict.id).collect() })?;
            Ok(Dismissed { dismissed })
        })
    }
}

pub fn all(map: &Map) -> Result<Vec<Conflict>> {
    Ok([of_items(map)?, of_plans(map)?, loops(map)?].concat())
}

/// Overlapping edits of a plan's file. Their `item_id` is the plan's.
pub fn of_plans(map: &Map) -> Result<Vec<Conflict>> {
    let conflict = |(id, item_id, message)| {
        let hint = command(format!("plan check {item_id}"));
        Conflict { id, kind: ConflictKind::PlanFile, item_id, message, hint, loser: None }
    };
    Ok(super::plan::overlaps(map)?.into_iter().map(conflict).collect())
}

/// All but loops, which take the whole graph to find.
pub fn of_items(map: &Map) -> Result<Vec<Conflict>> {
    let in_flight = [Status::Picked, Status::Running, Status::InReview, Status::Blocked];
    let mut keys = std::collections::BTreeSet::from_iter(map.settled_with_open_gates()?);
    for filter in [
        ItemFilter { contested: true, ..Default::default() },
        ItemFilter { approvals: vec![Decision::Requested, Decision::Denied], ..Default::default() },
        ItemFilter::with_status(&in_flight),
    ] {
        keys.extend(map.rows(&filter)?.iter().map(|row| row.key));
    }
    Ok(map.entries(keys)?.iter().map(|entry| of_item(map, entry)).collect::<Result<Vec<_>>>()?.concat())
}

fn of_item(map: &Map, entry: &MapItem) -> Result<Vec<Conflict>> {
    let between = between_items(map, entry)?;
    if !entry.contested && between.is_none() {
        return Ok(Vec::new());
    }
    let (history, item_id) = (map.history(entry.key)?, entry.id());
    let hint = command(format!("conflicts --dismiss {item_id}"));
    let conflict =
        |id, kind, message, loser| Conflict { id, kind, item_id: item_id.clone(), message, hint: hint.clone(), loser };
    let own = races(&history).into_iter().map(|race| conflict(race.id, race.kind, race.message, Some(race.loser)));
    let between = between.map(|(kind, cause)| {
        let id = RecordId::of(format!("{kind} {cause}").as_bytes());
        conflict(id, kind, cause, entry.worker().map(str::to_owned))
    });
    Ok(own.chain(between.filter(|conflict| !history.has_dismissed(conflict.id))).collect())
}

/// A clash between an item's own records and those of the items around it.
fn between_items(map: &Map, entry: &MapItem) -> Result<Option<(ConflictKind, String)>> {
    let (kind, what) = match entry.ending {
        Some(Ending::Landed { .. }) => (ConflictKind::LateGate, "it landed with a gate open"),
        Some(Ending::Closed { .. }) if !entry.status.is_settled() => (ConflictKind::HeldClose, "its close is held"),
        // A runner holds a change beside its prerequisites on purpose, and never lands it before them.
        None if entry.status.is_held() && entry.waiting && WorkItem::of(map, entry.clone())?.is_picked_by_hand() => {
            let blocker = rules::waits_for(map, entry)?.first().map(|key| map.id(*key)).transpose()?;
            return Ok(blocker.map(|id| (ConflictKind::NewBlocker, format!("it is picked, but now waits for {id}"))));
        }
        _ => return Ok(None),
    };
    Ok(rules::open_gate(map, entry)?.map(|gate| (kind, format!("{what}: {gate}"))))
}

fn loops(map: &Map) -> Result<Vec<Conflict>> {
    let mut conflicts = Vec::new();
    for keys in map.loops()? {
        let members = map.entries(keys.iter().copied())?;
        let on_loop: std::collections::HashSet<_> = keys.iter().collect();
        let link = members.iter().find_map(|to| Some((*to.spec.after.iter().find(|it| on_loop.contains(it))?, to)));
        let hint = match (link, members.iter().find(|it| it.spec.reviews.is_none())) {
            (Some((from, to)), _) => format!("link remove {} {}", map.id(from)?, to.id()),
            (None, Some(child)) => format!("item update {} --parent ''", child.id()),
            (None, None) => format!("item cancel {} --confirm", keys[0]),
        };
        let message = format!("these wait for each other: {}", rules::spell_loop(map, &keys)?);
        let (id, item_id) = (RecordId::of(message.as_bytes()), map.id(keys[0])?);
        conflicts.push(Conflict { id, kind: ConflictKind::Cycle, item_id, message, hint: command(hint), loser: None });
    }
    Ok(conflicts)
}

pub(super) fn tell_loser(session: &Session, map: &Map, entry: &MapItem) -> Result<()> {
    if entry.contested || entry.worker() == Some(session.worker()) {
        of_item(map, entry)?.iter().for_each(|conflict| conflict.tell_if_lost(session));
    }
    Ok(())
}

/// Tells the caller of each item that another worker finished while they held it, so that they can stop.
pub(super) fn tell_overtaken(session: &Session, conflicts: &[Conflict]) {
    conflicts.iter().filter(|it| it.kind == ConflictKind::LateClose).for_each(|it| it.tell_if_lost(session));
}

impl Conflict {
    fn tell_if_lost(&self, session: &Session) {
        if self.loser.as_deref() == Some(session.worker()) {
            session.notice(format!("{}: {}", self.item_id, super::view::clip(&self.message, 300)));
        }
    }
}
