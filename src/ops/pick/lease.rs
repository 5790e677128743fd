//! Holding a pick: heartbeats, progress, pauses, and giving it back.

use crate::model::Hold;
use crate::model::record::{Activity, Beat, Release};
use crate::ops::prelude::*;
use crate::ops::view::{ItemView, Runtime};
use crate::ops::{input, rules};

/// A log or a note also counts as a heartbeat, unless the last heartbeat is this recent.
const FRESH_SECONDS: u64 = 30;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Held {
    pub item: ItemView,
    pub runtime: Runtime,
}

/// Say that you are still at work on an item
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
}

/// Say how far you have come
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
    /// From 0 to 100
    #[arg(long, value_name = "N")]
    pub percent: Option<u8>,
    /// Where the work stands
    #[arg(long)]
    pub note: Option<String>,
}

/// Keep an item while you wait; a paused pick never goes stale
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
    /// What you are waiting for
    #[arg(long)]
    pub note: Option<String>,
}

/// Go on with a paused item
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
}

impl Operation for Heartbeat {
    type Reply = Held;

    fn run(self, session: &Session) -> Result<Held> {
        report(session, self.item.as_deref(), |beat| {
            if beat.activity != Activity::Paused {
                beat.activity = Activity::Running;
            }
        })
    }
}

impl Operation for Progress {
    type Reply = Held;

    fn run(self, session: &Session) -> Result<Held> {
        if self.percent.is_some_and(|percent| percent > 100) {
            return Err(Error::bad_request("a percentage is at most 100"));
        }
        report(session, self.item.as_deref(), |beat| {
            beat.activity = Activity::Running;
            beat.percent = self.percent.or(beat.percent);
            beat.note = input::optional(self.note.as_deref()).or(beat.note.take());
        })
    }
}

impl Operation for Pause {
    type Reply = Held;

    fn run(self, session: &Session) -> Result<Held> {
        report(session, self.item.as_deref(), |beat| {
            beat.activity = Activity::Paused;
            beat.note = input::optional(self.note.as_deref()).or(beat.note.take());
        })
    }
}

impl Operation for Resume {
    type Reply = Held;

    fn run(self, session: &Session) -> Result<Held> {
        report(session, self.item.as_deref(), |beat| beat.activity = Activity::Running)
    }
}

fn report(session: &Session, item: Option<&str>, update: impl Fn(&mut Beat)) -> Result<Held> {
    session.write(|tx| {
        let entry = session.named_or_held(tx, item)?;
        let hold = own_hold(tx.by(), &entry)?;
        if beat(tx, &entry, hold, &update)? {
            session.share_soon();
        }
        let entry = tx.get(entry.key)?;
        Ok(Held { item: ItemView::of(tx, &entry)?, runtime: Runtime::of(&entry) })
    })
}

fn own_hold<'a>(worker: &str, entry: &'a MapItem) -> Result<&'a Hold> {
    rules::ensure_open(entry)?;
    match &entry.hold {
        Some(hold) if hold.worker == worker => Ok(hold),
        Some(_) => Err(rules::held(entry)),
        None => Err(Error::invalid(format!("nobody holds {}", entry.id())).hint(format!("item show {}", entry.id()))),
    }
}

/// Records a heartbeat. Returns whether it must be pushed now, to keep other clones from misjudging the lease.
pub fn beat(tx: &mut Tx, entry: &MapItem, hold: &Hold, update: impl Fn(&mut Beat)) -> Result<bool> {
    let (percent, note) = (entry.percent, entry.progress_note.clone());
    let mut beat = Beat { pick: hold.pick, activity: hold.activity, percent, note, renewed: Some(hold.renewed_at) };
    update(&mut beat);
    let toggles_pause = (beat.activity == Activity::Paused) != (hold.activity == Activity::Paused);
    let is_renewal = toggles_pause || hold.needs_renewal(tx.now());
    if is_renewal {
        beat.renewed = Some(tx.now());
    }
    tx.put(entry.key, beat)?;
    Ok(is_renewal)
}

/// Counts what the writer just did as a heartbeat, if the item is theirs.
pub fn touch(session: &Session, tx: &mut Tx, entry: &MapItem) -> Result<()> {
    let Some(hold) = entry.hold.as_ref().filter(|hold| entry.status.is_held() && hold.worker == tx.by()) else {
        return Ok(());
    };
    let is_due = tx.now().seconds_since(hold.beat_at) >= FRESH_SECONDS || hold.needs_renewal(tx.now());
    if is_due && beat(tx, entry, hold, |_| {})? {
        session.share_soon();
    }
    Ok(())
}

/// Give an item back, for anyone to pick
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReleasePick {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
    /// Take it from another worker
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Released {
    pub released: String,
    pub item: ItemView,
}

impl Operation for ReleasePick {
    type Reply = Released;

    fn run(self, session: &Session) -> Result<Released> {
        session.write_and_push(|tx| {
            let entry = session.named_or_held(tx, self.item.as_deref())?;
            let worker = entry.worker().filter(|_| self.force).unwrap_or(session.worker());
            own_hold(worker, &entry).map_err(|error| match error.code {
                Code::Locked => error.hint(format!("pick release {} --force", entry.id())),
                _ => error,
            })?;
            release(tx, entry.key, if self.force { "forced" } else { "" })?;
            Ok(Released { released: entry.id(), item: ItemView::at(tx, entry.key)? })
        })
    }
}

pub fn release(tx: &mut Tx, key: Key, reason: &str) -> Result<()> {
    tx.put_replacing(key, Release { reason: reason.to_owned() }, tx.history(key)?.claims()).map(drop)
}
