//! Events, which are the records themselves told in a line each.

use super::input::{Page, Paging};
use super::prelude::*;
use super::view::{clip, item_id};
use crate::model::outcome::Talk;
use crate::model::record::{Area, Body, Record, RecordId};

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
    /// Null on a record that was derived from a plan or a list.
    pub at: Option<Timestamp>,
    pub summary: String,
}

impl Event {
    pub fn of(map: &Map, record: &Record) -> Result<Self> {
        Ok(Self {
            id: record.id,
            kind: record.body.kind(),
            area: record.subject.area,
            subject: record.subject.key,
            item_id: item_id(map, record.subject)?,
            worker_id: record.by().to_owned(),
            at: record.header.at,
            summary: clip(&tell(map, record)?, 300),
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
    /// Only those from this time on, such as 2030-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    pub since: Option<Timestamp>,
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
        session.read(|map| {
            let subject = self.item.as_deref().map(|name| map.find(name)).transpose()?.map(|entry| entry.key.into());
            let filter = RecordFilter { subject, since: self.since, ..Default::default() };
            let (records, paging) = self.page.of_records(map, filter)?;
            Ok(EventList { events: records.iter().map(|it| Event::of(map, it)).collect::<Result<_>>()?, paging })
        })
    }
}
