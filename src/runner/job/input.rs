//! What the map has to say to a job, read in the transaction that starts it.

use crate::error::Result;
use crate::model::outcome::{Branch, Change};
use crate::model::schedule::{JobKind, Start};
use crate::model::{Key, Timestamp};
use crate::ops::outcome::{WorkItem, plan_id};
use crate::runner::agent;
use crate::runner::prerequisites::Prerequisites;
use crate::store::{ItemFilter, Tx};

/// The most other items that a maker is told of.
const MAX_RELATED: usize = 24;

pub struct JobInput {
    pub key: Key,
    pub item: agent::Item,
    pub plan: Option<String>,
    pub change: Change,
    pub branch: Branch,
    pub messages: Vec<agent::Message>,
    pub related: Vec<agent::Related>,
    pub prerequisites: Prerequisites,
    /// What is left of the outcome's budget.
    pub budget: Option<f64>,
    pub now: Timestamp,
}

impl JobInput {
    pub fn read(map: &Tx, start: &Start) -> Result<Self> {
        let (key, work_item) = (start.key, WorkItem::load(map, start.key)?);
        let (spec, mut messages, mut related, mut prerequisites) =
            (&work_item.entry.spec, Vec::new(), Vec::new(), Prerequisites::default());
        if matches!(start.kind, JobKind::Make | JobKind::Answer) {
            for mail in work_item.mailbox.open() {
                let letter = mail.letter.clone();
                let from = letter.from.map_or(Ok(mail.by.clone()), |from| map.id(from))?;
                messages.push(agent::Message {
                    id: letter.id,
                    kind: letter.topic.as_str().into(),
                    from,
                    text: letter.text,
                });
            }
            if spec.plan.is_some() {
                let others =
                    map.list(&ItemFilter { plan: spec.plan, limit: Some(MAX_RELATED), ..ItemFilter::unsettled() })?;
                let others = others.into_iter().filter(|other| other.key != key);
                related = others.map(|other| agent::Related { id: other.id(), title: other.item.spec.title }).collect();
            }
            prerequisites = Prerequisites::read(map, &work_item)?;
        }
        let (title, description, files) = (spec.title.clone(), spec.description.clone(), spec.files.clone());
        let item = agent::Item { id: work_item.entry.id(), title, description, files };
        let (plan, branch) = (spec.plan.map(|plan| plan_id(map, plan)).transpose()?, work_item.branch());
        let (change, budget, now) = (work_item.change, start.budget, map.now());
        Ok(Self { key, item, plan, change, branch, messages, related, prerequisites, budget, now })
    }
}
