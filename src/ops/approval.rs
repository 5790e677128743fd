//! Approvals: a person's decision that holds an item's close.

use super::input::{self, Page, Paging};
use super::outcome::WorkItem;
use super::prelude::*;
use super::rules;
use super::seen::Seen;
use super::verdict::Verdict;
use super::view::{ApprovalView, ItemView};
use super::work::Work;
use crate::model::record::{Approval, Decision, RecordId};

#[derive(Debug, Serialize, JsonSchema)]
pub struct ApprovalReply {
    pub item: ItemView,
    pub approval: ApprovalView,
    /// The commit that was approved. Null for an approval that was given ahead of any work.
    pub commit: Option<String>,
}

impl ApprovalReply {
    pub fn of(map: &Map, entry: &MapItem) -> Result<Self> {
        let (approval, work_item) = (current(map, entry)?, WorkItem::of(map, entry.clone())?);
        let last = Verdict::approvals(&work_item, &Work::of(map, &work_item)?).pop();
        let commit = last.and_then(|verdict| verdict.commit).filter(|_| !approval.is_open());
        Ok(Self { item: ItemView::of(map, entry)?, approval, commit })
    }
}

/// An item's approval. One whose work has moved on shows as requested again.
pub fn current(map: &Map, entry: &MapItem) -> Result<ApprovalView> {
    let approval = ApprovalView::of(entry);
    Ok(match why_lapsed(map, entry)? {
        Some(why) => ApprovalView { status: Some(Decision::Requested), by: None, comment: Some(why), ..approval },
        None => approval,
    })
}

impl WorkItem {
    /// Whether a person has yet to approve the change as it is now.
    pub fn awaits_approval(&self) -> bool {
        let has_moved_on = || self.outdated_approval(&Work::of_change(self)).is_some();
        self.entry.awaits_approval() || (self.is_runners_work() && has_moved_on())
    }

    /// The commit that was approved last, if the item is open and none of its approvals holds for `work`.
    fn outdated_approval(&self, work: &Work) -> Option<String> {
        let mut approvals = Verdict::approvals(self, work);
        let holds = self.entry.status.is_settled() || approvals.iter().any(|verdict| verdict.is_current);
        approvals.pop()?.commit.filter(|_| !holds)
    }
}

/// Why an approval that was given no longer counts.
fn why_lapsed(map: &Map, entry: &MapItem) -> Result<Option<String>> {
    if entry.approval.is_none() || entry.status.is_settled() {
        return Ok(None);
    }
    let work_item = WorkItem::of(map, entry.clone())?;
    let work = Work::of(map, &work_item)?;
    let approved = work_item.outdated_approval(&work);
    Ok(approved.map(|seen| format!("it was approved at {seen:.8}, and has moved on to {:.8}", work.name())))
}

/// Refuses to close an item with other work than was approved. `new_commit` is work that is yet to be logged.
pub fn ensure_covers(map: &Map, entry: &MapItem, new_commit: Option<&str>) -> Result<()> {
    if entry.approval.is_none() {
        return Ok(());
    }
    let (id, work_item) = (entry.id(), WorkItem::of(map, entry.clone())?);
    if let Some(why) = why_lapsed(map, entry)? {
        return Err(Error::invalid(format!("{id} waits for a person's approval: {why}")).hint("approval list --open"));
    }
    let work = Work::of(map, &work_item)?.after_logging(new_commit);
    let Some(seen) = work_item.outdated_approval(&work) else { return Ok(()) };
    let cause = format!("{id} was approved at {seen:.8}; log the later work, for a person to approve that");
    Err(Error::invalid(cause).hint(format!("log add --item {id} --summary 'What changed'")))
}

/// The open items that an approval holds: those with one of `statuses`, and those whose work has moved on.
pub fn held(map: &Map, statuses: &[Decision]) -> Result<Vec<MapItem>> {
    let mut held = Vec::new();
    for entry in
        map.list(&ItemFilter { approvals: [statuses, &[Decision::Approved]].concat(), ..ItemFilter::unsettled() })?
    {
        if entry.awaits_approval() || why_lapsed(map, &entry)?.is_some() {
            held.push(entry);
        }
    }
    Ok(held)
}

