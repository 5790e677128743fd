//! Filling the views of outcomes and their changes from the map.

use std::collections::{BTreeSet, HashMap};

use super::lookup::status;
use super::view::*;
use super::{AppliedOutcome, Conclusion, FollowUpView, WorkItem, outcome_subject, planning};
use crate::error::{Result, command};
use crate::model::graph::{Graph, Node};
use crate::model::outcome::{Assign, Mail, State, Topic, gist, total};
use crate::model::record::{Body, Record};
use crate::model::{Key, Status, clip};
use crate::store::{ItemFilter, Map, now};
use crate::workspace::StateDirs;

const MAX_EVENTS: usize = 100;

impl Outcome {
    pub fn read(map: &Map, state_dirs: &StateDirs, key: Key) -> Result<Self> {
        let (history, planning) = (map.history(outcome_subject(key))?, planning(map, key)?);
        let (status, error) = status(map, key, &planning, state_dirs);
        let mut issues = Vec::new();
        // A plan that is being replaced is nothing to decide on.
        let is_shown = status != crate::model::outcome::Status::Planning;
        for (position, issue) in (1..).zip(planning.issues()).filter(|_| is_shown) {
            let opened = planning.opened.iter().find(|opened| opened.position == position);
            issues.push(ProposedIssue {
                position,
                round: 1,
                issue: issue.clone(),
                number: opened.map(|it| map.id(it.item)).transpose()?,
            });
        }
        let (mut following, mut conclusion) = (None, Conclusion::proposed(planning.acceptance()));
        if !planning.opened.is_empty() {
            let applied = AppliedOutcome::read(map, key)?;
            conclusion = Conclusion::of(&applied, state_dirs);
            // Items that were added to it later come after its own.
            let mut keys: Vec<_> = planning.opened.iter().map(|opened| opened.item).collect();
            for (round, further) in (2..).zip(&applied.standing.rounds.further) {
                for (issue, item) in further.issues.iter().zip(&further.items) {
                    // Its positions count from the start of its own round.
                    let before = issues.iter().filter(|earlier| earlier.round < round).count();
                    let (mut issue, number) = (issue.clone(), Some(map.id(*item)?));
                    let shared = issue.shared_files.iter_mut().map(|shared| &mut shared.with);
                    issue.depends_on.iter_mut().chain(shared).for_each(|at| *at = at.saturating_add(before));
                    issues.push(ProposedIssue { position: issues.len() + 1, round, issue, number });
                    keys.push(*item);
                }
            }
            let rows = map.rows(&ItemFilter { plan: Some(key), ..ItemFilter::default() })?;
            keys.extend(
                rows.iter()
                    .filter(|row| !row.is_review && !keys.contains(&row.key))
                    .map(|row| row.key)
                    .collect::<Vec<_>>(),
            );
            let mut all = Following::read(map, state_dirs, &keys)?;
            all.add_events(history.records().iter().filter_map(|record| event(record, None)).collect());
            all.totals.cost_usd = total([all.totals.cost_usd, planning.cost_usd]);
            all.totals.agents_at_work += usize::from(conclusion.is_at_work);
            all.totals.needs_you += usize::from(conclusion.command.is_some());
            following = Some(all);
        }
        let (created_at, created_by) =
            history.records().first().map(|it| (it.at(), it.writer_name().to_owned())).unwrap_or_default();
        Ok(Self {
            id: key.id(&planning.brief),
            status,
            proposal: planning.proposal().filter(|_| is_shown),
            question: planning.question().cloned().or(conclusion.question.clone()),
            brief: planning.brief,
            issues,
            error,
            created_at,
            created_by,
            conclusion,
            following,
        })
    }

    pub fn into_row(self) -> OutcomeRow {
        let Self { id, status, brief, issues, error, created_at, conclusion, following, .. } = self;
        let (brief, totals) = (clip(&gist(&brief), 160), following.map(|following| following.totals));
        OutcomeRow {
            id,
            status,
            result: conclusion.result,
            brief,
            issue_count: issues.len(),
            error,
            created_at,
            totals,
        }
    }
}

