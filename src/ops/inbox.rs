//! What needs a person, each with the command that answers it.

use std::collections::HashSet;

use super::input::{Page, Paging};
use super::outcome::WorkItem;
use super::pick::Finding;
use super::prelude::*;
use super::verdict::{Verdict, VerdictKind};
use super::view::{Recovery, clip};
use super::work::Work;
use super::{approval, conflicts, rules};
use crate::model::outcome::Assign;
use crate::model::record::Decision;
use crate::store::now;

/// Show what needs a person, with the command that answers each
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowInbox {
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Need {
    pub kind: &'static str,
    /// The item or plan that it is about, or else `runner` or `map`.
    pub id: String,
    pub title: String,
    pub why: String,
    pub command: String,
}

impl Need {
    /// `answer` is the command's words after the program's name.
    pub fn new(kind: &'static str, entry: &MapItem, why: &str, answer: String) -> Self {
        Self {
            kind,
            id: entry.id(),
            title: clip(&entry.spec.title, 160),
            why: clip(why, 400),
            command: command(answer),
        }
    }

    /// Whether a person answers it by judging the item's work.
    pub fn is_for_review(&self) -> bool {
        matches!(self.kind, "ready" | "change" | "approval" | "reviewed")
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Inbox {
    pub inbox: Vec<Need>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ShowInbox {
    type Reply = Inbox;

    fn run(self, session: &Session) -> Result<Inbox> {
        let sources = [approvals, stuck_work, stranded, unassigned, races, set_aside];
        let mut needs =
            session.read_graph(|map| sources.iter().map(|source| source(map)).collect::<Result<Vec<_>>>())?;
        if let Ok(state_dirs) = session.state_dirs() {
            needs.insert(0, session.read(|map| super::outcome::needs(map, &state_dirs))?);
        }
        let (inbox, paging) = self.page.of_list(needs.concat());
        Ok(Inbox { inbox, paging })
    }
}

fn approvals(map: &Map) -> Result<Vec<Need>> {
    let need = |entry: &MapItem| {
        let reason = approval::current(map, entry)?.comment;
        let why = reason.map_or("approval is requested".to_owned(), |it| format!("approval is requested: {it}"));
        Ok(Need::new("approval", entry, &why, format!("approval approve {}", entry.id())))
    };
    approval::held(map, &[Decision::Requested])?.iter().map(need).collect()
}

fn stuck_work(map: &Map) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for entry in
        map.list(&ItemFilter::with_status(&[Status::Picked, Status::Running, Status::InReview, Status::Failed]))?
    {
        let id = entry.id();
        needs.extend(match entry.status {
            Status::Failed => {
                let why = Recovery::of(&entry).reason.map_or("it failed".to_owned(), |it| format!("it failed: {it}"));
                let answer =
                    entry.retry_at().map_or(format!("item reopen {id}"), |_| "recover sweep --apply".to_owned());
                Some(Need::new("failed", &entry, &why, answer))
            }
            Status::InReview if map.gates(entry.key)?.any_open() || approval::current(map, &entry)?.is_open() => None,
            Status::InReview => Some(reviewed(map, &entry)?),
            _ => Finding::stale(&map.timed_here(entry.clone()), now(), None)
                .map(|stale| Need::new("stale", &entry, &stale.detail, "pick stale --release".to_owned())),
        });
    }
    Ok(needs)
}

/// A review that passed an earlier commit says nothing of the work as it is now.
fn reviewed(map: &Map, entry: &MapItem) -> Result<Need> {
    let (id, work_item) = (entry.id(), WorkItem::of(map, entry.clone())?);
    let verdicts = Verdict::all(map, &work_item, &Work::of(map, &work_item)?)?;
    Ok(match verdicts.iter().find(|it| it.kind == VerdictKind::Review && !it.is_current) {
        Some(outdated) => Need::new("reviewed", entry, &outdated.to_string(), format!("review request {id}")),
        None => Need::new("reviewed", entry, "its review is over", format!("close {id} --summary Reviewed")),
    })
}

fn stranded(map: &Map) -> Result<Vec<Need>> {
    let need = |(cancelled, waiting): (Key, Key)| {
        let (cancelled, entry) = (map.id(cancelled)?, map.get(waiting)?);
        let why = format!("it waits for {cancelled}, which was cancelled");
        Ok(Need::new("stranded", &entry, &why, format!("link remove {cancelled} {}", entry.id())))
    };
    map.stranded()?.into_iter().map(need).collect()
}

/// What agents wait for, though nobody has been asked to do it.
fn unassigned(map: &Map) -> Result<Vec<Need>> {
    let (mut needs, mut seen) = (Vec::new(), HashSet::new());
    for (key, _) in map.assigned(None, None)?.into_iter().filter(|(_, status)| *status == Status::Pending) {
        let waiting = map.get(key)?;
        let mut blockers = map.entries(rules::waits_for(map, &waiting)?)?;
        while let Some(blocker) = blockers.pop() {
            if !seen.insert(blocker.key)
                || map.history(blocker.key)?.has::<Assign>() && blocker.status != Status::Blocked
            {
                continue;
            }
            match blocker.status {
                Status::Ready => {
                    let why = format!("{} waits for it, and it is not assigned", waiting.id());
                    needs.push(Need::new("unassigned", &blocker, &why, format!("assign {}", blocker.id())));
                }
                Status::Pending => blockers.extend(map.entries(rules::waits_for(map, &blocker)?)?),
                Status::Blocked => {
                    blockers.extend(map.list(&ItemFilter { parent: Some(blocker.key), ..ItemFilter::unsettled() })?);
                }
                _ => {}
            }
        }
    }
    Ok(needs)
}

fn races(map: &Map) -> Result<Vec<Need>> {
    let need = |conflict: conflicts::Conflict| {
        let (id, title) = (conflict.item_id, format!("Conflict: {}", conflict.kind));
        Need { kind: "conflict", id, title, why: clip(&conflict.message, 400), command: conflict.hint }
    };
    Ok(conflicts::all(map)?.into_iter().map(need).collect())
}

fn set_aside(map: &Map) -> Result<Vec<Need>> {
    let count = map.problems()?.len();
    let (id, title) = ("map".to_owned(), "Unreadable records".to_owned());
    let why = format!("files of the map that are set aside: {count}");
    Ok(Vec::from_iter((count > 0).then(|| Need { kind: "problem", id, title, why, command: command("doctor") })))
}
