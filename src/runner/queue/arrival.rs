//! Telling the merge queue's own landings from code that reached the target some other way.

use crate::git::{Oid, Repo};
use crate::model::outcome::{Arrival, Change};
use crate::workspace::{Origin, Target, oid};

/// For a commit that the queue has built, tested and landed.
pub fn by_queue(repo: &Repo, target: &Target) -> Arrival {
    let unpushed = target.origin.is_none() && Origin::of(repo).is_some();
    Arrival { by_queue: true, tested: !target.rules.checks.is_empty(), unpushed }
}

/// For a commit that was found on the target. A runner may have died between landing it and recording that.
pub fn found(repo: &Repo, target: &Target, change: &Change, landed: Option<Oid>) -> Arrival {
    compare(repo, target, change.landing.as_ref().map(|(tree, _)| oid(tree)), landed)
}

/// It is the queue's landing only if it has the very tree that the queue announced.
pub fn compare(repo: &Repo, target: &Target, announced: Option<Oid>, landed: Option<Oid>) -> Arrival {
    let (ours, tree) = (by_queue(repo, target), landed.and_then(|landed| repo.tree_of(landed).ok()));
    if tree.is_some() && tree == announced { ours } else { Arrival { by_queue: false, tested: false, ..ours } }
}
