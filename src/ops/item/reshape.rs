//! Changing the shape of the work: splitting an item, slotting one in, or planning a gate anew.

use std::collections::BTreeSet;

use super::cancel;
use super::create::{Details, add, parent_named};
use crate::model::record::{Relation, Spec};
use crate::ops::input::{self, Intent, Mode};
use crate::ops::outcome::WorkItem;
use crate::ops::prelude::*;
use crate::ops::view::{Brief, ItemView, LinkView};
use crate::ops::{guard, link, pick, rules};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reshaped {
    pub mode: Mode,
    /// The gate, or the item that was slotted in.
    pub item: ItemView,
    /// The new items. In a preview their ids are not final.
    pub items: Vec<ItemView>,
    pub links: Vec<LinkView>,
    pub cancelled: Vec<Brief>,
    pub next: String,
}

impl Reshaped {
    fn of(tx: &Tx, mode: Mode, item: Key, new: &[Key], cancelled: Vec<Key>) -> Result<Self> {
        let entries = tx.entries(new.iter().copied())?;
        let links = entries.iter().map(|entry| LinkView::around(tx, entry, usize::MAX));
        let mut links = links.collect::<Result<Vec<_>>>()?.concat();
        let mut seen = BTreeSet::new();
        links.retain(|link| seen.insert(link.clone()));
        let first = new.first().map(|key| WorkItem::load(tx, *key)).transpose()?;
        let is_assigned = first.is_some_and(|it| it.change.is_assigned());
        Ok(Self {
            mode,
            item: ItemView::at(tx, item)?,
            items: ItemView::list(tx, entries)?,
            links,
            cancelled: tx.entries(cancelled)?.iter().map(Brief::of).collect(),
            next: command(if is_assigned { "run --until-idle" } else { "pick" }),
        })
    }
}

/// Split an item into children that run in order; it becomes their gate
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Breakdown {
    /// The item to split
    pub item: String,
    /// The children's titles: one a line or one a value; a single line is split at its commas
    #[arg(long, required = true, value_name = "TITLES")]
    pub into: Vec<String>,
    /// Let the children run side by side
    #[arg(long)]
    #[serde(default)]
    pub parallel: bool,
}

impl Operation for Breakdown {
    type Reply = Reshaped;

    fn run(self, session: &Session) -> Result<Reshaped> {
        let titles = titles(&self.into)?;
        session.write(|tx| {
            let parent = make_gate(session, tx, &self.item)?;
            let children = add_children(tx, &parent, &titles, self.parallel)?;
            assign_like(session, tx, &children, [parent.key])?;
            Reshaped::of(tx, Mode::Apply, parent.key, &children, Vec::new())
        })
    }
}

/// Cancel a gate's children that nobody has started, and give it new ones
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replan {
    /// The gate to plan anew
    pub item: String,
    /// The new children's titles: one value with commas or lines between them, or one value each
    #[arg(long, required = true, value_name = "TITLES")]
    pub into: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub intent: Intent,
}

impl Operation for Replan {
    type Reply = Reshaped;

    fn run(self, session: &Session) -> Result<Reshaped> {
        let (mode, titles) = (self.intent.mode()?, titles(&self.into)?);
        session.write_if(mode == Mode::Apply, |tx| {
            let parent = make_gate(session, tx, &self.item)?;
            let unstarted = ItemFilter::with_status(&[Status::Pending, Status::Ready, Status::Failed]);
            let dropped = tx.list(&ItemFilter { parent: Some(parent.key), ..unstarted })?;
            dropped.iter().try_for_each(|child| guard::ensure_decided(session, tx, child, "replacing it"))?;
            let children = add_children(tx, &parent, &titles, false)?;
            assign_like(session, tx, &children, dropped.iter().map(|child| child.key).chain([parent.key]))?;
            let cancelled = dropped.iter().map(|child| cancel(tx, child, "planned anew"));
            let cancelled = cancelled.collect::<Result<Vec<_>>>()?.concat();
            // What waited for the old plan waits for the new one.
            let last = children[children.len() - 1];
            for old in &cancelled {
                let waiting = tx.entries(tx.dependents(*old)?)?;
                redirect(tx, &waiting, *old, last)?;
            }
            session.share_soon();
            Reshaped::of(tx, mode, parent.key, &children, cancelled)
        })
    }
}

