//! What cannot move by itself: the plans and changes that wait for a person, and whether any runner is there.

use super::lookup::{outcome_keys, status};
use super::{AppliedOutcome, WorkItem, outcome_subject, planning};
use crate::error::{Result, command};
use crate::model::outcome::{Move, Rounds, State, Status, gist};
use crate::model::{self, clip};
use crate::ops::inbox::Need;
use crate::store::{Map, now};
use crate::workspace::StateDirs;

const STACK_IS_READY: &str = "Changes that are built on each other are ready to land.";

/// The plans and changes that wait for a person, each with the command that answers it.
pub fn needs(map: &Map, state_dirs: &StateDirs) -> Result<Vec<Need>> {
    let mut needs = Vec::from_iter(super::held_up(map, state_dirs)?);
    for key in outcome_keys(map)? {
        let planning = planning(map, key)?;
        let (id, has_question) = (key.id(&planning.brief), planning.question().is_some());
        let (why, answer) = match status(map, key, &planning, state_dirs) {
            (status, Some(why)) if status == Status::Failed || has_question => (why, super::way_on(&id, has_question)),
            (Status::Ready, None) => ("Its plan is ready to read.".to_owned(), format!("outcome show {id}")),
            (Status::Ready, Some(why)) => {
                (format!("Its plan is as it was, since a replan failed. {why}"), format!("outcome show {id}"))
            }
            (Status::Applied, _) if Rounds::fold(&map.history(outcome_subject(key))?).impasse.is_some() => {
                needs.extend(AppliedOutcome::read(map, key)?.need());
                continue;
            }
            _ => continue,
        };
        let title = clip(&gist(&planning.brief), 160);
        needs.push(Need { kind: "outcome", command: command(answer), id, title, why: clip(&why, 400) });
    }
    // The rest of the inbox has the items that are failed, gated, or stranded behind a cancelled one.
    let is_runners = |status: &model::Status| status.is_held() || *status == model::Status::Ready;
    for (key, _) in map.assigned(None, None)?.into_iter().filter(|(_, status)| is_runners(status)) {
        let work_item = WorkItem::load(map, key)?;
        if work_item.blockers(map)?.iter().any(|key| map.status(*key) == Ok(Some(model::Status::Cancelled))) {
            continue;
        }
        let progress = work_item.progress(map, state_dirs, now())?;
        if let Some(answer) =
            progress.answer.filter(|_| progress.state.waits_for_a_person() && !work_item.awaits_approval())
        {
            // A ready change that cannot land alone is told of with the rest of its outcome.
            let is_stacked = progress.state == State::Ready && progress.next_move.is_none();
            if is_stacked
                && let Some(plan) = work_item.entry.spec.plan
                && let Some(id) = work_item.outcome_id(map)?
            {
                let (title, why) = (clip(&gist(&planning(map, plan)?.brief), 160), STACK_IS_READY.to_owned());
                let need = Need { kind: "outcome", command: command(answer), id, title, why };
                needs.extend(Some(need).filter(|need| !needs.contains(need)));
                continue;
            }
            let kind = if progress.state == State::Ready { "ready" } else { "change" };
            // A question's choices may be on its later lines.
            let why = match progress.next_move {
                Some(Move::Answer) => progress.detail.split_whitespace().collect::<Vec<_>>().join(" "),
                _ => gist(&progress.detail),
            };
            needs.push(Need::new(kind, &work_item.entry, &why, answer));
        }
    }
    needs.extend(super::follow_ups::needs(map)?);
    Ok(needs)
}

/// Whether a runner is running in this clone, or holds a live claim from any other.
pub fn is_runner_active(map: &Map, state_dirs: &StateDirs) -> Result<bool> {
    if state_dirs.runner_lock().is_shared() {
        return Ok(true);
    }
    for (key, _) in map.assigned(None, None)?.into_iter().filter(|(_, status)| *status == model::Status::Running) {
        if WorkItem::load(map, key)?.is_claimed(state_dirs, now()) {
            return Ok(true);
        }
    }
    Ok(false)
}
