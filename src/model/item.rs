//! The fold of one item's own records.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::record::*;
use super::{History, Key, Lease, Timestamp, conflict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub key: Key,
    /// With every edit applied, and the links as they are now.
    pub spec: Spec,
    pub created: Timestamp,
    pub updated: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hold: Option<Hold>,
    /// The last progress that any of its workers reported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub percent: Option<u8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub progress_note: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub submitted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalStanding>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    /// The commit that holds its work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retries: u32,
    /// Its records hold a race that nobody has looked at.
    #[serde(default, skip_serializing_if = "is_default")]
    pub contested: bool,
}

/// The pick that stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub pick: RecordId,
    pub worker: String,
    /// The worker as people know it.
    pub name: String,
    pub confirmed: bool,
    pub lease_seconds: u32,
    pub head: Option<String>,
    pub picked_at: Timestamp,
    pub beat_at: Timestamp,
    pub renewed_at: Timestamp,
    pub activity: Activity,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Landed { branch: String },
    Closed { partial: bool, imported: bool },
    Cancelled { reason: String },
    Failed { reason: String, at: Timestamp },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApprovalStanding {
    pub status: Decision,
    pub requested_at: Timestamp,
    pub person: Option<String>,
    pub comment: Option<String>,
}

impl Item {
    /// `None` until a record says what the item is.
    pub fn fold(key: Key, history: &History) -> Option<Self> {
        let spec = spec(history)?;
        let times = || history.records().iter().filter_map(|record| record.header.at);
        let created = spec.created.or_else(|| times().next()).unwrap_or_default();
        let beat = history.latest::<Beat>().map(|(_, beat)| beat);
        let retried = history.all::<Reopen>().filter(|(_, reopen)| reopen.retry);
        let retried: BTreeSet<_> = retried.flat_map(|(record, _)| &record.header.replaces).collect();
        Some(Self {
            key,
            spec,
            created,
            updated: times().max().unwrap_or(created),
            hold: Hold::of(history),
            percent: beat.and_then(|beat| beat.percent),
            progress_note: beat.and_then(|beat| beat.note.clone()),
            submitted: history.has::<Submit>(),
            ending: ending(history),
            approval: approval(history),
            verdict: history.live::<Verdict>().map(|(_, it)| it).max_by_key(|it| it.verdict).cloned(),
            commit: commit(history),
            // By failure, so that two sweeps of one failure spend one retry.
            retries: history.all::<Fail>().filter(|(record, _)| retried.contains(&record.id)).count() as u32,
            contested: !conflict::races(history).is_empty(),
        })
    }

    pub fn id(&self) -> String {
        self.key.id(&self.spec.title)
    }

    pub fn worker(&self) -> Option<&str> {
        self.hold.as_ref().map(|hold| hold.worker.as_str())
    }

    pub fn worker_name(&self) -> Option<&str> {
        self.hold.as_ref().map(|hold| hold.name.as_str())
    }

    pub fn awaits_approval(&self) -> bool {
        self.approval.as_ref().is_some_and(|approval| approval.status != Decision::Approved)
    }

    pub fn has_landed(&self) -> bool {
        matches!(self.ending, Some(Ending::Landed { .. }))
    }

    /// When a failed item may run again. The delay doubles with each retry. `None` once they are spent.
    pub fn retry_at(&self) -> Option<Timestamp> {
        let Some(Ending::Failed { at, .. }) = self.ending else { return None };
        let delay = u64::from(self.spec.retry_delay_ms) << self.retries.min(20);
        (self.retries < self.spec.max_retries).then(|| at.plus_millis(delay))
    }
}

impl Hold {
    /// A confirmed pick beats a provisional one, and then the earlier wins.
    pub fn of(history: &History) -> Option<Self> {
        let (record, pick) = history.live::<Pick>().min_by_key(|(it, pick)| (!pick.confirmed, it.at(), it.id))?;
        // A worker has two picks if it fell back on a provisional one after a push that did arrive.
        let own: Vec<_> =
            history.live::<Pick>().filter(|(it, _)| it.by() == record.by()).map(|(it, _)| it.id).collect();
        let beat = history.all::<Beat>().rfind(|(_, beat)| own.contains(&beat.pick));
        Some(Self {
            pick: record.id,
            worker: record.by().to_owned(),
            name: record.writer_name().to_owned(),
            confirmed: pick.confirmed,
            lease_seconds: pick.lease_seconds,
            head: pick.head.clone(),
            picked_at: record.at(),
            beat_at: beat.map_or(record.at(), |(beat, _)| beat.at()),
            renewed_at: beat.and_then(|(_, beat)| beat.renewed).unwrap_or(record.at()),
            activity: beat.map(|(_, beat)| beat.activity).unwrap_or_default(),
        })
    }