/// Slot a new item in after one, ahead of what waits for that one
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InsertItem {
    /// What the work is, in one line
    pub title: String,
    /// The item that it follows
    #[arg(long, value_name = "ITEM")]
    pub after: String,
    /// The one item that it goes ahead of [default: all that wait]
    #[arg(long, value_name = "ITEM")]
    pub before: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: Details,
    #[command(flatten)]
    #[serde(flatten)]
    pub intent: Intent,
}

impl Operation for InsertItem {
    type Reply = Reshaped;

    fn run(self, session: &Session) -> Result<Reshaped> {
        let (mode, title) = (self.intent.mode()?, input::line("title", &self.title)?);
        session.write_if(mode == Mode::Apply, |tx| {
            let after = tx.find(&self.after)?;
            let later = match &self.before {
                Some(name) => vec![tx.find(name).and_then(|it| rules::ensure_open(&it).map(|()| it))?],
                None => tx.entries(tx.dependents(after.key)?)?,
            };
            let parent = tx.entries(after.spec.parent)?.pop().filter(|parent| !parent.status.is_settled());
            let waiting = || later.iter().filter(|it| !it.status.is_settled());
            // Ahead of an outcome's issue it is part of that outcome, whatever it follows.
            let mut ahead_of =
                waiting().filter_map(|it| it.spec.plan).filter(|_| after.spec.plan.is_none() || self.before.is_some());
            let (parent, plan) = (parent.map(|parent| parent.key), ahead_of.next().or(after.spec.plan));
            let spec = Spec { title: title.clone(), after: vec![after.key], parent, plan, ..Spec::default() };
            let spec = self.details.over(session, tx, spec)?;
            let key = add(tx, spec)?;
            redirect(tx, &later, after.key, key)?;
            assign_like(session, tx, &[key], waiting().chain([&after]).map(|it| it.key))?;
            Reshaped::of(tx, mode, key, &[key], Vec::new())
        })
    }
}

/// The item that is to get children. Nobody holds a gate, so the writer's own pick of it is given back.
fn make_gate(session: &Session, tx: &mut Tx, name: &str) -> Result<MapItem> {
    let parent = parent_named(tx, name)?;
    guard::ensure_unassigned(session, tx, &parent)?;
    if parent.status.is_held() {
        pick::release(tx, parent.key, "split into children")?;
    }
    Ok(parent)
}

/// Gives new items to the agents that have their neighbours, which would otherwise wait for them without end.
fn assign_like(session: &Session, tx: &mut Tx, new: &[Key], neighbours: impl IntoIterator<Item = Key>) -> Result<()> {
    // An agent must not make work for agents. The inbox shows what its item holds up.
    if session.caller().is_runners_agent() {
        return Ok(());
    }
    let mut users = BTreeSet::new();
    for key in neighbours {
        users.extend(WorkItem::load(tx, key)?.change.users);
    }
    for user in users {
        session.share_soon();
        new.iter().try_for_each(|key| WorkItem::load(tx, *key)?.assign(tx, &user))?;
    }
    Ok(())
}

/// Has those of `dependents` that are unsettled wait for `new` in place of `old`.
fn redirect(tx: &mut Tx, dependents: &[MapItem], old: Key, new: Key) -> Result<()> {
    for dependent in dependents.iter().filter(|it| !it.status.is_settled()) {
        link::remove(tx, old, Relation::Blocks, dependent.key)?;
        link::add(tx, new, Relation::Blocks, dependent.key)?;
    }
    Ok(())
}

/// At least one.
fn titles(given: &[String]) -> Result<Vec<String>> {
    let titles: Vec<_> = match given {
        [one] => one.split(if one.trim().contains('\n') { '\n' } else { ',' }).collect(),
        each => each.iter().flat_map(|value| value.lines()).collect(),
    };
    let titles: Vec<_> = titles.into_iter().filter(|title| !title.trim().is_empty()).collect();
    if titles.is_empty() {
        return Err(Error::bad_request("no title was given for a child"));
    }
    titles.into_iter().map(|title| input::line("title", title)).collect()
}

fn add_children(tx: &mut Tx, parent: &MapItem, titles: &[String], parallel: bool) -> Result<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for (position, title) in (0..).zip(titles) {
        let child = Spec {
            title: title.clone(),
            parent: Some(parent.key),
            after: keys.last().copied().filter(|_| !parallel).into_iter().collect(),
            plan: parent.spec.plan,
            priority: parent.spec.priority,
            work_type: parent.spec.work_type.clone(),
            position,
            ..Spec::default()
        };
        keys.push(add(tx, child)?);
    }
    Ok(keys)
}
