//! The details of an item: its pick, retries, conditions and approval.

use super::{clip, clip_name};
use crate::error::Result;
use crate::model::record::{Activity, Decision, RecordId};
use crate::model::{Ending, Item};
use crate::ops::approval;
use crate::ops::outcome::WRITTEN_BY_NEWER;
use crate::ops::prelude::*;
use crate::store::{Map, MapItem};

const NOTE_BYTES: usize = 600;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ItemDetails {
    pub runtime: Runtime,
    pub recovery: Recovery,
    pub conditions: Conditions,
    pub approval: ApprovalView,
}

impl ItemDetails {
    pub fn of(map: &Map, item: &MapItem) -> Result<Self> {
        let (runtime, mut recovery) = (Runtime::of(item), Recovery::of(item));
        if !item.status.is_settled() && map.has_newer_records(item.key.into())? {
            recovery.reason = Some(WRITTEN_BY_NEWER.to_owned());
        }
        Ok(Self { runtime, recovery, conditions: Conditions::of(item), approval: approval::current(map, item)? })
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Runtime {
    pub worker_id: Option<String>,
    pub pick_token: Option<RecordId>,
    pub picked_at: Option<Timestamp>,
    pub last_heartbeat_at: Option<Timestamp>,
    pub lease_seconds: Option<u32>,
    pub paused_at: Option<Timestamp>,
    pub progress_percent: Option<u8>,
    pub progress_note: Option<String>,
}

impl Runtime {
    pub fn of(item: &Item) -> Self {
        let hold = item.hold.as_ref();
        Self {
            worker_id: hold.map(|hold| clip_name(&hold.worker)),
            pick_token: hold.map(|hold| hold.pick),
            picked_at: hold.map(|hold| hold.picked_at),
            last_heartbeat_at: hold.map(|hold| hold.beat_at),
            lease_seconds: hold.map(|hold| hold.lease_seconds),
            paused_at: hold.filter(|hold| hold.activity == Activity::Paused).map(|hold| hold.beat_at),
            progress_percent: item.percent,
            progress_note: item.progress_note.as_deref().map(|note| clip(note, NOTE_BYTES)),
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Recovery {
    pub timeout_seconds: Option<u32>,
    pub max_retries: u32,
    pub retry_count: u32,
    pub retry_delay_ms: u32,
    pub retry_backoff: &'static str,
    pub retry_at: Option<Timestamp>,
    /// Why it failed or was cancelled, or why this version cannot work on it.
    pub reason: Option<String>,
}

impl Recovery {
    pub fn of(item: &Item) -> Self {
        let reason = match &item.ending {
            Some(Ending::Failed { reason, .. } | Ending::Cancelled { reason }) => Some(clip(reason, NOTE_BYTES)),
            _ => None,
        };
        Self {
            timeout_seconds: item.spec.timeout_seconds,
            max_retries: item.spec.max_retries,
            retry_count: item.retries,
            retry_delay_ms: item.spec.retry_delay_ms,
            retry_backoff: "exponential",
            retry_at: item.retry_at(),
            reason: reason.filter(|reason| !reason.is_empty()),
        }
    }
}

/// Conditions are for the worker to check. Nothing in the map is ever run.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Conditions {
    pub pre_condition: Option<String>,
    pub post_condition: Option<String>,
    pub pre_condition_requires_attention: bool,
    pub post_condition_requires_manual_verification: bool,
}

impl Conditions {
    pub fn of(item: &Item) -> Self {
        Self {
            pre_condition: item.spec.pre.clone(),
            post_condition: item.spec.post.clone(),
            pre_condition_requires_attention: item.spec.pre.is_some(),
            post_condition_requires_manual_verification: item.spec.post.is_some(),
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ApprovalView {
    pub status: Option<Decision>,
    pub requested_at: Option<Timestamp>,
    pub by: Option<String>,
    pub comment: Option<String>,
}

impl ApprovalView {
    /// Whether it holds its item.
    pub fn is_open(&self) -> bool {
        self.status.is_some_and(|status| status != Decision::Approved)
    }

    pub fn of(item: &Item) -> Self {
        let approval = item.approval.as_ref();
        Self {
            status: approval.map(|it| it.status),
            requested_at: approval.map(|it| it.requested_at),
            by: approval.and_then(|it| Some(clip_name(it.person.as_deref()?))),
            comment: approval.and_then(|it| Some(clip(it.comment.as_deref()?, NOTE_BYTES))),
        }
    }
}
