//! Asking the scheduler for a decision, and storing it.

use super::locks::Locks;
use super::write_confirmed;
use crate::error::Result;
use crate::git::Oid;
use crate::model::Key;
use crate::model::schedule::{Decision, RunnerState, Start, Stored, TargetState, schedule};
use crate::ops::outcome::{Scope, snapshot, store_decision};
use crate::runner::job::JobInput;
use crate::runner::queue::QueueEntry;
use crate::store::{Store, Tx, now};

/// A decision with all that its transaction read for carrying it out.
#[derive(Default)]
pub struct Decided {
    pub decision: Decision,
    pub stored: Stored,
    pub jobs: Vec<(Start, JobInput)>,
    pub round: Vec<QueueEntry>,
    /// The entries of each of the decision's tests ahead.
    pub lines: Vec<Vec<QueueEntry>>,
    /// The commit of the map that it was made on.
    pub basis: Option<Oid>,
}

/// Decides once to learn which locks it needs, and then again in the transaction that stores the decision.
pub fn decide(
    store: &Store,
    worker: &str,
    scope: &Scope,
    target: &TargetState,
    state: &mut RunnerState,
    locks: &mut Locks,
) -> Result<Decided> {
    let (first, basis) = store.read(|map| Ok((snapshot(map, scope, target, state)?, map.tip()?)))?;
    state.locks = locks.look(&first);
    let decision = schedule(first, target, state, now());
    let may_write = decision.has_writes() || !decision.wants_locks.is_empty();
    if !may_write && decision.starts.is_empty() && decision.round.is_empty() && decision.tests_ahead.is_empty() {
        return Ok(Decided { decision, basis, ..Decided::default() });
    }
    for key in decision.wants_locks {
        state.locks.insert(key, locks.try_take(key)?);
    }
    let decide = |tx: &mut Tx| {
        let mut decision = schedule(snapshot(tx, scope, target, state)?, target, state, tx.now());
        let (basis, stored) = (tx.tip()?, store_decision(tx, &mut decision)?);
        let jobs = decision
            .starts
            .iter()
            .map(|start| Ok((start.clone(), JobInput::read(tx, start)?)))
            .collect::<Result<_>>()?;
        let entries = |keys: &[Key]| keys.iter().map(|key| QueueEntry::read(tx, *key)).collect::<Result<Vec<_>>>();
        let lines = decision.tests_ahead.iter().map(|test| entries(&test.line)).collect::<Result<_>>()?;
        Ok(Decided { round: entries(&decision.round)?, decision, stored, jobs, lines, basis })
    };
    // A confirmed write of nothing would cost a call to the remote.
    if !may_write || state.reported().is_empty() && store.is_shared() {
        let tried = store.preview(worker, decide)?;
        if !tried.decision.has_writes() {
            return Ok(tried);
        }
    }
    write_confirmed(store, worker, &[], decide)
}