    /// Silent for `seconds`, or else for its lease. A paused pick is silent on purpose.
    pub fn is_stale(&self, now: Timestamp, seconds: Option<u64>) -> bool {
        let lease = Lease::new(self.beat_at, seconds.unwrap_or(self.lease_seconds.into()));
        self.activity != Activity::Paused && lease.has_run_out(now)
    }

    pub fn needs_renewal(&self, now: Timestamp) -> bool {
        Lease::new(self.renewed_at, self.lease_seconds.into()).needs_renewal(now)
    }
}

impl History {
    /// What a release replaces.
    pub fn claims(&self) -> Vec<RecordId> {
        [self.live_ids::<Pick>(), self.live_ids::<Submit>()].concat()
    }

    /// What a reopen replaces.
    pub fn claims_and_endings(&self) -> Vec<RecordId> {
        let endings = [self.live_ids::<Close>(), self.live_ids::<Cancel>(), self.live_ids::<Fail>()];
        [self.claims(), endings.concat(), self.live_ids::<Verdict>()].concat()
    }

    /// The last one wins.
    pub fn edits_of(&self, field: Field) -> impl Iterator<Item = (&Record, &Edit)> {
        self.live_edits().filter(move |(_, edit)| edit.field == field)
    }

    /// An undo comes first, so that it loses to any edit that it did not see.
    fn live_edits(&self) -> impl Iterator<Item = (&Record, &Edit)> {
        let edits = |is_undo| self.live::<Edit>().filter(move |(it, _)| it.header.undoes.is_some() == is_undo);
        edits(true).chain(edits(false))
    }

    /// What the item was when the record with this sequence number was written.
    pub fn spec_before(&self, seq: u32) -> Option<Spec> {
        spec(&Self::new(self.records().iter().filter(|record| record.header.seq < seq).cloned().collect()))
    }
}

fn spec(history: &History) -> Option<Spec> {
    let mut spec = history.all::<Spec>().map(|(_, spec)| spec).max_by_key(|spec| spec.updated)?.clone();
    history.live_edits().filter(|(_, edit)| edit.field != Field::Labels).for_each(|(_, edit)| spec.apply(edit));
    // A change of labels builds on those before it, so they count even when replaced.
    for (_, edit) in history.all::<Edit>().filter(|(_, edit)| edit.field == Field::Labels) {
        match &edit.labels {
            Some(change) => change.apply(&mut spec.labels),
            None => spec.apply(edit),
        }
    }
    for (relation, keys) in [(Relation::Blocks, &mut spec.after), (Relation::Related, &mut spec.related)] {
        let removed = history.all::<Unlink>().filter(|(_, it)| it.relation == relation);
        let removed: BTreeSet<_> = removed.map(|(_, it)| it.from).collect();
        keys.retain(|key| !removed.contains(key));
        keys.extend(history.live::<Link>().filter(|(_, it)| it.relation == relation).map(|(_, it)| it.from));
        keys.sort();
        keys.dedup();
    }
    Some(spec)
}

fn ending(history: &History) -> Option<Ending> {
    if let Some((_, land)) = history.all::<Land>().next() {
        Some(Ending::Landed { branch: land.branch.clone() })
    } else if let Some((_, close)) = history.latest::<Close>() {
        Some(Ending::Closed { partial: close.partial, imported: close.imported })
    } else if history.has::<Verdict>() {
        Some(Ending::Closed { partial: false, imported: false })
    } else if let Some((_, cancel)) = history.latest::<Cancel>() {
        Some(Ending::Cancelled { reason: cancel.reason.clone() })
    } else {
        history.latest::<Fail>().map(|(record, fail)| Ending::Failed { reason: fail.reason.clone(), at: record.at() })
    }
}

fn approval(history: &History) -> Option<ApprovalStanding> {
    let (record, strictest) = history.live::<Approval>().max_by_key(|(_, approval)| approval.status)?;
    let request = history.all::<Approval>().rfind(|(_, approval)| approval.status == Decision::Requested);
    Some(ApprovalStanding {
        status: strictest.status,
        requested_at: request.map_or(record.at(), |(request, _)| request.at()),
        person: strictest.person.clone(),
        comment: strictest.comment.clone(),
    })
}

fn commit(history: &History) -> Option<String> {
    let landed = history.all::<Land>().next().map(|(_, land)| land.commit.clone());
    landed
        .or_else(|| history.latest::<Close>()?.1.commit.clone())
        .or_else(|| history.latest::<Submit>()?.1.commit.clone())
}
