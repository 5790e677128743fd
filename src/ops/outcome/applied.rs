//! An applied outcome together with its items: all that verifying it, or planning it again, depends on.

use std::collections::BTreeSet;

use super::apply::specs;
use super::{Scope, Unlanded, WorkItem, outcome_subject, planning, stacks_of};
use crate::model::outcome::{
    Assign, Issue, IssueWork, OutcomeStanding, PlanningState, Rounds, Verification, WorkState, total,
};
use crate::model::schedule::QueueState;
use crate::ops::prelude::*;

pub struct AppliedOutcome {
    pub key: Key,
    pub planning: PlanningState,
    /// Each has its part at the same place in `standing`.
    pub items: Vec<WorkItem>,
    pub standing: OutcomeStanding,
    pub lease: QueueState,
    /// What a job that is due puts on the target, each after its prerequisites.
    pub unlanded: Vec<Unlanded>,
}

impl AppliedOutcome {
    pub fn read(map: &Map, key: Key) -> Result<Self> {
        let (planning, history) = (planning(map, key)?, map.history(outcome_subject(key))?);
        let mut rows = map.rows(&ItemFilter { plan: Some(key), ..ItemFilter::default() })?;
        rows.retain(|row| !row.is_review);
        // An item that was broken down gives nothing but its children.
        let parents: BTreeSet<_> = rows.iter().filter_map(|row| row.holder).collect();
        let leaves = rows.iter().filter(|row| !parents.contains(&row.key));
        let mut items = leaves.map(|row| WorkItem::load(map, row.key)).collect::<Result<Vec<_>>>()?;
        items.sort_by_key(|item| item.entry.spec.position);
        let open = Vec::from_iter(items.iter().filter(|it| !it.entry.status.is_settled()).map(WorkItem::key));
        let stacks = stacks_of(map, &open)?;

        let rounds = Rounds::fold(&history);
        let assigners = items.iter().filter_map(|item| item.change.users.first());
        let users: BTreeSet<_> = assigners.chain(&rounds.users).cloned().collect();
        let part = |it: &WorkItem| {
            let is_ready = stacks.is_ready(it.key()) && !it.mailbox.calls_for_a_turn();
            IssueWork::new(&it.entry, it.entry.status, &it.change, is_ready)
        };
        let standing = OutcomeStanding {
            acceptance: planning.acceptance().to_vec(),
            parts: items.iter().map(part).collect(),
            users: users.into_iter().collect(),
            has_dropped: planning.opened.len() < planning.issues().len(),
            is_cancelled: planning.is_cancelled(),
            rounds,
        };
        let mut lease = QueueState::new(key, &history, |stated| map.by_own_clock(key, stated));
        lease.is_read_only = map.has_newer_records(outcome_subject(key))?;
        for item in &items {
            lease.is_read_only |= map.has_newer_records(item.key().into())?;
        }
        let ordered = standing.job_due().and_then(|_| stacks.in_order(&open)).unwrap_or_default();
        Ok(Self { key, planning, items, standing, lease, unlanded: Unlanded::read(map, &ordered)? })
    }

    pub fn id(&self) -> String {
        self.key.id(&self.planning.brief)
    }

    pub fn is_in(&self, scope: &Scope) -> bool {
        match scope {
            Scope::User(user) => self.standing.users.contains(user),
            Scope::Plan(plan) => *plan == self.key,
            scope => *scope == Scope::Any,
        }
    }

    /// What its planners, makers, reviewers and verifiers have cost.
    pub fn spent(&self) -> f64 {
        total(self.items.iter().map(|item| item.change.cost_usd).chain([self.planning.cost_usd])).unwrap_or_default()
    }

    pub fn with_state(&self, state: WorkState) -> impl Iterator<Item = &WorkItem> {
        self.items.iter().zip(&self.standing.parts).filter(move |(_, part)| part.state == state).map(|(item, _)| item)
    }

    /// Opens and assigns the issues of a further round. They come after all earlier work, landed or not.
    pub fn extend(&self, tx: &mut Tx, issues: &[Issue], report: &str) -> Result<()> {
        let made: Vec<_> = self.with_state(WorkState::Landed).chain(self.with_state(WorkState::Ready)).collect();
        let is_last = |key: &Key| !made.iter().any(|other| other.entry.spec.after.contains(key));
        let earlier: Vec<_> = made.iter().map(|item| item.key()).filter(is_last).collect();
        let rounds = self.standing.rounds.further.iter();
        let before = self.planning.issues().len() + rounds.map(|round| round.issues.len()).sum::<usize>();

        let item = |position: usize| Key::derived(&["round", &self.key.to_string(), report, &position.to_string()]);
        let positions: Vec<_> = (1..=issues.len()).collect();
        for (position, mut spec) in specs(self.key, issues, &positions, item) {
            spec.position += before as u32;
            if spec.after.is_empty() {
                spec.after.clone_from(&earlier);
            }
            tx.put(item(position), spec)?;
            for user in &self.standing.users {
                tx.put(item(position), Assign { user: user.clone() })?;
            }
        }
        let (issues, items) = (issues.to_vec(), positions.into_iter().map(item).collect());
        tx.put(outcome_subject(self.key), Verification::Extended { issues, items }).map(drop)
    }
}
