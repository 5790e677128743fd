//! What people are told of whether an outcome's brief is true.

use std::collections::BTreeSet;

use super::{AppliedOutcome, OutcomeEvent};
use crate::model::outcome::{Cause, Criterion, OutcomeJob, OutcomeResult, OutcomeStanding, Verification, gist};
use crate::model::record::Record;
use crate::model::{Timestamp, clip};
use crate::ops::inbox::Need;
use crate::ops::prelude::*;
use crate::store::now;
use crate::workspace::StateDirs;

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Conclusion {
    /// Null until the plan is applied.
    pub result: Option<OutcomeResult>,
    /// What the result rests on, or waits for.
    pub detail: Option<String>,
    /// The command that moves it on, where a person has to.
    pub command: Option<String>,
    pub criteria: Vec<Criterion>,
    /// How many rounds have been opened.
    pub rounds: usize,
    /// What a runner has yet to finish for the outcome as a whole.
    #[serde(skip)]
    pub job_due: Option<OutcomeJob>,
    #[serde(skip)]
    pub is_at_work: bool,
    #[serde(skip)]
    pub question: Option<String>,
}

impl Conclusion {
    pub fn proposed(acceptance: &[String]) -> Self {
        Self { criteria: acceptance.iter().map(|it| Criterion::unverified(it)).collect(), ..Self::default() }
    }

    pub fn of(outcome: &AppliedOutcome, state_dirs: &StateDirs) -> Self {
        let (standing, is_locked) = (&outcome.standing, || state_dirs.lock(outcome.key).is_taken());
        let job_due = standing.job_due();
        let is_at_work = job_due.is_some() && outcome.lease.is_live(now(), &state_dirs.clone, is_locked);
        Self {
            result: Some(standing.result()),
            detail: detail(standing, is_at_work),
            command: answer(outcome).map(command),
            criteria: standing.criteria(),
            rounds: standing.rounds.count(),
            job_due,
            is_at_work,
            question: standing.question().cloned(),
        }
    }

    /// Whether there is something to hold it to, and it is not known to be done.
    pub fn falls_short(&self) -> bool {
        self.command.is_some() || !self.criteria.is_empty() && self.result != Some(OutcomeResult::Met)
    }
}

impl AppliedOutcome {
    /// Its entry in the inbox.
    pub fn need(&self) -> Option<Need> {
        Some(Need {
            kind: "outcome",
            command: command(answer(self)?),
            id: self.id(),
            title: clip(&gist(&self.planning.brief), 160),
            why: gist(&detail(&self.standing, false)?),
        })
    }
}

fn answer(outcome: &AppliedOutcome) -> Option<String> {
    let id = outcome.id();
    Some(match outcome.standing.need()?.cause {
        Cause::Question => super::way_on(&id, true),
        Cause::Refusal => format!("outcome continue {id} --note 'What is missing'"),
        Cause::Stuck | Cause::Conflict => format!("outcome continue {id}"),
    })
}

fn detail(standing: &OutcomeStanding, is_at_work: bool) -> Option<String> {
    let found = standing.verified().map(|verified| {
        let is_shown = verified.criteria.iter().any(Criterion::is_shown_to_be_new);
        let doubt = " But no command that passes now was seen to fail at the start.";
        verified.tally() + if verified.is_met() && !is_shown { doubt } else { "" }
    });
    let asked = format!("The planner asks: {}", standing.question().map_or("", String::as_str));
    let next = match (standing.impasse(), standing.job_due(), is_at_work) {
        _ if standing.is_given_up() => return None,
        (Some(impasse), ..) if impasse.cause == Cause::Question => Some(asked.as_str()),
        (Some(impasse), ..) => Some(impasse.why.as_str()),
        (_, Some(OutcomeJob::Verify), true) => Some("A verifier is testing the combined result."),
        (_, Some(OutcomeJob::Verify), false) => Some("It waits for a runner to verify it."),
        (_, Some(OutcomeJob::Plan), true) => Some("A further round is being planned."),
        (_, Some(OutcomeJob::Plan), false) => Some("It waits for a runner to plan a further round."),
        _ if found.is_some() => None,
        _ if standing.acceptance.is_empty() => Some("The plan has no acceptance criteria, so it is not verified."),
        _ if standing.users.is_empty() => Some("None of its issues is assigned, so no runner verifies it unasked."),
        _ => Some("It is verified once every issue is ready or has ended."),
    };
    Some(Vec::from_iter(found.as_deref().into_iter().chain(next)).join(" "))
}

/// The outcomes that were verified or planned again from `since` on, and their events, oldest first.
pub fn verified_since(map: &Map, since: Timestamp) -> Result<(BTreeSet<Key>, Vec<OutcomeEvent>)> {
    let records = map.records(&RecordFilter { since: Some(since), ..RecordFilter::of::<Verification>() })?;
    let event = |record: &Record| Ok(super::follow::event(record, Some(&super::plan_id(map, record.subject.key)?)));
    let events = records.iter().rev().map(event).filter_map(Result::transpose).collect::<Result<_>>()?;
    Ok((records.iter().map(|record| record.subject.key).collect(), events))
}
