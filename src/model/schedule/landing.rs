//! The fence before a landing: the queue is still this runner's, and each change is still wanted as it was tested.

use super::safeguard::Safeguard;
use super::{Decision, Identity, Snapshot};
use crate::model::outcome::{Arrival, Commit, Stage, Step};
use crate::model::{Key, Timestamp};

/// A change that has passed on top of the target and of those ahead of it.
#[derive(Clone, Debug)]
pub struct Tested {
    pub key: Key,
    /// The change's own commit.
    pub head: Commit,
    /// The commit that would land, and its tree.
    pub commit: Commit,
    pub tree: Commit,
}

fn may_land(snapshot: &Snapshot, runner: &Identity, tested: &[Tested]) -> bool {
    let is_wanted = |tested: &Tested| {
        let mut items = snapshot.items.iter().filter(|item| item.key == tested.key);
        items.any(|item| {
            item.change.stage == Stage::Queued && item.change.head() == Some(&tested.head) && item.may_land()
        })
    };
    let keys = Vec::from_iter(tested.iter().map(|tested| tested.key));
    let is_in_order = keys.iter().enumerate().all(|(at, key)| snapshot.stacks.may_follow(*key, &keys[..at]));
    Safeguard::QueueIsOurs.holds(snapshot.queue.is_held_by(&runner.token))
        && Safeguard::PrerequisitesGoFirst.holds(is_in_order)
        && Safeguard::ChangeIsStillWanted.holds(tested.iter().all(is_wanted))
}

/// The records that go out in one atomic push with the target. `None` if the changes may no longer land.
pub fn record_landing(
    mut snapshot: Snapshot,
    runner: &Identity,
    tested: &[Tested],
    (branch, arrival): (&str, Arrival),
    now: Timestamp,
) -> Option<Decision> {
    let mut decision = may_land(&snapshot, runner, tested).then(Decision::default)?;
    for tested in tested {
        let item = snapshot.items.iter_mut().find(|item| item.key == tested.key)?;
        decision.put_landing(item, &tested.commit, branch, arrival, now);
    }
    Some(decision)
}

/// The records that come right before a landing which is a step of its own. After them nobody can hold it back.
pub fn announce_landing(snapshot: &Snapshot, runner: &Identity, tested: &[Tested], seconds: u64) -> Option<Decision> {
    let mut decision = may_land(snapshot, runner, tested).then(Decision::default)?;
    tested.iter().for_each(|tested| decision.put(tested.key, Step::Landing { tree: tested.tree.clone(), seconds }));
    decision.claim_queue(snapshot.queue.key, runner, seconds);
    Some(decision)
}
