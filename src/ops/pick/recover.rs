//! Getting work moving again after a worker has gone, overrun or failed.

use super::release;
use crate::model::counted;
use crate::model::record::{Activity, Reopen};
use crate::ops::input::Mode;
use crate::ops::item::{fail, reopen};
use crate::ops::prelude::*;
use crate::ops::view::Brief;
use crate::store::now;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub item: Brief,
    pub worker_id: Option<String>,
    pub detail: String,
    #[serde(skip)]
    key: Key,
}

impl Finding {
    fn new(entry: &MapItem, detail: String) -> Self {
        Self { item: Brief::of(entry), worker_id: entry.worker().map(str::to_owned), detail, key: entry.key }
    }

    pub fn stale(entry: &MapItem, now: Timestamp, seconds: Option<u64>) -> Option<Self> {
        let hold = entry.hold.as_ref().filter(|hold| hold.is_stale(now, seconds))?;
        Some(Self::new(entry, format!("{} has been silent for {} s", hold.name, now.seconds_since(hold.beat_at))))
    }

    fn timed_out(entry: &MapItem, now: Timestamp) -> Option<Self> {
        let (hold, limit) = (entry.hold.as_ref()?, entry.spec.timeout_seconds?);
        let is_over = hold.activity != Activity::Paused && now.seconds_since(hold.picked_at) >= limit.into();
        is_over.then(|| Self::new(entry, format!("it ran past its timeout of {limit} s")))
    }
}

