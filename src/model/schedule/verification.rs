//! When an outcome is verified or planned again, which one runner does it, and whether its report still counts.
//!
//! The lease is a claim like the merge queue's, kept on the outcome. Within a clone, the outcome's lock decides.

use super::{Identity, QueueState};
use crate::model::Timestamp;
use crate::model::outcome::{
    Cause, Impasse, OutcomeJob, OutcomeStanding, QueueClaim, Rules, Verification, WorkState, sentence,
};

/// An agent that crashes or breaks the contract is called this many times in all.
const TRIES: usize = 3;
/// How soon to look again at another runner's lease.
const SOON_MILLIS: u64 = 500;

#[derive(Clone, Debug, PartialEq)]
pub enum Due {
    Nothing,
    /// Another runner is at it, or a rate limit lasts.
    Later(Timestamp),
    Halt(Impasse),
    /// With what is left of the outcome's budget.
    Start(OutcomeJob, Option<f64>),
}

/// What a runner that has no job for the outcome should do about it. `spent` is all that the outcome has cost.
pub fn due(
    standing: &OutcomeStanding,
    lease: &QueueState,
    spent: f64,
    rules: &Rules,
    runner: &Identity,
    now: Timestamp,
) -> Due {
    let Some(job) = standing.job_due() else { return Due::Nothing };
    if lease.is_live(now, &runner.clone, || false) {
        return Due::Later(now.plus_millis(SOON_MILLIS));
    }
    if let Some(why) = limit_reached(standing, job, spent, rules) {
        return Due::Halt(Impasse { basis: standing.basis(), cause: Cause::Stuck, why });
    }
    match standing.rounds.deferred_until.filter(|until| *until > now) {
        Some(until) => Due::Later(until),
        None => Due::Start(job, rules.max_cost_usd.map(|limit| limit - spent)),
    }
}

fn limit_reached(standing: &OutcomeStanding, job: OutcomeJob, spent: f64, rules: &Rules) -> Option<String> {
    let (rounds, crashes) = (&standing.rounds, standing.crashes());
    if let Some(last) = crashes.last().filter(|_| crashes.len() >= TRIES) {
        return Some(sentence(&format!("After {} tries: {last}", crashes.len())));
    }
    if job == OutcomeJob::Plan && !rounds.is_granted {
        // A planner would bring back what the person chose to do without.
        if standing.has_dropped || standing.parts.iter().any(|part| part.state == WorkState::Cancelled) {
            return Some("Issues of it were dropped or cancelled, so no further round is planned unasked.".into());
        }
        if rounds.count() >= rules.max_rounds {
            return Some(format!("It has used up its rounds of planning: max_rounds is {}.", rules.max_rounds));
        }
    }
    let limit = rules.max_cost_usd.filter(|limit| spent >= *limit)?;
    Some(format!("Agents have cost ${spent:.2}, and max_cost_usd is {limit}. Raise it, and continue."))
}

/// Whether a job that began on `basis` is still this runner's, and about the work as it is.
pub fn is_wanted(standing: &OutcomeStanding, lease: &QueueState, runner: &Identity, basis: &str) -> bool {
    lease.is_held_by(&runner.token) && !standing.is_given_up() && standing.basis() == basis
}

/// The record of a job's cost, which counts even if its work does not. `None` if the report is stored already.
pub fn receipt(standing: &OutcomeStanding, id: &str, cost_usd: Option<f64>) -> Option<Verification> {
    let is_new = !standing.rounds.reports.iter().any(|stored| stored == id);
    is_new.then(|| Verification::Reported { id: id.to_owned(), cost_usd })
}

impl QueueState {
    pub fn is_live(&self, now: Timestamp, here: &str, is_locked: impl FnOnce() -> bool) -> bool {
        self.lease().is_some_and(|lease| lease.is_live(now, here, is_locked))
    }

    /// The claim that renews the lease, or with no seconds gives it up. `None` unless it is this runner's.
    pub fn renewal(&self, runner: &Identity, seconds: u64) -> Option<QueueClaim> {
        self.is_held_by(&runner.token).then(|| runner.claim(seconds))
    }
}

