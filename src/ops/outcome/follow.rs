//! Reading outcomes and their changes out of the map.

use std::collections::HashMap;

use super::*;
use crate::error::{Error, Result, command, quoted};
use crate::model::clip;
use crate::model::outcome::{Assign, Draft, Mail, Planning, State, Status, Topic, gist, total};
use crate::model::record::{Area, Body, Plan, Record, Subject};
use crate::model::{self, Key};
use crate::ops::inbox::Need;
use crate::store::{ItemFilter, Map, now};

const MAX_EVENTS: usize = 100;

pub fn draft(map: &Map, key: Key) -> Result<Draft> {
    let draft = Draft::fold(&map.history(outcome_subject(key))?);
    draft.ok_or_else(|| Error::not_found(format!("no outcome has the key {key}")).hint("outcome list"))
}

/// Oldest first.
pub fn outcome_keys(map: &Map) -> Result<Vec<Key>> {
    map.subjects_with::<Planning>(Area::Outcomes)
}

/// The outcome that a user names: by id, by key, or by a unique prefix of either.
pub fn find_outcome(map: &Map, name: &str) -> Result<Key> {
    let wanted = name.trim().to_lowercase();
    if let Some(key) = Key::of_id(&wanted).filter(|key| draft(map, *key).is_ok()) {
        return Ok(key);
    }
    let ids = outcome_keys(map)?.into_iter().map(|key| Ok((key, plan_id(map, key)?))).collect::<Result<Vec<_>>>()?;
    let fits = |(key, id): &&(Key, String)| {
        !wanted.is_empty() && (id.starts_with(&wanted) || key.to_string().starts_with(&wanted))
    };
    match ids.iter().filter(fits).collect::<Vec<_>>()[..] {
        [(key, _)] => Ok(*key),
        [] => Err(Error::not_found(format!("no outcome matches {}", quoted(name))).hint("outcome list")),
        _ => Err(Error::bad_request(format!("{} matches several outcomes", quoted(name))).hint("outcome list")),
    }
}

/// The id of the outcome or the written plan with this key.
pub fn plan_id(map: &Map, key: Key) -> Result<String> {
    if let Some(draft) = Draft::fold(&map.history(outcome_subject(key))?) {
        return Ok(key.id(&draft.brief));
    }
    let written = map.history(Subject::new(Area::Plans, key))?;
    Ok(key.id(written.latest::<Plan>().map_or("", |(_, plan)| &plan.title)))
}

/// The status, and why a failed plan failed.
pub fn status(draft: &Draft, places: &Places) -> (Status, Option<String>) {
    draft.status(now(), |attempt| attempt.clone == places.clone && places.planner_lock(&attempt.token).is_abandoned())
}

impl Outcome {
    pub fn read(map: &Map, places: &Places, key: Key) -> Result<Self> {
        let (history, draft) = (map.history(outcome_subject(key))?, draft(map, key)?);
        let (status, error) = status(&draft, places);
        let mut issues = Vec::new();
        for (position, issue) in (1..).zip(draft.issues()) {
            let opened = draft.opened.iter().find(|opened| opened.position == position);
            issues.push(ProposedIssue {
                position,
                issue: issue.clone(),
                number: opened.map(|it| map.id(it.item)).transpose()?,
            });
        }
        let mut following = None;
        if !draft.opened.is_empty() {
            // Items that were added to it later come after its own.
            let mut keys: Vec<_> = draft.opened.iter().map(|opened| opened.item).collect();
            let rows = map.rows(&ItemFilter { plan: Some(key), ..ItemFilter::default() })?;
            keys.extend(
                rows.iter()
                    .filter(|row| !row.is_review && !keys.contains(&row.key))
                    .map(|row| row.key)
                    .collect::<Vec<_>>(),
            );
            let mut all = Following::read(map, places, &keys)?;
            all.add_events(history.records().iter().filter_map(|record| event(record, None)).collect());
            all.totals.cost_usd = total([all.totals.cost_usd, draft.cost_usd]);
            following = Some(all);
        }
        let (created_at, created_by) =
            history.records().first().map(|it| (it.at(), it.by().to_owned())).unwrap_or_default();
        Ok(Self {
            id: key.id(&draft.brief),
            status,
            brief: draft.brief,
            issues,
            error,
            created_at,
            created_by,
            following,
        })
    }

