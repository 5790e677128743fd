//! The Plan tab: writing a brief, the list of plans, and the page that each becomes.

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Layout, Page, Tab};
use super::parts::*;
use super::{badges, criteria, forms, outcome, outdated, panels, proposal, written_plans};
use crate::error::{Code, Result};
use crate::model::outcome::proposal::MAX_BRIEF_CHARS;
use crate::model::outcome::{OutcomeResult, State, Status};
use crate::ops::outcome::{ListOutcomes, Outcome, OutcomeRow, ShowOutcome, ShowProposalText, Totals};
use crate::ops::view::clip;
use crate::ops::{Operation, Session, input};

/// A brief up to this long is its page's heading.
const HEADING_BYTES: usize = 140;

#[derive(Deserialize)]
pub struct Position {
    #[serde(default)]
    offset: usize,
}

pub fn list(session: &Session, _: &Layout, Position { offset }: Position) -> Result<Page> {
    let outcomes = ListOutcomes { page: input::Page { limit: None, offset } }.run(session)?;
    let brief = html! {
        div.card.brief {
            textarea #brief name="brief" rows="5" required maxlength=(MAX_BRIEF_CHARS) aria-labelledby="question"
                placeholder="For example: Users can export their data as CSV, with tests and a page in the docs." {}
            div.decide { p.soft { "Nothing is opened until you have read the plan." } button.primary { "Plan it" } }
        }
    };
    let body = html! {
        div.stack.narrow {
            header {
                h1 #question { "What outcome do you want?" }
                p.soft {
                    "Describe the result in plain words. A planner studies the code, and turns your brief into issues."
                }
            }
            (forms::form("outcome.new", &[], brief))
            (section("outcomes", "Outcomes", html! {
                @if outcomes.plans.is_empty() {
                    p.soft { "Each brief that you write shows up here, with how far it has come." }
                }
                @else { ul.rows.card { @for row in &outcomes.plans { (outcome_row(row)) } } }
                (pager(offset, outcomes.paging, |offset| format!("/plans?offset={offset}")))
            }))
            (written_plans::list(session)?)
        }
    };
    Ok(Page::new(Tab::Plan, "Plan", body))
}

fn look_and_label(status: Status, result: Option<OutcomeResult>, totals: Option<&Totals>) -> (State, &'static str) {
    let has_landed = totals.is_some_and(|totals| totals.landed == totals.total && totals.needs_you == 0);
    match result {
        Some(result @ (OutcomeResult::Verifying | OutcomeResult::Unmet)) => return criteria::look_and_label(result),
        Some(OutcomeResult::Met) if has_landed => return (State::Landed, "Met and landed"),
        _ => {}
    }
    match (status, totals) {
        (Status::Planning, _) => (State::Working, "Planning"),
        (Status::Ready, _) => (State::Ready, "Ready to read"),
        (Status::Failed, _) => (State::NeedsYou, "Planning failed"),
        (Status::Cancelled, _) => (State::Closed, "Cancelled"),
        (Status::Applied, _) if has_landed && result != Some(OutcomeResult::Working) => (State::Landed, "Landed"),
        (Status::Applied, Some(totals)) if totals.needs_you > 0 => (State::NeedsYou, "Needs you"),
        (Status::Applied, Some(totals)) if totals.agents_at_work > 0 => (State::Working, "Agents at work"),
        (Status::Applied, _) => (State::Open, "Applied"),
    }
}

fn outcome_row(row: &OutcomeRow) -> Markup {
    let (look, label) = look_and_label(row.status, row.result, row.totals.as_ref());
    html! {
        li id={ "plan-" (row.id) } {
            span.mark { (badges::icon(look)) }
            div {
                a.row href=(plan_path(&row.id)) { (row.brief) }
                p.meta {
                    span { (label) }
                    @if let Some(totals) = &row.totals { span { (totals.landed) " of " (totals.total) " landed" } }
                    @else if row.issue_count > 0 { span { (counted(row.issue_count, "issue")) } }
                }
            }
            (ago(row.created_at))
        }
    }
}

pub fn one(session: &Session, layout: &Layout, name: String) -> Result<Page> {
    let plan = match (ShowOutcome { plan: name.clone() }).run(session) {
        Err(error) if error.code == Code::NotFound => return written_plans::page(session, name),
        shown => shown?.plan,
    };
    let (actions, content) = match (&plan.following, plan.status) {
        (Some(following), _) => (outcome::actions(&plan, following), outcome::body(session, layout, &plan, following)?),
        (None, Status::Ready) => {
            let editor = proposal::editor(&ShowProposalText { plan: plan.id.clone() }.run(session)?);
            let content = html! { (proposal::failed(&plan)) (editor) (proposal::ready(&plan)) };
            (html! { (outcome::cancel(&plan)) (proposal::replan(&plan)) }, content)
        }
        (None, Status::Planning | Status::Failed) => {
            let log = panels::log(session, &plan.id, "Planner log")?;
            let panel = if plan.status == Status::Failed { proposal::failed(&plan) } else { proposal::planning() };
            (outcome::cancel(&plan), html! { (panel) (log) })
        }
        (None, _) => (html! {}, empty("No issue was opened", html! { a href="/plans" { "Write another brief" } })),
    };
    let is_undecided = !matches!(plan.status, Status::Applied | Status::Cancelled);
    let body = html! {
        div.narrow[plan.following.is_none()] {
            (heading(&plan, actions))
            div.stack #work data-seen=[is_undecided.then(|| plan.proposal.as_deref().unwrap_or_default())] {
                (outdated::notice("This outcome has been replanned."))
                (content)
            }
        }
    };
    Ok(Page { is_busy: plan.status == Status::Planning, ..Page::new(Tab::Plan, clip(&plan.brief, 60), body) })
}

fn heading(plan: &Outcome, actions: Markup) -> Markup {
    let totals = plan.following.as_ref().map(|following| &following.totals);
    let (look, label) = look_and_label(plan.status, plan.conclusion.result, totals);
    let title = clip(plan.brief.lines().next().unwrap_or_default(), HEADING_BYTES);
    html! {
        header.head {
            div {
                p.crumbs { a href="/plans" { "Plan" } " / Outcome" }
                h1.long { (title) }
                p.meta {
                    (badges::named_badge(look, label)) span { "by " (plan.created_by) } (ago(plan.created_at))
                    @if plan.following.is_some() { a href=(plan_items_path(&plan.id)) { "Show on the map" } }
                }
                @if title != plan.brief {
                    details #whole-brief { summary.more { "The whole brief" } p.lines { (plan.brief) } }
                }
            }
            div.actions.floating { (actions) }
        }
    }
}