/// One item that only a newer git-planr may change must not hold up the recovery of the rest.
fn changeable(map: &Map, statuses: &[Status]) -> Result<Vec<MapItem>> {
    let mut entries = Vec::new();
    for entry in map.list(&ItemFilter::with_status(statuses))? {
        if !map.has_newer_records(entry.key.into())? {
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// Each pick is timed from when this clone received it. With an explicit limit, its holder's timestamps are used.
fn held(session: &Session, map: &Map, now: Timestamp, older_than_seconds: Option<u64>) -> Result<Vec<MapItem>> {
    let entries = changeable(map, &[Status::Picked, Status::Running])?;
    let as_stated = entries.iter().map(|entry| map.timed_as_stated(entry.clone()));
    if older_than_seconds.is_some() {
        return Ok(as_stated.collect());
    }
    let timed: Vec<_> = entries.iter().map(|entry| map.timed_here(entry.clone())).collect();
    let is_stale = |entry: &MapItem| entry.hold.as_ref().is_some_and(|hold| hold.is_stale(now, None));
    let spared = as_stated.zip(&timed).filter(|(stated, here)| is_stale(stated) && !is_stale(here));
    let leases: Vec<_> = spared.filter_map(|(_, here)| Some(here.hold.as_ref()?.lease_seconds)).collect();
    if let Some(lease) = leases.iter().max() {
        session.notice(format!(
            "{} may be stale, but this clone heard from the holder less than a lease ago; \
             `{}` goes by the holder's clock",
            counted(leases.len(), "pick"),
            command(format!("pick stale --older-than-seconds {lease}"))
        ));
    }
    Ok(timed)
}

pub(super) fn stale_picks(session: &Session, map: &Map, now: Timestamp, seconds: Option<u64>) -> Result<Vec<Finding>> {
    Ok(held(session, map, now, seconds)?.iter().filter_map(|it| Finding::stale(it, now, seconds)).collect())
}

/// List picks whose workers have gone silent
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StalePicks {
    /// Silent for at least this long [default: each pick's lease]
    #[arg(long, value_name = "N")]
    pub older_than_seconds: Option<u64>,
    /// Release them
    #[arg(long)]
    pub release: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stale {
    pub stale: Vec<Finding>,
    pub released: bool,
}

impl StalePicks {
    fn find(&self, session: &Session, map: &Map, now: Timestamp) -> Result<Stale> {
        Ok(Stale { stale: stale_picks(session, map, now, self.older_than_seconds)?, released: self.release })
    }
}

impl Operation for StalePicks {
    type Reply = Stale;

    fn run(self, session: &Session) -> Result<Stale> {
        if !self.release {
            return session.read(|map| self.find(session, map, now()));
        }
        session.write_confirmed(|tx| {
            let found = self.find(session, tx, tx.now())?;
            found.stale.iter().try_for_each(|finding| release(tx, finding.key, &finding.detail))?;
            Ok(found)
        })
    }
}

/// Find stale picks, overrun timeouts and failures that may be retried
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    /// A pick is stale after this much silence [default: its lease]
    #[arg(long, value_name = "N")]
    pub older_than_seconds: Option<u64>,
    /// Release, fail and retry what is listed
    #[arg(long)]
    pub apply: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Swept {
    pub mode: Mode,
    pub older_than_seconds: Option<u64>,
    /// To be released.
    pub stale: Vec<Finding>,
    /// To be failed.
    pub timed_out: Vec<Finding>,
    /// To be retried.
    pub retryable: Vec<Finding>,
    /// Failures that are left alone: their delay is not over, or their retries are spent.
    pub waiting: Vec<Finding>,
    /// Conditions that a worker must check by hand.
    pub manual_conditions: Vec<Finding>,
    pub released: usize,
    pub failed: usize,
    pub retried: usize,
}

impl Sweep {
    fn read_graph(&self, session: &Session, map: &Map, now: Timestamp) -> Result<Swept> {
        let held = held(session, map, now, self.older_than_seconds)?;
        let failed = changeable(map, &[Status::Failed])?;
        let timed_out = held.iter().filter_map(|entry| Finding::timed_out(entry, now)).collect();
        let in_time = held.iter().filter(|entry| Finding::timed_out(entry, now).is_none());
        let stale = in_time.filter_map(|entry| Finding::stale(entry, now, self.older_than_seconds)).collect();
        let (mut retryable, mut waiting) = (Vec::new(), Vec::new());
        for entry in &failed {
            let retry = format!("retry {} of {}", entry.retries + 1, entry.spec.max_retries);
            match entry.retry_at() {
                Some(at) if at <= now => retryable.push(Finding::new(entry, retry)),
                Some(at) => waiting.push(Finding::new(entry, format!("{retry} is due at {at}"))),
                None => waiting.push(Finding::new(entry, "it has no retries left".to_owned())),
            }
        }
        let conditions = held.iter().chain(&failed).flat_map(|entry| {
            let both = [("before", &entry.spec.pre), ("after", &entry.spec.post)];
            both.into_iter().filter_map(|(when, text)| Some(Finding::new(entry, format!("{when}: {}", text.as_ref()?))))
        });
        Ok(Swept {
            mode: Mode::Preview,
            older_than_seconds: self.older_than_seconds,
            manual_conditions: conditions.collect(),
            stale,
            timed_out,
            retryable,
            waiting,
            released: 0,
            failed: 0,
            retried: 0,
        })
    }
}

impl Operation for Sweep {
    type Reply = Swept;

    fn run(self, session: &Session) -> Result<Swept> {
        if !self.apply {
            return session.read(|map| self.read_graph(session, map, now()));
        }
        session.write_confirmed(|tx| {
            let found = self.read_graph(session, tx, tx.now())?;
            found.stale.iter().try_for_each(|it| release(tx, it.key, &it.detail))?;
            found.timed_out.iter().try_for_each(|it| fail(tx, it.key, it.detail.clone()))?;
            for finding in &found.retryable {
                reopen(tx, finding.key, Reopen { reason: finding.detail.clone(), retry: true })?;
            }
            let (released, failed, retried) = (found.stale.len(), found.timed_out.len(), found.retryable.len());
            Ok(Swept { mode: Mode::Apply, released, failed, retried, ..found })
        })
    }
}
