//! Choosing the next item, and claiming it.

use super::packet::{Packet, missing_commits};
use super::recover::{Finding, stale_picks};
use crate::model::record::{Pick, RecordId};
use crate::ops::item::why_reserved;
use crate::ops::prelude::*;
use crate::ops::{guard, input, review, rules};
use crate::store::{Confirmation, Taker, now};

const DEFAULT_LEASE_SECONDS: u32 = 900;
/// `pick` looks through this many ready items for one whose prerequisites' commits are in this clone.
const CANDIDATES: usize = 16;
/// This many stale picks are named when there is nothing to take.
const STALE_NAMED: usize = 5;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Scope {
    /// This very item [default: the best that is ready]
    pub item: Option<String>,
    /// Only this kind of work, such as code, review or fix
    #[arg(long, value_name = "TYPE")]
    pub work_type: Option<String>,
    /// Only from this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
}

/// Take the next ready item, with all that it takes to work on it
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PickItem {
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
    /// Show what would be picked, and take nothing
    #[arg(long)]
    #[serde(default)]
    pub peek: bool,
    /// Do not ask the remote; the pick is provisional
    #[arg(long)]
    #[serde(default)]
    pub offline: bool,
}

/// Show what would be picked, and take nothing
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peek {
    #[serde(flatten)]
    pub scope: Scope,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Picked {
    Packet(Box<Packet>),
    Empty(Empty),
}

crate::model::words! {
    Reason {
        EmptyMap = "empty_map",
        AllSettled = "all_settled",
        NothingReady = "nothing_ready",
        Excluded = "ready_items_excluded_by_filter",
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Empty {
    /// Always null.
    pub item: (),
    pub reason: Reason,
    pub remaining: Counts,
    /// The first few picks whose workers have gone silent. The hint then frees them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Finding>,
    pub hint: String,
}

impl Operation for Peek {
    type Reply = Picked;

    fn run(self, session: &Session) -> Result<Picked> {
        session.read(|map| match self.scope.choose(session, map, false)? {
            Some(entry) => Ok(Picked::Packet(Packet::of(session, map, &entry, true)?)),
            None => self.scope.explain(session, map).map(Picked::Empty),
        })
    }
}

impl Operation for PickItem {
    type Reply = Picked;

    fn run(self, session: &Session) -> Result<Picked> {
        if self.peek {
            return Peek { scope: self.scope }.run(session);
        }
        let take = |tx: &mut Tx| Ok((self.scope.take(session, tx)?, tx.count_damaged()?));
        if self.offline {
            session.require_map()?;
            let (picked, damaged) = session.store.write_unconfirmed(session.worker(), take)?;
            session.tell_of_damage(damaged);
            return Ok(picked);
        }
        // A retry may have fetched intact records, so only the last attempt's count of damage is reported.
        let ((picked, damaged), confirmation) = session.confirm(take)?;
        session.tell_of_damage(damaged);
        match (confirmation, &picked) {
            (Confirmation::Provisional(why), Picked::Packet(_)) => {
                let advice = why.hint.as_ref().map(|hint| format!("; try `{hint}`")).unwrap_or_default();
                session.notice(format!("this pick is provisional, so another clone may have it too: {why}{advice}"));
            }
            (Confirmation::Provisional(why), Picked::Empty(_)) => session.notice(format!("by this clone's map: {why}")),
            // An empty pick pushes nothing, and other clones may be waiting for what was finished here.
            (Confirmation::Remote { .. }, Picked::Empty(_)) if session.store.has_unshared()? => {
                if let Err(error) = session.store.publish() {
                    session.notice(format!("this clone's work is not shared yet: {error}"));
                }
            }
            _ => {}
        }
        Ok(picked)
    }
}

impl Scope {
    pub(in crate::ops) fn take(&self, session: &Session, tx: &mut Tx) -> Result<Picked> {
        // The remote may have given this worker that item already, whatever has become the best since.
        let offered = tx.entries(tx.offered())?.pop().filter(|entry| entry.status == Status::Ready);
        let Some(entry) = offered.map_or_else(|| self.choose(session, tx, tx.is_confirmed()), |it| Ok(Some(it)))?
        else {
            return self.explain(session, tx).map(Picked::Empty);
        };
        claim(session, tx, entry.key)?;
        Ok(Picked::Packet(Packet::of(session, tx, &tx.get(entry.key)?, false)?))
    }

    fn choose(&self, session: &Session, map: &Map, can_confirm: bool) -> Result<Option<MapItem>> {
        let taker = Taker { keys: session.own_keys(), now: now() };
        if let Some(name) = &self.item {
            let entry = session.find(map, name)?;
            let is_provisional = entry.hold.as_ref().is_some_and(|it| it.worker == session.worker() && !it.confirmed);
            // Agents may share a name, so picking one's own item again succeeds only to confirm it.
            if !(can_confirm && is_provisional && entry.status.is_held()) {
                rules::ensure_ready(map, &entry)?;
            }
            guard::ensure_unassigned(session, map, &entry)?;
            if let Some(why) = why_reserved(map, &entry, &taker)? {
                session.notice(format!("{} {why}", entry.id()));
            }
            return Ok(Some(entry));
        }
        let mut filter = ItemFilter {
            work_type: self.work_type.as_deref().map(str::to_lowercase),
            plan: input::optional_plan(map, self.plan.as_deref())?,
            // A worker reviews its own work only when it asks for a review.
            not_made_by: self.work_type.is_none().then(|| session.worker().to_owned()),
            unassigned: true,
            free_for: Some(taker.clone()),
            limit: Some(CANDIDATES),
            ..ItemFilter::with_status(&[Status::Ready])
        };
        let mut best = None;
        loop {
            let rows = map.rows(&filter)?;
            for row in &rows {
                if map.has_newer_records(row.key.into())? {
                    continue;
                }
                let entry = map.get(row.key)?;
                if self.work_type.is_none() && review::judges_own_work(session, map, &entry)? {
                    continue;
                }
                if entry.spec.parent.is_some() && why_reserved(map, &entry, &taker)?.is_some() {
                    continue;
                }
                if missing_commits(session, map, &entry)?.is_empty() {
                    return Ok(Some(entry));
                }
                best.get_or_insert(entry);
            }
            if best.is_some() || rows.len() < CANDIDATES {
                return Ok(best);
            }
            filter.offset += CANDIDATES;
        }
    }

    fn explain(&self, session: &Session, map: &Map) -> Result<Empty> {
        let remaining = map.counts(None)?;
        let taker = Taker { keys: session.own_keys(), now: now() };
        let first = ItemFilter { unassigned: true, limit: Some(1), ..ItemFilter::with_status(&[Status::Ready]) };
        let free = map.list(&ItemFilter { free_for: Some(taker.clone()), ..first.clone() })?.pop();
        let ready = free.map_or_else(|| map.list(&first).map(|mut all| all.pop()), |free| Ok(Some(free)))?;
        let (reason, hint) = match ready {
            Some(ready) if let Some(why) = why_reserved(map, &ready, &taker)? => {
                session.notice(format!("{} is ready, but {why}", ready.id()));
                (Reason::Excluded, "item list --open".to_owned())
            }
            Some(ready) => (Reason::Excluded, format!("pick {}", ready.id())),
            None if remaining.of(Status::Ready) > 0 => (Reason::Excluded, "map status".to_owned()),
            None if remaining.total == 0 => (Reason::EmptyMap, "item create 'The first task'".to_owned()),
            None if remaining.settled == remaining.total => (Reason::AllSettled, "map status".to_owned()),
            None => (Reason::NothingReady, "map pressure".to_owned()),
        };
        let mut stale = stale_picks(session, map, now(), None)?;
        stale.truncate(STALE_NAMED);
        let hint = if stale.is_empty() { hint } else { "pick stale --release".to_owned() };
        Ok(Empty { item: (), reason, remaining, stale, hint: command(hint) })
    }
}

/// Records the writer's pick of an item, which the caller has found to be free.
pub fn claim(session: &Session, tx: &mut Tx, key: Key) -> Result<RecordId> {
    let configured = session.store.repo().config("planr.leaseSeconds");
    let lease_seconds = configured.map_or(Ok(DEFAULT_LEASE_SECONDS), |seconds| seconds.parse()).map_err(|_| {
        Error::bad_request("planr.leaseSeconds is not a number").hint_command("git config planr.leaseSeconds 900")
    })?;
    let history = tx.history(key)?;
    let own = history.live::<Pick>().filter(|(record, _)| record.by() == tx.by());
    let (replaced, heads): (Vec<_>, Vec<_>) = own.map(|(record, pick)| (record.id, pick.head.clone())).unzip();
    let head = heads.into_iter().next().unwrap_or_else(|| session.head().map(|head| head.to_string()));
    tx.put_replacing(key, Pick { confirmed: tx.is_confirmed(), lease_seconds, head }, replaced)
}
