//! Changes that are built on prerequisites which have yet to land.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Change, Commit, StartAfter};
use crate::model::Key;

/// A change with more unlanded prerequisites than this waits for some of them to land.
pub const MAX_LAYERS: usize = 64;

/// What a change's base is made of, where that is more than the target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub target: Commit,
    /// Each comes after its own prerequisites.
    pub layers: Vec<Layer>,
}

/// A prerequisite's change, as it was when it was built on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    pub item: Key,
    pub commit: Commit,
}

/// Two changes that are each right alone, and not together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash {
    /// The one that is to give way.
    pub later: Layer,
    /// What it is to be built on. None if it only has to catch up with the target.
    pub earlier: Vec<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Landed,
    /// Runners are free to carry it on.
    InFlight,
    /// It has ended without landing, or something other than its prerequisites keeps runners from it.
    Other,
}

/// Some items, and how each is built on the others. What is not listed counts as not begun.
#[derive(Clone, Debug, Default)]
pub struct Stacks(BTreeMap<Key, Member>);

#[derive(Clone, Debug)]
struct Member {
    blockers: Vec<Key>,
    reached: Option<StartAfter>,
    /// The commits that hold its present difference.
    commits: Vec<Commit>,
    layers: Vec<Layer>,
}

impl Stacks {
    /// `blockers` are those that are unmet.
    pub fn insert(&mut self, key: Key, change: &Change, blockers: &[Key], standing: Standing) {
        let is_settling = change.halt.is_some() || change.stage.is_makers();
        let reached = match standing {
            Standing::Landed => Some(StartAfter::Landed),
            Standing::InFlight if is_settling => None,
            Standing::InFlight if change.stage.has_passed() => Some(StartAfter::Ready),
            Standing::InFlight => Some(StartAfter::Made),
            Standing::Other => None,
        };
        let commits = change.head().into_iter().chain(&change.replayed_from).cloned().collect();
        self.0.insert(key, Member { blockers: blockers.to_vec(), reached, commits, layers: change.layers().to_vec() });
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.contains_key(&key)
    }

    pub fn has_landed(&self, key: Key) -> bool {
        self.reached(key) == Some(StartAfter::Landed)
    }

    pub fn has_commit(&self, key: Key) -> bool {
        self.0.get(&key).is_some_and(|member| !member.commits.is_empty())
    }

    fn reached(&self, key: Key) -> Option<StartAfter> {
        self.0.get(&key)?.reached
    }

    fn blockers(&self, key: Key) -> &[Key] {
        self.0.get(&key).map_or(&[], |member| &member.blockers)
    }

    /// These and all their prerequisites, each after its own, without what has landed. `None` on a loop.
    pub fn in_order(&self, keys: &[Key]) -> Option<Vec<Key>> {
        let (mut ordered, mut path) = (Vec::new(), Vec::new());
        keys.iter().try_for_each(|key| self.visit(*key, &mut path, &mut ordered)).map(|()| ordered)
    }

    fn visit(&self, key: Key, path: &mut Vec<Key>, ordered: &mut Vec<Key>) -> Option<()> {
        if self.has_landed(key) || ordered.contains(&key) {
            return Some(());
        }
        if path.contains(&key) || path.len() > MAX_LAYERS {
            return None;
        }
        path.push(key);
        self.blockers(key).iter().try_for_each(|blocker| self.visit(*blocker, path, ordered))?;
        ordered.extend(path.pop());
        Some(())
    }

    /// The unlanded prerequisites of `key`, direct or not. `None` on a loop, or if they are too many.
    pub fn beneath(&self, key: Key) -> Option<Vec<Key>> {
        self.in_order(self.blockers(key)).filter(|keys| keys.len() <= MAX_LAYERS)
    }

    /// Whether its commit was made on other prerequisites than it has now, or on other versions of them.
    pub fn is_outdated(&self, key: Key) -> bool {
        let Some(member) = self.0.get(&key).filter(|member| !member.commits.is_empty()) else { return false };
        let Some(beneath) = self.beneath(key) else { return true };
        let holds = |layer: &Layer| {
            let is_same = self.0.get(&layer.item).is_some_and(|it| it.commits.contains(&layer.commit));
            is_same && (self.has_landed(layer.item) || beneath.contains(&layer.item))
        };
        let is_included = |key: &Key| member.layers.iter().any(|layer| layer.item == *key);
        !(member.layers.iter().all(holds) && beneath.iter().all(is_included))
    }

    /// Whether these, and all that they are built on, have come as far as `point`.
    pub fn have_reached(&self, keys: &[Key], point: StartAfter) -> bool {
        let is_there = |key: &Key| self.reached(*key) >= Some(point) && !self.is_outdated(*key);
        self.in_order(keys).is_some_and(|all| all.len() <= MAX_LAYERS && all.iter().all(is_there))
    }

    pub fn may_start(&self, key: Key, start_after: StartAfter) -> bool {
        self.have_reached(self.blockers(key), start_after)
    }

    /// Whether it has passed its checks and review on prerequisites that have too, or has landed.
    pub fn is_ready(&self, key: Key) -> bool {
        let has_passed = self.reached(key) >= Some(StartAfter::Ready);
        self.has_landed(key) || has_passed && !self.is_outdated(key) && self.may_start(key, StartAfter::Ready)
    }

    /// Whether it may land right after those that are `ahead` of it.
    pub fn may_follow(&self, key: Key, ahead: &[Key]) -> bool {
        let goes_first = |blocker: &Key| self.has_landed(*blocker) || ahead.contains(blocker);
        self.blockers(key).iter().all(goes_first) && !self.is_outdated(key)
    }

    /// Those of `keys` that can land together, in that order except that prerequisites come first.
    pub fn landing_order(&self, keys: &[Key]) -> Vec<Key> {
        let mut ordered = Vec::new();
        for key in keys.iter().filter_map(|key| self.in_order(&[*key])).flatten() {
            if keys.contains(&key) && !ordered.contains(&key) && self.may_follow(key, &ordered) {
                ordered.push(key);
            }
        }
        ordered
    }
}