    pub fn into_row(self) -> OutcomeRow {
        let Self { id, status, brief, issues, error, created_at, following, .. } = self;
        let (brief, totals) = (clip(&gist(&brief), 160), following.map(|following| following.totals));
        OutcomeRow { id, status, brief, issue_count: issues.len(), error, created_at, totals }
    }
}

impl Following {
    pub fn read(map: &Map, places: &Places, keys: &[Key]) -> Result<Self> {
        let dossiers = map.entries(keys.iter().copied())?.into_iter().map(|entry| Dossier::of(map, entry));
        let dossiers = dossiers.collect::<Result<Vec<_>>>()?;
        let (steps, mut all, mut events) = (steps(&dossiers), Self::default(), Vec::new());
        for dossier in &dossiers {
            let view = ChangeView { step: steps[&dossier.key()], ..ChangeView::of(map, places, dossier)? };
            all.totals.landed += usize::from(view.state == State::Landed);
            all.totals.agents_at_work += usize::from(view.state.is_at_work());
            all.totals.needs_you += usize::from(view.state.waits_for_a_person());
            all.totals.cost_usd = total([all.totals.cost_usd, view.cost_usd]);
            events.extend(dossier.history.records().iter().filter_map(|record| event(record, Some(&view.number))));
            for mail in dossier.mailbox.0.iter().filter(|mail| mail.letter.topic != Topic::Answer) {
                all.exchanges.push(Exchange::of(map, dossier, mail)?);
            }
            all.progress.push(view);
        }
        all.totals.total = all.progress.len();
        all.exchanges.sort_by_key(|exchange| std::cmp::Reverse(exchange.at));
        all.add_events(events);
        Ok(all)
    }

    /// `earlier` is oldest first within each subject.
    fn add_events(&mut self, mut earlier: Vec<OutcomeEvent>) {
        earlier.reverse();
        self.events.extend(earlier);
        self.events.sort_by_key(|event| std::cmp::Reverse(event.at));
        self.events.truncate(MAX_EVENTS);
    }
}

/// The column of each, counting only links among them. It ends even on a loop.
fn steps(dossiers: &[Dossier]) -> HashMap<Key, usize> {
    let mut steps: HashMap<_, _> = dossiers.iter().map(|dossier| (dossier.key(), 1)).collect();
    for _ in dossiers {
        let mut has_grown = false;
        for dossier in dossiers {
            let after =
                dossier.entry.spec.after.iter().filter_map(|key| steps.get(key)).max().map_or(1, |step| step + 1);
            has_grown |= steps.insert(dossier.key(), after.min(dossiers.len())) != Some(after.min(dossiers.len()));
        }
        if !has_grown {
            break;
        }
    }
    steps
}

impl ChangeView {
    pub fn of(map: &Map, places: &Places, dossier: &Dossier) -> Result<Self> {
        let (entry, change, progress) = (&dossier.entry, &dossier.change, dossier.progress(map, places, now())?);
        let ids = |keys: &[Key]| keys.iter().map(|key| map.id(*key)).collect::<Result<Vec<_>>>();
        let url = change.pull.as_ref().map(|pull| pull.url.clone());
        let agent = change.claim.as_ref().map(|claim| match progress.state {
            State::Reviewing => claim.reviewer.clone(),
            _ => claim.maker.clone(),
        });
        Ok(Self {
            number: entry.id(),
            title: entry.spec.title.clone(),
            state: progress.state,
            detail: progress.detail,
            command: progress.answer.map(command),
            blocked_by: ids(&dossier.blockers(map)?)?,
            depends_on: ids(&entry.spec.after)?,
            step: 1,
            pull: url.or_else(|| change.claim.as_ref().map(|_| dossier.branch().to_string())),
            commit: entry.commit.clone().or_else(|| change.head().map(ToString::to_string)),
            agent,
            cost_usd: change.cost_usd,
            tokens: change.tokens,
        })
    }
}

