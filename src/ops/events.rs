//! Events, which are the records themselves told in a line each.

use serde_json::Value;

use super::input::{self, Page, Paging};
use super::prelude::*;
use super::view::{clip, item_id};
use crate::model::outcome::Talk;
use crate::model::record::{Area, Body, Edit, Field, LabelChange, Record, RecordId};
use crate::store::calendar;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Event {
    pub id: RecordId,
    /// The kind of its record.
    pub kind: &'static str,
    pub area: Area,
    /// The key of the item, plan or outcome that it is about.
    pub subject: Key,
    pub item_id: Option<String>,
    pub worker_id: String,
    /// The git name of the person whose worker that is, or else its id.
    pub worker_name: String,
    /// Null on a record that was derived from a plan or a list.
    pub at: Option<Timestamp>,
    pub summary: String,
    /// On an edit: the field, and its values before and after.
    #[serde(flatten)]
    pub change: Option<FieldChange>,
    /// The event that this one takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undoes: Option<RecordId>,
}

/// A value is null where the field held its default. A long text is cut.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FieldChange {
    pub field: Field,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// On an edit of labels: those that it added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
}

impl FieldChange {
    fn of(map: &Map, record: &Record, edit: &Edit) -> Result<Self> {
        let before = map.history(record.subject)?.spec_before(record.header.seq).unwrap_or_default();
        let shown = |value: Option<Value>| match value {
            Some(Value::String(text)) if let (Field::Parent, Ok(key)) = (edit.field, text.parse()) => {
                map.id(key).map(|id| Some(id.into()))
            }
            Some(Value::String(text)) => Ok(Some(clip(&text, 1000).into())),
            value => Ok(value),
        };
        // Another clone may have changed other labels meanwhile, so the list that the writer saw can mislead.
        let new = edit.labels.as_ref().map_or(edit.value.clone(), |change| {
            let mut after = before.clone();
            change.apply(&mut after.labels);
            after.value(Field::Labels)
        });
        let LabelChange { added, removed } = edit.labels.clone().unwrap_or_default();
        Ok(Self { field: edit.field, old: shown(before.value(edit.field))?, new: shown(new)?, added, removed })
    }

    fn tell(&self) -> String {
        let deeds = [("added", &self.added), ("removed", &self.removed)].into_iter().filter(|(_, it)| !it.is_empty());
        let deeds = Vec::from_iter(deeds.map(|(deed, labels)| format!("{deed} {}", clip(&labels.join(", "), 110))));
        if !deeds.is_empty() {
            return format!(": {}", deeds.join("; "));
        }
        let spell = |value: &Option<Value>| match value {
            None if matches!(self.field, Field::Priority | Field::MaxRetries | Field::RetryDelayMs) => "0".to_owned(),
            None => "nothing".to_owned(),
            Some(Value::String(text)) if let (Field::DeferredUntil, Ok(at)) = (self.field, text.parse()) => {
                calendar().spell(at)
            }
            Some(Value::String(text)) => format!("\"{}\"", clip(text, 110)),
            Some(Value::Array(list)) => clip(&Vec::from_iter(list.iter().filter_map(Value::as_str)).join(", "), 110),
            Some(other) => other.to_string(),
        };
        format!(" from {} to {}", spell(&self.old), spell(&self.new))
    }
}

impl Event {
    pub fn of(map: &Map, record: &Record) -> Result<Self> {
        let change = record.get::<Edit>().map(|edit| FieldChange::of(map, record, edit)).transpose()?;
        let summary = tell(map, record)? + &change.as_ref().map(FieldChange::tell).unwrap_or_default();
        Ok(Self {
            id: record.id,
            kind: record.body.kind(),
            area: record.subject.area,
            subject: record.subject.key,
            item_id: item_id(map, record.subject)?,
            worker_id: record.by().to_owned(),
            worker_name: record.writer_name().to_owned(),
            at: record.header.at,
            summary: clip(&summary, 300),
            change,
            undoes: record.header.undoes,
        })
    }
}