/// Keep an item from closing until a person approves
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestApproval {
    /// The item
    pub item: String,
    /// What the person is to decide
    #[arg(long)]
    pub reason: Option<String>,
}

#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct Answer {
    /// The item
    pub item: String,
    /// Who decides [default: you]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why
    #[arg(long)]
    pub comment: Option<String>,
}

/// Let an item close
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    #[command(flatten)]
    #[serde(flatten)]
    pub answer: Answer,
    /// Refuse unless the work is still at this commit, or has `none` [default: the one in this clone]
    #[arg(long)]
    pub commit: Option<String>,
}

/// Refuse to let an item close
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Deny {
    #[command(flatten)]
    #[serde(flatten)]
    pub answer: Answer,
}

impl Operation for RequestApproval {
    type Reply = ApprovalReply;

    fn run(self, session: &Session) -> Result<ApprovalReply> {
        let comment = input::optional(self.reason.as_deref());
        write_and_push(session, &self.item, &Approval { status: Decision::Requested, comment, ..Approval::default() })
    }
}

impl Operation for Approve {
    type Reply = ApprovalReply;

    fn run(self, session: &Session) -> Result<ApprovalReply> {
        let approval = self.answer.as_record(session, Decision::Approved)?;
        // A request or a denial that only the remote has was not seen either, so it stays.
        let (answered, seen) = session.read(|map| {
            let entry = session.find(map, &self.answer.item)?;
            let answered = map.history(entry.key)?.live_ids::<Approval>();
            Ok((answered, Seen::new(map, entry, self.commit.as_deref(), Work::of)?))
        })?;
        seen.decide(session, |tx, work_item, work| {
            let approval = Approval { commit: work.commit().map(str::to_owned), ..approval.clone() };
            record(tx, &work_item.entry, approval, answered.clone())
        })
    }
}

impl Operation for Deny {
    type Reply = ApprovalReply;

    fn run(self, session: &Session) -> Result<ApprovalReply> {
        write_and_push(session, &self.answer.item, &self.answer.as_record(session, Decision::Denied)?)
    }
}

impl Answer {
    fn as_record(&self, session: &Session, status: Decision) -> Result<Approval> {
        session.require_person("an approval")?;
        let person = Some(input::line("name", self.by.as_deref().unwrap_or(session.store.name_of(session.worker())))?);
        Ok(Approval { status, person, comment: input::optional(self.comment.as_deref()), commit: None })
    }
}

fn write_and_push(session: &Session, item: &str, approval: &Approval) -> Result<ApprovalReply> {
    session.write_and_push(|tx| {
        let entry = session.find(tx, item)?;
        record(tx, &entry, approval.clone(), tx.history(entry.key)?.live_ids::<Approval>())
    })
}

fn record(tx: &mut Tx, entry: &MapItem, approval: Approval, replaces: Vec<RecordId>) -> Result<ApprovalReply> {
    let (id, is_request) = (entry.id(), approval.status == Decision::Requested);
    // A request that came too late for a landing can still be answered.
    if is_request || !entry.awaits_approval() {
        rules::ensure_open(entry)?;
    }
    if !is_request && entry.approval.is_none() {
        return Err(Error::invalid(format!("nobody asked for approval of {id}")).hint("approval list --open"));
    }
    tx.put_replacing(entry.key, approval, replaces)?;
    ApprovalReply::of(tx, &tx.get(entry.key)?)
}

/// List approvals
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListApprovals {
    /// Only those that hold an item: requested, denied, or given for an earlier commit
    #[arg(long)]
    pub open: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ApprovalList {
    pub approvals: Vec<ApprovalReply>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListApprovals {
    type Reply = ApprovalList;

    fn run(self, session: &Session) -> Result<ApprovalList> {
        session.read(|map| {
            let (entries, paging) = match self.open {
                true => self.page.of_list(held(map, &[Decision::Requested, Decision::Denied])?),
                false => {
                    self.page.of_items(map, ItemFilter { approvals: Decision::ALL.to_vec(), ..Default::default() })?
                }
            };
            let approvals = entries.iter().map(|entry| ApprovalReply::of(map, entry)).collect::<Result<_>>()?;
            Ok(ApprovalList { approvals, paging })
        })
    }
}
