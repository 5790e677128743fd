//! An applied outcome: its totals, its graph, what its agents say to each other, and what happened.

use maud::{Markup, html};

use super::forms::{self, folded};
use super::layout::Layout;
use super::parts::*;
use super::{badges, criteria, graph, outdated};
use crate::error::Result;
use crate::model::outcome::{Delivery, Move, State, Status};
use crate::ops::Session;
use crate::ops::outcome::{ChangeView, Exchange, Following, Outcome, OutcomeEvent};
use crate::ops::view::lookups;

/// This many events are shown, and the rest are folded.
const RECENT: usize = 12;

/// The issues, which are called by their number here: an id would fill a card.
struct Issues<'a> {
    outcome: &'a Outcome,
    changes: &'a [ChangeView],
}

pub fn actions(outcome: &Outcome, following: &Following) -> Markup {
    let open: Vec<_> = following.progress.iter().filter(|it| it.next_move == Some(Move::Assign)).collect();
    let assignable = following.progress.iter().filter(|it| matches!(it.state, State::Open | State::Blocked));
    let items: Vec<_> = assignable.map(|it| ("items", it.number.as_str())).collect();
    let is_unfinished = outcome.conclusion.falls_short() || following.progress.iter().any(|it| !it.state.is_final());
    let ready = following.progress.iter().filter(|it| it.state == State::Ready);
    let seen = ready.filter_map(|it| Some(("commits", it.commit.as_deref()?)));
    let to_land = Vec::from_iter([("plan", outcome.id.as_str())].into_iter().chain(seen));
    html! {
        @if to_land.len() > 2 {
            (forms::button("outcome.land", &to_land, &format!("Land all {}", to_land.len() - 1), "primary"))
        }
        @if outcome.status == Status::Applied && is_unfinished { (cancel(outcome)) }
        (criteria::continuing(outcome))
        @if !open.is_empty() { (forms::button("assign", &items, "Assign to agents", "primary")) }
    }
}

pub fn cancel(outcome: &Outcome) -> Markup {
    let body = html! {
        div.prompt {
            p { "Issues that have not ended are cancelled with it. What has landed stays." }
            button.danger { "Yes, cancel it" }
        }
    };
    folded("Cancel outcome", forms::form("outcome.cancel", &[("plan", &outcome.id)], body))
}

pub fn body(session: &Session, layout: &Layout, outcome: &Outcome, following: &Following) -> Result<Markup> {
    let issues = Issues { outcome, changes: &following.progress };
    let (recent, earlier) = following.events.split_at(following.events.len().min(RECENT));
    Ok(html! {
        @if outcome.conclusion.job_due.is_some() && following.held_up.is_none() {
            @if !outcome.conclusion.is_at_work { (layout.no_runner_notice()) }
        } @else { (layout.runner_notice(&following.progress)) }
        (totals(following))
        (graph::show(&Vec::from_iter(following.progress.iter().map(|change| issues.node(change)))))
        (issues.needing_you(session)?)
        (criteria::conclusion(outcome))
        (criteria::follow_ups(&following.follow_ups))
        div.halves #talk {
            (section("exchanges", "Agents talking", html! {
                @if following.exchanges.is_empty() {
                    p.soft { "No agent has had a question for another, or handed work over." }
                }
                @for exchange in following.exchanges.iter().take(50) { (issues.exchange(exchange)) }
            }))
            (section("events", "What happened", html! {
                (issues.timeline(recent))
                @if !earlier.is_empty() {
                    details #earlier {
                        summary.more { (counted(earlier.len(), "earlier event")) } (issues.timeline(earlier))
                    }
                }
            }))
        }
    })
}

fn totals(Following { totals, progress, held_up, .. }: &Following) -> Markup {
    let mut states: Vec<_> = progress.iter().map(|change| share(change.state)).collect();
    states.sort_by_key(|state| std::cmp::Reverse(*state as u8));
    html! {
        dl.totals #totals {
            div.card {
                dt { "Landed" }
                dd {
                    (totals.landed) " " small { "of " (totals.total) }
                    (badges::bar(states.into_iter().map(|state| (state, 1))))
                }
            }
            div.card { dt { "Agents at work" } dd { (totals.agents_at_work) } }
            div.card.urgent[totals.needs_you > 0] data-tone="needs-you" {
                dt { "Needs you" }
                @let has_rows = progress.iter().any(|change| change.state.waits_for_a_person());
                @let anchor = if held_up.is_some() { "#held-up" } else if has_rows { "#needs" } else { "#criteria" };
                dd { @if totals.needs_you > 0 { a href=(anchor) { (totals.needs_you) } } @else { "0" } }
            }
            div.card {
                dt { "Agents have cost" }
                dd { @if let Some(cost) = totals.cost_usd { (money(cost)) } @else { "– " small { "not reported" } } }
                @if let Some(rework) = totals.rework {
                    dd { small {
                        "Made again: " (counted(rework.turns as usize, "turn"))
                        @if let Some(cost) = rework.cost_usd { ", " (money(cost)) }
                    } }
                }
            }
        }
    }
}