impl Following {
    pub fn read(map: &Map, state_dirs: &StateDirs, keys: &[Key]) -> Result<Self> {
        let work_items = map.entries(keys.iter().copied())?.into_iter().map(|entry| WorkItem::of(map, entry));
        let work_items = work_items.collect::<Result<Vec<_>>>()?;
        let (steps, mut all, mut events) = (steps(&work_items), Self::default(), Vec::new());
        for work_item in &work_items {
            // What is on or behind a loop comes last.
            let step = steps.get(&work_item.key()).map_or(work_items.len(), |step| step + 1);
            let view = ChangeView { step, ..ChangeView::of(map, state_dirs, work_item)? };
            all.totals.landed += usize::from(view.state == State::Landed);
            all.totals.agents_at_work += usize::from(view.state.is_at_work());
            all.totals.needs_you += usize::from(view.state.waits_for_a_person());
            all.totals.cost_usd = total([all.totals.cost_usd, view.cost_usd]);
            all.totals.rework = all.totals.rework.into_iter().chain(view.rework).reduce(ReworkView::plus);
            let told = work_item.history.records().iter().filter_map(|record| event(record, Some(&view.number)));
            // How it landed is in other records than the landing's own.
            let explained = |it: OutcomeEvent| {
                if it.kind == "landed" { OutcomeEvent { text: view.detail.clone(), ..it } } else { it }
            };
            events.extend(told.map(explained));
            for mail in work_item.mailbox.0.iter().filter(|mail| mail.letter.topic != Topic::Answer) {
                all.exchanges.push(Exchange::of(map, work_item, mail)?);
            }
            all.follow_ups.extend(FollowUpView::all_of(map, work_item)?);
            all.progress.push(view);
        }
        all.totals.total = all.progress.len();
        all.add_held_up(super::held_up(map, state_dirs)?);
        all.exchanges.sort_by_key(|exchange| std::cmp::Reverse(exchange.at));
        all.add_events(events);
        Ok(all)
    }

    /// `earlier` is oldest first within each subject.
    pub fn add_events(&mut self, mut earlier: Vec<OutcomeEvent>) {
        earlier.reverse();
        self.events.extend(earlier);
        self.events.sort_by_key(|event| std::cmp::Reverse(event.at));
        self.events.truncate(MAX_EVENTS);
    }
}

/// The step of each from 0, counting only links among them. An item that has ended keeps its step.
fn steps(work_items: &[WorkItem]) -> HashMap<Key, usize> {
    let node = |it: &WorkItem| Node { key: it.key(), status: Status::Ready, holder: None, is_review: false };
    let blocks = work_items.iter().flat_map(|it| it.entry.spec.after.iter().map(|blocker| (*blocker, it.key())));
    Graph::new(work_items.iter().map(node).collect(), blocks).steps()
}

impl ChangeView {
    pub fn of(map: &Map, state_dirs: &StateDirs, work_item: &WorkItem) -> Result<Self> {
        let (entry, change, progress) =
            (&work_item.entry, &work_item.change, work_item.progress(map, state_dirs, now())?);
        let ids = |keys: &[Key]| keys.iter().map(|key| map.id(*key)).collect::<Result<Vec<_>>>();
        let url = change.pull.as_ref().map(|pull| pull.url.clone());
        let agent = change.claim.as_ref().map(|claim| match progress.state {
            State::Reviewing => claim.reviewer.clone(),
            _ => claim.maker.clone(),
        });
        let layers = map.entries(change.layers().iter().map(|layer| layer.item))?;
        let built_on = layers.iter().filter(|it| !it.has_landed() && !progress.state.is_final()).map(|it| it.id());
        let rework = ReworkView { turns: change.rework.turns, cost_usd: change.rework.cost_usd };
        Ok(Self {
            built_on: Vec::from_iter(BTreeSet::from_iter(built_on)),
            outcome: if progress.state == State::Ready { work_item.outcome_id(map)? } else { None },
            rework: Some(rework).filter(|rework| rework.turns > 0),
            number: entry.id(),
            title: entry.spec.title.clone(),
            state: progress.state,
            detail: progress.detail,
            command: progress.answer.map(command),
            next_move: progress.next_move,
            blocked_by: ids(&work_item.blockers(map)?)?,
            depends_on: ids(&entry.spec.after)?,
            step: 1,
            pull: url.or_else(|| change.claim.as_ref().map(|_| work_item.branch().to_string())),
            commit: entry.commit.clone().or_else(|| change.head().map(ToString::to_string)),
            tested: change.arrival.map(|arrival| arrival.tested),
            agent,
            cost_usd: change.cost_usd,
            tokens: change.tokens,
        })
    }
}

impl Exchange {
    pub fn of(map: &Map, to: &WorkItem, mail: &Mail) -> Result<Self> {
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

pub(super) fn event(record: &Record, item: Option<&String>) -> Option<OutcomeEvent> {
    let (kind, text) = match &record.body {
        Body::Planning(step) => step.event()?,
        Body::Verification(step) => step.event()?,
        Body::Step(step) => step.event()?,
        Body::Assign(Assign { user }) => ("assigned", format!("Assigned to the agents of {user}.")),
        Body::Land(land) => ("landed", format!("Landed on {} as {}.", land.branch, land.commit.get(..8)?)),
        Body::Close(_) => ("closed", "Closed without landing.".into()),
        Body::Cancel(cancel) => ("cancelled", format!("Cancelled. {}", gist(&cancel.reason)).trim_end().into()),
        Body::Reopen(_) => ("reopened", "Reopened.".into()),
        _ => return None,
    };
    let (id, by) = (record.id.to_string(), record.writer_name().to_owned());
    Some(OutcomeEvent { id, at: record.at(), kind: kind.to_owned(), item: item.cloned(), by, text })
}
