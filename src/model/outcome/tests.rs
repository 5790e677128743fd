use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::Timestamp;

fn commit(number: u8) -> Commit {
    format!("{number:040x}").try_into().unwrap()
}

fn made(number: u8, heard: usize) -> Step {
    Step::Made(Made { heard, ..Made::new(commit(number), commit(0)) })
}

fn checked(number: u8) -> Step {
    Step::Checked { commit: commit(number), tested: Some(true) }
}

fn approved(number: u8) -> Step {
    Step::Approved { commit: commit(number), reviewed: true }
}

fn rejected(number: u8) -> Step {
    Step::SentBack { commit: commit(number), source: Critic::Reviewer, feedback: vec!["wrong".into()], remarks: vec![] }
}

fn land(number: u8) -> Step {
    Step::Enqueued { commit: commit(number), by_person: true }
}

fn advance(change: &mut Change, step: &Step, auto_merge: bool) {
    change.apply(step, Timestamp::default());
    let rules = Rules { auto_merge, ..Rules::parse("[[check]]\nname = 'test'\nrun = 'true'").unwrap() };
    while let Some(next) = change.follows(&rules, Landing::Local) {
        change.apply(&next, Timestamp::default());
    }
}

fn after(steps: &[Step], auto_merge: bool) -> Change {
    let mut change = Change { users: vec!["ada".into()], ..Change::default() };
    steps.iter().for_each(|step| advance(&mut change, step, auto_merge));
    change
}

fn state(change: &Change) -> State {
    Progress::of_change("x", true, change, Timestamp::default()).state
}

#[test]
fn a_change_is_made_checked_reviewed_and_queued() {
    let steps = [made(1, 0), checked(1), rejected(1), made(2, 1), checked(2), approved(2), land(2)];
    let states: Vec<_> = (0..=steps.len()).map(|count| state(&after(&steps[..count], false))).collect();
    use State::*;
    assert_eq!(states, [Working, Checking, Reviewing, Revising, Checking, Reviewing, Ready, Queued]);
}

#[test]
fn the_third_rejection_needs_a_person_who_can_grant_more() {
    let mut steps = vec![made(1, 0), rejected(1), made(2, 1), rejected(2), made(3, 1), rejected(3)];
    assert_eq!(state(&after(&steps[..4], true)), State::Revising);
    assert_eq!(state(&after(&steps, true)), State::NeedsYou);
    steps.push(Step::Retried);
    assert_eq!(state(&after(&steps, true)), State::Revising);
}

#[test]
fn a_verdict_and_a_request_to_land_outlive_only_a_clean_merge() {
    let behind = [made(1, 0), checked(1), approved(1), land(1), Step::FellBehind { commit: commit(1) }];
    let clean = [
        Step::CaughtUp { from: commit(1), commit: commit(2), base: commit(0), kept: None, branch: None, stack: None },
        checked(2),
    ];
    assert_eq!(after(&[&behind[..], &clean].concat(), false).stage, Stage::Queued);
    assert_eq!(after(&[&behind[..], &[made(2, 0), checked(2)]].concat(), false).stage, Stage::Review);
    assert_eq!(after(&[&behind[..], &[made(2, 0), checked(2), approved(2)]].concat(), false).stage, Stage::Ready);
}

#[test]
fn feedback_that_comes_during_a_turn_is_kept() {
    let change = after(&[Step::RevisionRequested { message: "also this".into() }, made(1, 0)], false);
    assert_eq!((change.stage, change.feedback), (Stage::Revise, vec!["also this".to_owned()]));
}

#[test]
fn a_cost_that_nobody_reported_is_not_zero() {
    let spent = |usd| Step::Spent { usd, tokens: Some(5) };
    assert_eq!(after(&[spent(None)], false).cost_usd, None);
    assert_eq!(after(&[spent(Some(0.25)), spent(None), spent(Some(0.5))], false).cost_usd, Some(0.75));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    /// Steps of several clones can meet in any order.
    #[test]
    fn only_a_commit_that_a_reviewer_or_a_person_accepted_is_queued(
        picks in prop::collection::vec((0..11u8, 1..3u8), 0..24),
    ) {
        let (mut change, mut accepted) = (Change::default(), Vec::new());
        for (kind, number) in picks {
            let step = match kind {
                0 | 1 => made(number, 9),
                2 | 3 => checked(number),
                4 | 5 => approved(number),
                6 => rejected(number),
                7 => land(number),
                8 => Step::FellBehind { commit: commit(number) },
                9 => Step::TakenOver,
                _ => Step::Retried,
            };
            match &step {
                Step::Approved { commit, .. } | Step::Enqueued { commit, .. } => accepted.push(commit.clone()),
                Step::SentBack { commit, .. } if change.accepts(&step) => accepted.retain(|other| other != commit),
                _ => {}
            }
            advance(&mut change, &step, true);
            prop_assert!(change.stage != Stage::Queued || accepted.contains(change.head().unwrap()));
        }
    }
}
