//! What the map has to say to a job, read in the transaction that starts it.

use crate::error::Result;
use crate::model::outcome::{Branch, Change, Speech, rewordings, unheard_annotations};
use crate::model::record::RecordId;
use crate::model::schedule::{JobKind, REWORDED, Start};
use crate::model::{Key, Timestamp};
use crate::ops::outcome::{WorkItem, plan_id};
use crate::ops::pick::{Briefing, own_contexts};
use crate::runner::agent::{self, Task};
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
    /// The forge's issues that it closes.
    pub closes: Vec<String>,
    pub messages: Vec<agent::Message>,
    pub related: Vec<agent::Related>,
    pub packet: AgentPacket,
    pub prerequisites: Prerequisites,
    /// What is left of the outcome's budget.
    pub budget: Option<f64>,
    pub now: Timestamp,
}

/// What an agent is told beyond its item.
#[derive(Default)]
pub struct AgentPacket {
    briefing: Briefing,
    /// The annotations and rewordings that no finished turn of the maker has had.
    pub unheard: Vec<RecordId>,
    /// The same, as points of feedback.
    pub points: Vec<String>,
}

impl AgentPacket {
    fn read(map: &Tx, WorkItem { entry, change, history, .. }: &WorkItem) -> Result<Self> {
        let contexts = own_contexts(map, entry.key)?;
        let briefing = Briefing::read(map, entry, &contexts)?;
        let (mut unheard, mut points): (Vec<_>, Vec<_>) = unheard_annotations(change, &contexts).into_iter().unzip();
        let edits = rewordings(history).into_iter().map(|it| it.record);
        let edits = Vec::from_iter(edits.filter(|record| !change.heard_records.contains(&record.id)));
        // An edit from before any work began is no news.
        let is_shown = |at| briefing.conversation.iter().any(|said| said.kind == Speech::Reworded && said.at == at);
        if edits.iter().any(|edit| is_shown(edit.at())) && !change.feedback.iter().any(|point| point == REWORDED) {
            points.push(REWORDED.to_owned());
        }
        unheard.extend(edits.iter().map(|edit| edit.id));
        Ok(Self { briefing, unheard, points })
    }

    pub fn add_to(&self, task: &mut Task) {
        let Briefing { brief, acceptance, conversation, context, omitted } = self.briefing.clone();
        (task.brief, task.acceptance, task.omitted) = (brief, acceptance, omitted);
        (task.conversation, task.context) = (conversation, context);
    }
}

impl JobInput {
    pub fn read(map: &Tx, start: &Start) -> Result<Self> {
        let (key, work_item) = (start.key, WorkItem::load(map, start.key)?);
        let (spec, mut messages, mut related) = (&work_item.entry.spec, Vec::new(), Vec::new());
        let prerequisites = Prerequisites::read(map, &work_item, &start.builds_on)?;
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
        }
        let mut packet = AgentPacket::default();
        if start.kind.may_call_an_agent() {
            packet = AgentPacket::read(map, &work_item)?;
            if spec.plan.is_some() {
                let others =
                    map.list(&ItemFilter { plan: spec.plan, limit: Some(MAX_RELATED), ..ItemFilter::unsettled() })?;
                let others = others.into_iter().filter(|other| other.key != key);
                related = others.map(|other| agent::Related { id: other.id(), title: other.item.spec.title }).collect();
            }
        }
        let (title, description, files) = (spec.title.clone(), spec.description.clone(), spec.files.clone());
        let closes = spec.closes.clone();
        let item = agent::Item { id: work_item.entry.id(), title, description, files };
        let (plan, branch) = (spec.plan.map(|plan| plan_id(map, plan)).transpose()?, work_item.branch());
        let (change, budget, now) = (work_item.change, start.budget, map.now());
        Ok(Self { key, item, plan, change, branch, closes, messages, related, packet, prerequisites, budget, now })
    }
}
