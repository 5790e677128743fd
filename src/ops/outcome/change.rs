//! Assigning, showing, revising, retrying and stopping changes. A runner acts on each at its next tick.

use super::hand_back::{Returned, handing_back};
use super::plan::bounded;
use super::{ChangeView, Following, Scope, WorkItem, held_up, is_runner_active};
use crate::model::outcome::{Halt, Made, Step};
use crate::ops::inbox::Need;
use crate::ops::input::{Page, Paging};
use crate::ops::prelude::*;
use crate::ops::{rules, seen};
use crate::store::now;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangeReply {
    pub change: ChangeView,
    /// Whether any runner is known to be running. If none is, nothing moves until `git planr run`.
    pub runner_active: bool,
    /// Why this clone's runner gets nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_up: Option<Need>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Changes {
    pub changes: Vec<ChangeView>,
    /// Whether any runner is known to be running. If none is, nothing moves until `git planr run`.
    pub runner_active: bool,
    /// Why this clone's runner gets nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_up: Option<Need>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl ChangeReply {
    pub(super) fn read(session: &Session, map: &Map, key: Key) -> Result<Self> {
        let state_dirs = session.state_dirs()?;
        let change = ChangeView::of(map, &state_dirs, &WorkItem::load(map, key)?)?;
        let held_up = held_up(map, &state_dirs)?.filter(|_| change.depends_on_a_runner());
        Ok(Self { change, runner_active: is_runner_active(map, &state_dirs)?, held_up })
    }
}

impl Changes {
    fn read(session: &Session, map: &Map, page: Page, keys: Vec<Key>) -> Result<Self> {
        let (state_dirs, (keys, paging)) = (session.state_dirs()?, page.of_list(keys));
        let Following { progress: changes, held_up, .. } = Following::read(map, &state_dirs, &keys)?;
        Ok(Self { changes, runner_active: is_runner_active(map, &state_dirs)?, held_up, paging })
    }
}

/// Assign items to your agents, which start on each once all that it waits for is ready or closed
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignItems {
    /// The items; a parent stands for its open children
    #[arg(required = true)]
    pub items: Vec<String>,
}

impl Operation for AssignItems {
    type Reply = Changes;

    fn run(self, session: &Session) -> Result<Changes> {
        if self.items.is_empty() {
            return Err(Error::bad_request("name at least one item").hint("item list"));
        }
        session.write_and_push(|tx| {
            let find = |name: &String| match session.find(tx, name) {
                Err(error) if error.code == Code::NotFound && self.items.len() > 1 && *name != self.items[0] => {
                    let [item, person] = [&self.items[0], name].map(|it| crate::error::quoted(it));
                    let cause =
                        format!("{}; `assign` hands items to agents, and a person is an assignee", error.message);
                    Err(Error::not_found(cause).hint(format!("edit {item} --assignee {person}")))
                }
                found => found,
            };
            let mut entries = self.items.iter().rev().map(find).collect::<Result<Vec<_>>>()?;
            entries
                .iter()
                .try_for_each(|entry| rules::ensure_open(entry).and_then(|()| rules::ensure_not_review(entry)))?;
            let (mut seen, mut assigned) = (std::collections::HashSet::new(), Vec::new());
            while let Some(entry) = entries.pop() {
                if !seen.insert(entry.key) {
                    continue;
                }
                let children = tx.list(&ItemFilter { parent: Some(entry.key), ..ItemFilter::unsettled() })?;
                if children.is_empty() {
                    assigned.push(entry.key);
                    WorkItem::of(tx, entry)?.assign(tx, &session.user())?;
                }
                entries.extend(children.into_iter().rev());
            }
            Changes::read(session, tx, Page::default(), assigned)
        })
    }
}

/// List the assigned items that have not ended
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListChanges {
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

impl Operation for ListChanges {
    type Reply = Changes;

    fn run(self, session: &Session) -> Result<Changes> {
        session.read(|map| {
            let keys = Scope::Any.assigned(map)?.into_iter().map(|(key, _)| key).collect();
            Changes::read(session, map, self.page, keys)
        })
    }
}

/// Show where an item's change stands
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowChange {
    /// The item
    pub item: String,
}

impl Operation for ShowChange {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        session.read(|map| ChangeReply::read(session, map, map.find(&self.item)?.key))
    }
}

/// Send a change back to its maker with its new annotations, or steer a maker that is at work
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviseChange {
    /// The item
    pub item: String,
    /// What should be different
    #[arg(long, short)]
    pub message: String,
}

impl Operation for ReviseChange {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        let message = bounded("message", &self.message)?;
        let reply = handing_back(session, &self.item, false, |returned| {
            hold_back(session, &self.item, |tx, work_item| {
                take_back(tx, work_item, returned, 0)?;
                work_item.put(tx, Step::RevisionRequested { message: message.clone() }).map(drop)
            })
        })?;
        if let Some(when) = session.read(|map| delivery(session, map, &reply.change.number))? {
            session.notice(when);
        }
        Ok(reply)
    }
}