/// The total that a state counts toward.
fn share(state: State) -> State {
    match state {
        State::Landed => State::Landed,
        _ if state.waits_for_a_person() => State::NeedsYou,
        _ if state.is_at_work() => State::Working,
        _ => State::Blocked,
    }
}

impl Issues<'_> {
    fn index(&self, id: &str) -> Option<usize> {
        self.changes.iter().position(|change| change.number == id)
    }

    /// Its position in the plan. An item that was added later has none.
    fn number(&self, id: &str) -> Option<String> {
        let issue = self.outcome.issues.iter().find(|issue| issue.number.as_deref() == Some(id))?;
        Some(format!("#{}", issue.position))
    }

    fn shorten(&self, text: &str) -> String {
        let ids = self.outcome.issues.iter().filter_map(|issue| Some((issue.number.as_ref()?, issue.position)));
        ids.fold(text.to_owned(), |text, (id, position)| text.replace(id, &format!("#{position}")))
    }

    fn link(&self, name: &str) -> Markup {
        html! {
            @if let Some(index) = self.index(name) {
                a href=(item_path(name)) { (self.changes[index].title) }
            } @else {
                strong { (name) }
            }
        }
    }

    fn node(&self, change: &ChangeView) -> graph::Node {
        let path = match &change.pull {
            Some(url) if is_web_address(url) => url.clone(),
            _ if change.state == State::Ready => review_path(&change.number),
            _ => item_path(&change.number),
        };
        let detail = self.shorten(&change.detail);
        let card = html! {
            a.node.row.card id={ "node-" (change.number) } href=(path) data-tone=(badges::tone(change.state))
                title={ (change.title) "\n" (detail) } {
                span.meta {
                    span.toned { (badges::icon(change.state)) (change.state.label()) }
                    span { (self.number(&change.number).unwrap_or_default()) }
                }
                strong.clamped { (change.title) }
                span.soft.detail { (detail) }
            }
        };
        let after = change.depends_on.iter().filter_map(|id| self.index(id)).collect();
        graph::Node { column: change.step.saturating_sub(1), after, is_done: change.state.is_final(), card }
    }

    /// A card has no room for a reason, or for its answer.
    fn needing_you(&self, session: &Session) -> Result<Markup> {
        let waiting: Vec<_> = self.changes.iter().filter(|change| change.state.waits_for_a_person()).collect();
        let list = html! {
            ul.rows.card {
                @for change in &waiting {
                    @let (id, can_retry) = (change.number.as_str(), change.next_move == Some(Move::Retry));
                    @let is_asking = change.next_move == Some(Move::Answer);
                    @let work = lookups::change_work(session, id)?;
                    @let to_land = change.commit.as_ref().filter(|_| change.next_move == Some(Move::Land));
                    li id={ "need-" (id) } data-seen=[to_land.map(|_| work.version())] {
                        span.mark { (badges::icon(change.state)) }
                        div {
                            a href=(item_path(id)) { (change.title) }
                            p.soft.lines { (self.shorten(&change.detail)) }
                            @if let Some(line) = change.command.as_ref()
                                .filter(|_| change.state == State::NeedsYou && !can_retry && !is_asking) { p { (command(line)) } }
                            (outdated::notice("This work has changed."))
                        }
                        div.actions {
                            @if change.commit.is_some() { a.button href=(review_path(id)) { "Review" } }
                            @if is_asking { a.button.primary href=(item_path(id)) { "Answer" } }
                            @if can_retry { (forms::button("retry", &[("item", id)], "Retry", "")) }
                            @if let Some(commit) = to_land {
                                (forms::button("land", &[("item", id), ("commit", commit)], "Land", "primary"))
                            }
                        }
                    }
                }
            }
        };
        Ok(html! { @if !waiting.is_empty() { (section("needs", "Needs you", list)) } })
    }

    fn exchange(&self, exchange: &Exchange) -> Markup {
        let look = match exchange.state {
            Delivery::Waiting => State::Waiting,
            Delivery::Read => State::Reviewing,
            Delivery::Answered | Delivery::TakenOn => State::Landed,
            Delivery::Declined => State::Closed,
        };
        html! {
            article.card.entry id={ "exchange-" (exchange.id) } {
                p.meta {
                    span { (sentence(exchange.kind.as_str())) } (ago(exchange.at))
                    (badges::named_badge(look, &sentence(exchange.state.label())))
                }
                p.parties { (self.link(&exchange.from)) " → " (self.link(&exchange.to)) }
                p.lines { (exchange.text) }
                @if let Some(reply) = &exchange.reply { blockquote.lines { (reply) } }
            }
        }
    }

    fn timeline(&self, events: &[OutcomeEvent]) -> Markup {
        html! {
            ol.timeline {
                @for event in events {
                    li id={ "event-" (event.id) } data-tone=[(event.kind == "landed").then_some("landed")] {
                        p {
                            @if let Some(item) = &event.item { (self.link(item)) " " }
                            span.soft { (self.shorten(&event.text)) }
                        }
                        (ago(event.at))
                    }
                }
            }
        }
    }
}