fn tell(map: &Map, record: &Record) -> Result<String> {
    let with = |what: &str, detail: &str| if detail.is_empty() { what.to_owned() } else { format!("{what}: {detail}") };
    Ok(match &record.body {
        Body::Project(project) => with("named the project", &project.name),
        Body::Plan(plan) => with(if plan.archived { "archived the plan" } else { "wrote the plan" }, &plan.title),
        Body::PlanFile(file) => with("saved the plan's file", &file.name),
        Body::Redaction(marker) => format!("redacted records: {}", marker.paths.len()),
        Body::Receipt(receipt) => receipt.action.clone(),
        Body::Spec(spec) => with("created", &spec.title),
        Body::Edit(edit) => format!("edited its {}", edit.field),
        Body::Link(link) => format!("linked from {} ({})", map.id(link.from)?, link.relation),
        Body::Unlink(link) => format!("unlinked from {}", map.id(link.from)?),
        Body::Pick(_) => "picked".to_owned(),
        Body::Beat(beat) => {
            let percent = beat.percent.map(|percent| format!(" at {percent}%")).unwrap_or_default();
            with(&format!("{}{percent}", beat.activity), beat.note.as_deref().unwrap_or_default())
        }
        Body::Release(release) => with("released", &release.reason),
        Body::Submit(_) => "handed in for review".to_owned(),
        Body::Verdict(verdict) => with("verdict", verdict.verdict.word()),
        Body::Approval(it) => with(&format!("approval {}", it.status), it.comment.as_deref().unwrap_or_default()),
        Body::Close(close) => if close.partial { "closed in part" } else { "closed" }.to_owned(),
        Body::Land(land) => format!("landed on {}", land.branch),
        Body::Cancel(cancel) => with("cancelled", &cancel.reason),
        Body::Fail(fail) => with("failed", &fail.reason),
        Body::Reopen(reopen) => with("reopened", &reopen.reason),
        Body::Dismiss(_) => "dismissed a conflict".to_owned(),
        Body::Planning(step) => step.event().map_or("wrote a brief".to_owned(), |(_, text)| text),
        Body::Verification(step) => step.event().map_or("the runner took note".to_owned(), |(_, text)| text),
        Body::Assign(assign) => with("assigned", &assign.user),
        Body::Step(step) => step.event().map_or("the runner took note".to_owned(), |(_, text)| text),
        Body::Talk(Talk::Received(letter)) => with(letter.topic.as_str(), &letter.text),
        Body::Talk(Talk::Read { .. }) => "read its messages".to_owned(),
        Body::Talk(Talk::Replied { declined, .. }) => if *declined { "declined" } else { "answered" }.to_owned(),
        Body::Protocol(_) => "marked as needing this version of the runner, or a later one".to_owned(),
        Body::QueueClaim(claim) if record.subject.area == Area::Outcomes => {
            if claim.lease_seconds == 0 { "left the outcome" } else { "holds the outcome" }.to_owned()
        }
        Body::QueueClaim(claim) if claim.lease_seconds == 0 => "left the merge queue".to_owned(),
        Body::QueueClaim(_) => "holds the merge queue".to_owned(),
        Body::Log(log) => with("logged", &log.summary),
        Body::Context(context) => with(&context.tag, &context.content),
        Body::Story(story) => with("story", &story.title),
        Body::Artifact(artifact) => with("artifact", &artifact.name),
    })
}

/// List what has happened, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListEvents {
    /// Only those of this item
    #[arg(long)]
    pub item: Option<String>,
    /// Only those from this time on, such as yesterday, 12h or 2030-01-31T09:00:00Z
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EventList {
    pub events: Vec<Event>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListEvents {
    type Reply = EventList;

    fn run(self, session: &Session) -> Result<EventList> {
        let since = input::optional(self.since.as_deref()).map(|text| calendar().since(&text));
        let since = since.transpose().map_err(Error::bad_request)?;
        session.read(|map| {
            let subject = self.item.as_deref().map(|name| map.find(name)).transpose()?.map(|entry| entry.key.into());
            let filter = RecordFilter { subject, since, ..Default::default() };
            let (records, paging) = self.page.of_records(map, filter)?;
            Ok(EventList { events: records.iter().map(|it| Event::of(map, it)).collect::<Result<_>>()?, paging })
        })
    }
}
