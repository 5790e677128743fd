//! Telling the merge queue's own landings from code that reached the target some other way.

use crate::git::{Oid, Repo};
use crate::model::outcome::{Arrival, Change, Stage};
use crate::runner::checks::have_passed;
use crate::workspace::{Origin, StateDirs, Target, oid};

/// For a commit that the queue has built, tested and landed.
pub fn by_queue(repo: &Repo, target: &Target) -> Arrival {
    let unpushed = target.origin.is_none() && Origin::of(repo).is_some();
    Arrival { by_queue: true, tested: !target.rules.checks.is_empty(), unpushed }
}

/// For a commit that was found on the target, or that a forge has made.
pub fn found(repo: &Repo, state_dirs: &StateDirs, target: &Target, change: &Change, landed: Option<Oid>) -> Arrival {
    let tree = landed.and_then(|landed| repo.tree_of(landed).ok());
    let is_ours = match &change.landing {
        Some((meant, _)) => tree == Some(oid(meant)),
        // A local landing needs no announcement, and a runner can die between it and its record.
        None => {
            let is_tested = tree.is_some_and(|tree| have_passed(&target.rules, state_dirs, tree));
            target.origin.is_none() && change.stage == Stage::Queued && is_tested && landed != change.head().map(oid)
        }
    };
    let ours = by_queue(repo, target);
    if is_ours { ours } else { Arrival { by_queue: false, tested: false, ..ours } }
}
