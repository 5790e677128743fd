//! GitHub's own merge queue.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Node, Nodes, runs};
use crate::runner::forge::host::Rules;
use crate::runner::forge::http::Api;
use crate::runner::forge::{Checks, Place, Removal, Result, checks, wire};

const PLACE: &str = "query Place($id: ID!) {
  node(id: $id) { ... on PullRequest {
    merged
    isInMergeQueue
    mergeQueue { entries(first: 1) { nodes { id } } }
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes { ... on RemovedFromMergeQueueEvent { reason beforeCommit { oid } } }
    }
  } }
}";
const ENQUEUE: &str = "mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}";
const DEQUEUE: &str = "mutation Dequeue($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

pub fn place(api: &Api, pull: &wire::Pull, rules: &Rules) -> Result<Place> {
    let Node { node } = api.query::<Node<Queued>>(PLACE, json!({ "id": pull.node_id }))?;
    let removal = node.timeline_items.nodes.into_iter().flatten().next();
    // A merge also takes it out of the queue, a moment before the pull request says that it is merged.
    let is_merging = node.merged || removal.as_ref().is_some_and(|removal| removal.reason() == "merged");
    if node.is_in_merge_queue || is_merging {
        return Ok(Place::Inside);
    }
    let Some(removal) = removal else { return Ok(Place::Outside) };
    // The queue's checks ran on a commit of its own, with the pull requests that were ahead.
    let reports = removal.before_commit.as_ref().filter(|_| !rules.checks.is_empty());
    let reports = reports.map(|commit| runs::reports(api, &commit.oid)).transpose()?.unwrap_or_default();
    Ok(Place::Removed(Removal {
        reason: removal.reason(),
        failed: if let Checks::Failed(failed) = checks::judge(&rules.checks, &reports) { failed } else { Vec::new() },
        is_queue_empty: node.merge_queue.and_then(|queue| queue.entries).is_none_or(|it| it.nodes.is_empty()),
    }))
}

/// GitHub refuses if the pull request is not at `head`.
pub fn enter(api: &Api, pull: &wire::Pull, head: &str) -> Result<()> {
    api.query::<IgnoredAny>(ENQUEUE, json!({ "id": pull.node_id, "head": head })).map(drop)
}

pub fn leave(api: &Api, pull: &wire::Pull) -> Result<()> {
    api.query::<IgnoredAny>(DEQUEUE, json!({ "id": pull.node_id })).map(drop)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Queued {
    merged: bool,
    is_in_merge_queue: bool,
    merge_queue: Option<Queue>,
    timeline_items: Nodes<Removed>,
}

#[derive(Deserialize)]
struct Queue {
    entries: Option<Nodes<IgnoredAny>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Removed {
    reason: Option<String>,
    before_commit: Option<Commit>,
}

impl Removed {
    /// Such as `failed checks`. The schema lists no values.
    fn reason(&self) -> String {
        self.reason.as_deref().unwrap_or("no reason given").to_lowercase().replace('_', " ")
    }
}

#[derive(Deserialize)]
struct Commit {
    oid: String,
}
