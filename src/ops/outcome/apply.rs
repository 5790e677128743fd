//! Opening a plan's issues, and giving an outcome up.

use super::lookup::find_with_status;
use super::{OutcomeReply, outcome_subject, planning};
use crate::model::outcome::proposal::SharedFile;
use crate::model::outcome::{Assign, Issue, Opened, Planning, PlanningState, Status, proposal};
use crate::model::record::{Header, RecordFile, Spec};
use crate::ops::item::cancel;
use crate::ops::prelude::*;
use crate::ops::{input, seen};

/// Open the issues of a plan. A plan is applied once
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyOutcome {
    /// The outcome
    pub plan: String,
    /// The positions of the issues to open, counting from 1 [default: all]
    #[arg(long, value_delimiter = ',', value_name = "1,3")]
    pub keep: Option<Vec<usize>>,
    /// Also assign them to your agents
    #[arg(long)]
    #[serde(default)]
    pub assign: bool,
    /// Refuse unless the plan is still this `proposal` of `outcome show --json` [default: the one in this clone]
    #[arg(long)]
    pub proposal: Option<String>,
}

impl Operation for ApplyOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        let here = session.read(|map| planning(map, find_with_status(session, map, &self.plan, &[Status::Ready])?))?;
        let seen = input::optional(self.proposal.as_deref()).or(here.proposal()).unwrap_or_default();
        let key = seen::decide(session, |tx| {
            let key = find_with_status(session, tx, &self.plan, &[Status::Ready])?;
            let planning = planning(tx, key)?;
            ensure_still_proposed(key, &planning, &seen)?;
            let ((attempt, began), count) =
                (planning.standing_attempt().cloned().unwrap_or_default(), planning.issues().len());
            let positions = self.keep.clone().unwrap_or_else(|| (1..=count).collect());
            if positions.is_empty() || positions.iter().any(|position| !(1..=count).contains(position)) {
                let cause = format!("keep one or more of the positions 1 to {count}");
                return Err(Error::bad_request(cause).hint(format!("outcome show {}", key.id(&planning.brief))));
            }

            // Two clones that apply at once derive the same items.
            let item = |position: usize| Key::derived(&["outcome", &key.to_string(), &attempt, &position.to_string()]);
            let (mut files, mut opened) = (Vec::new(), Vec::new());
            for (position, spec) in specs(key, planning.issues(), &positions, item) {
                let spec = Spec { created: Some(began), ..spec };
                files.push(RecordFile::new(item(position).into(), &Header::derived(1), &spec.into())?);
                opened.push(Opened { position, item: item(position) });
            }
            tx.put_files(files)?;
            for opened in opened.iter().filter(|_| self.assign) {
                tx.put(opened.item, Assign { user: session.user() })?;
            }
            tx.put(outcome_subject(key), Planning::Applied { attempt, opened }).map(|_| key)
        })?;
        OutcomeReply::read(session, key)
    }
}

/// What the items of the issues at `positions` say. `item` gives the key for a position.
pub(super) fn specs(
    plan: Key,
    issues: &[Issue],
    positions: &[usize],
    item: impl Fn(usize) -> Key,
) -> Vec<(usize, Spec)> {
    let spec = |(position, issue): (usize, Issue)| {
        let reasons = issue.shared_files.iter().map(|SharedFile { with, path }| {
            format!("\n\nIt comes after \"{}\" only because both change `{path}`.", issues[with - 1].title)
        });
        let spec = Spec {
            description: issue.description() + &String::from_iter(reasons),
            title: issue.title,
            labels: issue.labels,
            files: issue.files,
            after: issue.depends_on.into_iter().map(&item).collect(),
            plan: Some(plan),
            position: position as u32,
            ..Spec::default()
        };
        (position, spec)
    };
    proposal::keep(issues, positions).into_iter().map(spec).collect()
}

/// Positions mean something only in the proposal that they were chosen from.
pub(super) fn ensure_still_proposed(key: Key, planning: &PlanningState, seen: &str) -> Result<()> {
    if planning.proposal().as_deref() == Some(seen) {
        return Ok(());
    }
    let id = key.id(&planning.brief);
    let cause = match planning.proposed_as(seen).zip(planning.standing()) {
        Some((old, now)) => format!("{id} has been planned again: {}", now.differences(old).join("; ")),
        None => format!("{id} has another proposal than the one that you name"),
    };
    Err(Error::invalid(cause).hint(format!("outcome show {id}")))
}

/// Give an outcome up, and cancel those of its issues that have not ended
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelOutcome {
    /// The outcome
    pub plan: String,
}

impl Operation for CancelOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        let key = seen::decide(session, |tx| {
            let open = [Status::Planning, Status::Ready, Status::Failed, Status::Applied];
            let key = find_with_status(session, tx, &self.plan, &open)?;
            for row in tx.rows(&ItemFilter { plan: Some(key), ..ItemFilter::unsettled() })? {
                let entry = tx.get(row.key)?;
                if !entry.status.is_settled() {
                    cancel(tx, &entry, "Its outcome was cancelled.")?;
                }
            }
            tx.put(outcome_subject(key), Planning::Cancelled).map(|_| key)
        })?;
        OutcomeReply::read(session, key)
    }
}