impl Exchange {
    pub fn of(map: &Map, to: &Dossier, mail: &Mail) -> Result<Self> {
        let letter = mail.letter.clone();
        Ok(Self {
            id: letter.id,
            kind: letter.topic,
            from: letter.from.map_or(Ok(mail.by.clone()), |from| map.id(from))?,
            to: to.entry.id(),
            text: letter.text,
            state: mail.delivery,
            reply: mail.reply.clone(),
            at: mail.at,
        })
    }
}

fn event(record: &Record, item: Option<&String>) -> Option<OutcomeEvent> {
    let (kind, text) = match &record.body {
        Body::Planning(step) => step.event()?,
        Body::Step(step) => step.event()?,
        Body::Assign(Assign { user }) => ("assigned", format!("Assigned to the agents of {user}.")),
        Body::Land(land) => ("landed", format!("Landed on {} as {}.", land.branch, land.commit.get(..8)?)),
        Body::Close(_) => ("closed", "Closed without landing.".into()),
        Body::Cancel(cancel) => ("cancelled", format!("Cancelled. {}", gist(&cancel.reason)).trim_end().into()),
        Body::Reopen(_) => ("reopened", "Reopened.".into()),
        _ => return None,
    };
    let (id, by) = (record.id.to_string(), record.by().to_owned());
    Some(OutcomeEvent { id, at: record.at(), kind: kind.to_owned(), item: item.cloned(), by, text })
}

/// The plans and changes that wait for a person, each with the command that answers it.
pub fn needs(map: &Map, places: &Places) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for key in outcome_keys(map)? {
        let draft = draft(map, key)?;
        let (why, verb) = match status(&draft, places) {
            (Status::Ready, _) => ("Its plan is ready to read.".to_owned(), "show"),
            (Status::Failed, why) => (why.unwrap_or_default(), "retry"),
            _ => continue,
        };
        let (id, title) = (key.id(&draft.brief), clip(&gist(&draft.brief), 160));
        needs.push(Need {
            kind: "outcome",
            command: command(format!("outcome {verb} {id}")),
            id,
            title,
            why: clip(&why, 400),
        });
    }
    // The rest of the inbox has the items that are failed, gated, or stranded behind a cancelled one.
    let is_runners = |status: &model::Status| status.is_held() || *status == model::Status::Ready;
    for (key, _) in map.assigned(None, None)?.into_iter().filter(|(_, status)| is_runners(status)) {
        let dossier = Dossier::load(map, key)?;
        let progress = dossier.progress(map, places, now())?;
        if let Some(answer) =
            progress.answer.filter(|_| progress.state.waits_for_a_person() && !dossier.entry.awaits_approval())
        {
            let kind = if progress.state == State::Ready { "ready" } else { "change" };
            needs.push(Need::new(kind, &dossier.entry, &gist(&progress.detail), answer));
        }
    }
    Ok(needs)
}

/// Whether a runner is running in this clone, or holds a live claim from any other.
pub fn is_runner_active(map: &Map, places: &Places) -> Result<bool> {
    if places.runner_lock().is_shared() {
        return Ok(true);
    }
    for (key, _) in map.assigned(None, None)?.into_iter().filter(|(_, status)| *status == model::Status::Running) {
        if Dossier::load(map, key)?.is_claimed(places, now()) {
            return Ok(true);
        }
    }
    Ok(false)
}
