//! The scheduler's rules for changes that are built on unlanded prerequisites.

use super::safeguard::Safeguard;
use super::scheduler::Scheduler;
use super::{AssignedItem, JobKind};
use crate::model::Key;
use crate::model::outcome::{Clash, Halt, Landing, Stage, StartAfter, Step};
use crate::model::record::{Link, Relation};

impl Scheduler<'_> {
    pub(super) fn note_in_stacks(&mut self, item: &AssignedItem) {
        self.stacks.insert(item.key, &item.change, &item.blockers, item.standing());
    }

    /// Whether its prerequisites have come far enough to be built on.
    pub(super) fn has_footing(&self, item: &AssignedItem) -> bool {
        let (change, rule) = (&item.change, self.target.rules.start_after);
        // A check that fails without the change too tells nothing of it until its prerequisites have passed.
        let is_undecided = change.stage == Stage::Check && change.wait.is_some();
        let point = if is_undecided { rule.max(StartAfter::Ready) } else { rule };
        Safeguard::PrerequisitesAreFarEnough.holds(self.stacks.may_start(item.key, point))
    }

    pub(super) fn prerequisites_allow(&self, item: &AssignedItem, kind: JobKind, is_ours: bool) -> bool {
        if kind == JobKind::Publish && self.target.landing == Landing::PullRequest {
            // A pull request would show its prerequisites' code as its own, and merge it too.
            return self.stacks.may_follow(item.key, &[]);
        }
        // A link that is added to a change which is made and in hand does not take it from its runner.
        let is_made_alone = item.change.made.as_ref().is_some_and(|made| made.stack.is_none());
        self.has_footing(item) || is_ours && is_made_alone && item.change.wait.is_none()
    }

    /// The unlanded changes that belong in its base.
    pub(super) fn builds_on(&self, item: &AssignedItem, kind: JobKind) -> Vec<Key> {
        let beneath = self.stacks.beneath(item.key).filter(|_| kind == JobKind::Watch || self.has_footing(item));
        beneath.unwrap_or_default()
    }

    pub(super) fn is_unlanded(&self, item: &AssignedItem, prerequisite: Key) -> bool {
        self.stacks.beneath(item.key).is_some_and(|beneath| beneath.contains(&prerequisite))
    }

    /// Has a change replayed once what it should be built on differs from what it was.
    pub(super) fn restack(&mut self, item: &mut AssignedItem) {
        let is_in_hand = self.runner.jobs.get(&item.key).is_some_and(|job| job.kind != JobKind::Watch);
        if is_in_hand || !self.stacks.is_outdated(item.key) || !self.has_footing(item) {
            return;
        }
        let lifted = matches!(item.change.halt, Some(Halt::Target(..))).then_some(Step::TargetMoved);
        let is_free = lifted.is_some() || item.change.halt.is_none();
        let head = item.change.head().filter(|_| is_free && !item.change.stage.is_makers()).cloned();
        if let Some(commit) = head {
            self.put_steps(item, lifted.into_iter().chain([Step::Restacked { commit }]));
        }
    }

    /// Makes one change depend on those that it clashes with, so that its own maker and reviewer see to the clash.
    pub(super) fn settle(&mut self, items: &mut [AssignedItem], Clash { later, earlier }: &Clash) {
        let Some(item) = items.iter_mut().find(|item| item.key == later.item) else { return };
        if !item.is_workable() || item.change.head() != Some(&later.commit) || item.change.is_landing(self.now) {
            return;
        }
        if earlier.is_empty() {
            return self.put_steps(item, [Step::FellBehind { commit: later.commit.clone() }]);
        }
        for from in earlier.iter().copied() {
            let is_apart = self.stacks.in_order(&[from]).is_some_and(|all| !all.contains(&item.key));
            if is_apart && self.stacks.have_reached(&[from], StartAfter::Made) && !item.blockers.contains(&from) {
                item.blockers.push(from);
                self.decision.put(item.key, Link { from, relation: Relation::Blocks });
                self.put_steps(item, [Step::Clashed { with: from }]);
            }
        }
    }
}
