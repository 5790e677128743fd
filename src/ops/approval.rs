//! Approvals: a person's decision that holds an item's close.

use super::input::{self, Page, Paging};
use super::outcome::Dossier;
use super::prelude::*;
use super::rules;
use super::view::{ApprovalView, ItemView};
use crate::model::record::{Approval, Decision};

#[derive(Debug, Serialize, JsonSchema)]
pub struct ApprovalReply {
    pub item: ItemView,
    pub approval: ApprovalView,
}

impl ApprovalReply {
    fn of(map: &Map, entry: &Entry) -> Result<Self> {
        Ok(Self { item: ItemView::of(map, entry)?, approval: ApprovalView::of(entry) })
    }
}

impl Dossier {
    /// Whether a person has yet to approve the change as it is now.
    pub fn awaits_approval(&self) -> bool {
        self.entry.awaits_approval()
    }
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
        record(session, &self.item, &Approval { status: Decision::Requested, person: None, comment })
    }
}

impl Operation for Approve {
    type Reply = ApprovalReply;

    fn run(self, session: &Session) -> Result<ApprovalReply> {
        self.answer.give(session, Decision::Approved)
    }
}

impl Operation for Deny {
    type Reply = ApprovalReply;

    fn run(self, session: &Session) -> Result<ApprovalReply> {
        self.answer.give(session, Decision::Denied)
    }
}

impl Answer {
    fn give(&self, session: &Session, status: Decision) -> Result<ApprovalReply> {
        session.require_person("an approval")?;
        let person = Some(input::line("name", self.by.as_deref().unwrap_or(session.worker()))?);
        record(session, &self.item, &Approval { status, person, comment: input::optional(self.comment.as_deref()) })
    }
}

fn record(session: &Session, item: &str, approval: &Approval) -> Result<ApprovalReply> {
    session.announce(|tx| {
        let entry = session.find(tx, item)?;
        let (id, is_request) = (entry.id(), approval.status == Decision::Requested);
        // A request that came too late for a landing can still be answered.
        if is_request || !entry.awaits_approval() {
            rules::ensure_open(&entry)?;
        }
        if !is_request && entry.approval.is_none() {
            return Err(Error::invalid(format!("nobody asked for approval of {id}")).hint("approval list --open"));
        }
        tx.put_replacing(entry.key, approval.clone(), tx.history(entry.key)?.live_ids::<Approval>())?;
        ApprovalReply::of(tx, &tx.get(entry.key)?)
    })
}

/// List approvals
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListApprovals {
    /// Only those that hold an item: requested or denied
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
        let filter = match self.open {
            true => ItemFilter { approvals: vec![Decision::Requested, Decision::Denied], ..ItemFilter::unsettled() },
            false => ItemFilter { approvals: Decision::ALL.to_vec(), ..ItemFilter::default() },
        };
        session.read(|map| {
            let (entries, paging) = self.page.of_items(map, filter.clone())?;
            let approvals = entries.iter().map(|entry| ApprovalReply::of(map, entry)).collect::<Result<_>>()?;
            Ok(ApprovalList { approvals, paging })
        })
    }
}