/// When a runner that is at work on the item acts on what was just written.
fn delivery(session: &Session, map: &Map, item: &str) -> Result<Option<&'static str>> {
    let (work_item, state_dirs) = (WorkItem::find(map, item)?, session.state_dirs()?);
    let claim = work_item.change.claim.as_ref().filter(|_| work_item.is_claimed(&state_dirs, now()));
    Ok(claim.map(|claim| match claim.clone == state_dirs.clone {
        true => "the runner interrupts the work now, keeps it, and gives the maker your message",
        false if session.unsent() > 0 => "the maker is on another machine, and gets your message after your next sync",
        false => "the maker is on another machine, whose runner interrupts it with your message in about 5 seconds",
    }))
}

/// Have the agents carry on with a change that is stuck, stopped or taken over
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryChange {
    /// The item
    pub item: String,
    /// Let pass what it is held back for, such as a made-up key in a test
    #[arg(long)]
    #[serde(default)]
    pub overrule: bool,
}

impl Operation for RetryChange {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        if self.overrule {
            session.require_person("overruling the screen")?;
        }
        handing_back(session, &self.item, self.overrule, |returned| {
            update_change(session, &self.item, |tx, work_item| {
                let (id, change) = (work_item.entry.id(), work_item.change.clone());
                let is_deferred = change.deferred_until.is_some_and(|until| until >= tx.now());
                if change.halt.is_none() && change.wait.is_none() && !is_deferred {
                    return Err(Error::invalid(format!("{id} is not stuck, stopped or taken over")).hint("inbox"));
                }
                if self.overrule && returned.is_none() && change.withheld.is_empty() {
                    return Err(Error::invalid(format!("nothing holds {id} back")).hint(format!("retry {id}")));
                }
                take_back(tx, work_item, returned, change.feedback.len())?;
                if returned.is_none() {
                    work_item.put(tx, Step::Retried)?;
                }
                if self.overrule && returned.is_none() {
                    work_item.put(tx, Step::Overruled { findings: change.withheld })?;
                }
                Ok(())
            })
        })
    }
}

/// Records the end of a takeover. `heard` is how many points of feedback the person's work answers.
fn take_back(tx: &mut Tx, work_item: &mut WorkItem, returned: Option<&Returned>, heard: usize) -> Result<()> {
    if returned.is_some() != (work_item.change.halt == Some(Halt::TakenOver)) {
        let cause = format!("someone has just taken {} over, or handed it back", work_item.entry.id());
        return Err(Error::invalid(cause).hint("inbox"));
    }
    let Some(Returned { made, overruled }) = returned else { return Ok(()) };
    work_item.put(tx, Step::Retried)?;
    if !overruled.is_empty() {
        work_item.put(tx, Step::Overruled { findings: overruled.clone() })?;
    }
    made.clone().map_or(Ok(()), |made| work_item.put(tx, Step::Made(Made { heard, ..made })).map(drop))
}

/// Stop the agents of a change, and keep their work
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopChange {
    /// The item
    pub item: String,
}

impl Operation for StopChange {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        hold_back(session, &self.item, |tx, work_item| match work_item.change.halt {
            Some(Halt::Stopped | Halt::TakenOver) => Ok(()),
            Some(Halt::Stuck(_) | Halt::Target(..)) | None => work_item.put(tx, Step::Stopped).map(drop),
        })
    }
}

pub(super) fn update_change(
    session: &Session,
    item: &str,
    update: impl Fn(&mut Tx, &mut WorkItem) -> Result<()>,
) -> Result<ChangeReply> {
    session.write_and_push(|tx| apply_to_change(session, tx, item, &update))
}

/// Asks the remote first, because a runner elsewhere may have begun to land the change.
fn hold_back(
    session: &Session,
    item: &str,
    update: impl Fn(&mut Tx, &mut WorkItem) -> Result<()>,
) -> Result<ChangeReply> {
    let update = |tx: &mut Tx, work_item: &mut WorkItem| {
        work_item.require_not_landing(tx.now()).and_then(|()| update(tx, work_item))
    };
    seen::decide(session, |tx| apply_to_change(session, tx, item, update))
}

fn apply_to_change(
    session: &Session,
    tx: &mut Tx,
    item: &str,
    update: impl Fn(&mut Tx, &mut WorkItem) -> Result<()>,
) -> Result<ChangeReply> {
    let mut work_item = WorkItem::of(tx, session.find(tx, item)?)?;
    work_item.require_assigned()?;
    update(tx, &mut work_item)?;
    ChangeReply::read(session, tx, work_item.key())
}