impl Identity {
    pub fn claim(&self, lease_seconds: u64) -> QueueClaim {
        QueueClaim { token: self.token.clone(), clone: self.clone.clone(), lease_seconds }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::outcome::{Assessment, Commit, Criterion, IssueWork, OutcomeResult, Verified};
    use crate::model::{History, Key};

    fn runner(name: &str) -> Identity {
        let (token, clone, maker, reviewer) = (name.into(), name.into(), String::new(), String::new());
        Identity { token, clone, maker, reviewer, jobs: None, has_agents: true }
    }

    fn commit(digit: char) -> Commit {
        serde_json::from_value(digit.to_string().repeat(40).into()).unwrap()
    }

    fn part(number: usize) -> IssueWork {
        IssueWork {
            key: Key::derived(&[&number.to_string()]),
            state: WorkState::Ready,
            difference: Some(commit('a')),
            head: None,
        }
    }

    fn ready() -> (OutcomeStanding, QueueState) {
        let (acceptance, users) = (vec!["It works.".into()], vec!["ada".into()]);
        let lease = QueueState::new(part(0).key, &History::default(), |at| at);
        (OutcomeStanding { acceptance, users, parts: vec![part(0)], ..OutcomeStanding::default() }, lease)
    }

    fn verified(standing: &OutcomeStanding, met: bool) -> Verification {
        let criteria = vec![Criterion::new(Assessment { met, ..Assessment::default() }, None, None)];
        Verification::Verified(Verified { basis: standing.basis(), tip: commit('b'), criteria })
    }

    #[test]
    fn a_lease_keeps_other_clones_out_until_it_has_run_out() {
        let ((standing, mut lease), at) = (ready(), Timestamp::default());
        let (one, other, rules) = (runner("one"), runner("other"), Rules::default());
        lease.claim = Some((one.claim(60), at));
        assert!(matches!(due(&standing, &lease, 0.0, &rules, &other, at.plus_seconds(59)), Due::Later(_)));
        let start = Due::Start(OutcomeJob::Verify, None);
        assert_eq!(due(&standing, &lease, 0.0, &rules, &other, at.plus_seconds(60)), start);
        assert!(is_wanted(&standing, &lease, &one, &standing.basis()));

        lease.claim = Some((other.claim(60), at.plus_seconds(60)));
        assert!(!is_wanted(&standing, &lease, &one, &standing.basis()));
        assert_eq!(lease.renewal(&one, 60), None);
    }

    #[test]
    fn a_result_outlives_a_replay_and_a_landing_but_no_other_change() {
        let (mut standing, _) = ready();
        standing.parts.push(part(1));
        standing.rounds.apply(verified(&standing, true), Timestamp::default());
        for (state, digit, result) in [
            (WorkState::Underway, 'a', OutcomeResult::Met),
            (WorkState::Landed, 'a', OutcomeResult::Met),
            (WorkState::Open, 'a', OutcomeResult::Working),
            (WorkState::Ready, 'c', OutcomeResult::Verifying),
            (WorkState::Cancelled, 'a', OutcomeResult::Verifying),
            (WorkState::Closed, 'a', OutcomeResult::Verifying),
        ] {
            (standing.parts[0].state, standing.parts[0].difference) = (state, Some(commit(digit)));
            assert_eq!(standing.result(), result, "{state:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whatever_agents_do_an_outcome_comes_to_rest_within_its_limits(
            max_rounds in 1..4usize,
            budget in 1..30u8,
            turns in prop::collection::vec(0..4u8, 32),
        ) {
            let ((mut standing, lease), at) = (ready(), Timestamp::default());
            let rules = Rules { max_rounds, max_cost_usd: Some(budget.into()), ..Rules::default() };
            let mut spent = 0;
            loop {
                let step = match due(&standing, &lease, spent as f64, &rules, &runner("one"), at) {
                    Due::Nothing | Due::Later(_) => break,
                    Due::Halt(impasse) => Verification::Halted(impasse),
                    Due::Start(job, _) => {
                        spent += 1;
                        match (job, turns[spent]) {
                            (_, 0) => Verification::Crashed { basis: standing.basis(), why: "No".into() },
                            (OutcomeJob::Verify, turn) => verified(&standing, turn == 1),
                            (OutcomeJob::Plan, _) => {
                                standing.parts.push(part(spent));
                                Verification::Extended { issues: Vec::new(), items: Vec::new() }
                            }
                        }
                    }
                };
                standing.rounds.apply(step, at);
            }
            prop_assert!(standing.rounds.count() <= max_rounds && spent <= budget.into());
            prop_assert_eq!(standing.result() == OutcomeResult::Met, standing.need().is_none());
        }
    }
}
