//! An outcome's acceptance criteria with their evidence, its result, and what its makers found besides.

use maud::{Markup, html};

use super::forms::{self, Prompt};
use super::parts::*;
use super::{badges, markdown};
use crate::model::outcome::{Criterion, OutcomeResult, State};
use crate::ops::outcome::{Conclusion, FollowUpView, Outcome};

pub fn look_and_label(result: OutcomeResult) -> (State, &'static str) {
    match result {
        OutcomeResult::Working => (State::Open, "Not yet"),
        OutcomeResult::Verifying => (State::Checking, "Verifying"),
        OutcomeResult::Met => (State::Landed, "Met"),
        OutcomeResult::Unmet => (State::NeedsYou, "Unmet"),
        OutcomeResult::Unverified => (State::Waiting, "Unverified"),
        OutcomeResult::Cancelled => (State::Closed, "Cancelled"),
    }
}

/// What a plan that is yet to be applied would be held to.
pub fn proposed(criteria: &[Criterion]) -> Markup {
    html! {
        div.card.entry #acceptance {
            @if criteria.is_empty() {
                p.soft { "The plan has no acceptance criteria, so its result will not be verified." }
            } @else {
                h3 { "It is done when" }
                ul.points { @for criterion in criteria { li { (markdown::inline(&criterion.statement)) } } }
            }
        }
    }
}

pub fn conclusion(outcome: &Outcome) -> Markup {
    let Conclusion { result: Some(result), detail, command: next, criteria, rounds, .. } = &outcome.conclusion else {
        return html! {};
    };
    let (look, label) = look_and_label(*result);
    let body = html! {
        ul.rows.card {
            li #result {
                div {
                    p.meta { (badges::named_badge(look, label)) @if *rounds > 1 { span { "Round " (rounds) } } }
                    @if let Some(detail) = detail { p.lines { (detail) } }
                    @if let Some(next) = next { p { (command(next)) } }
                }
            }
            @for (number, it) in (1..).zip(criteria) { (criterion(number, it)) }
        }
    };
    section("criteria", "Is the brief true?", body)
}

/// Offered once nothing more happens by itself.
pub fn continuing(outcome: &Outcome) -> Markup {
    let (conclusion, question) = (&outcome.conclusion, "What else should be true?");
    let prompt = match conclusion.result {
        _ if conclusion.question.is_some() => Prompt::new("note", "Your answer", "Plan a further round"),
        Some(OutcomeResult::Met | OutcomeResult::Unverified) if conclusion.command.is_none() => {
            Prompt::new("note", question, "Plan a further round")
        }
        Some(OutcomeResult::Met | OutcomeResult::Unmet | OutcomeResult::Unverified) => {
            Prompt::new("note", "Anything to add? This is optional.", "Carry on").optional()
        }
        _ => return html! {},
    };
    prompt.folded("Continue", "outcome.continue", &[("plan", &outcome.id)])
}

fn criterion(number: usize, criterion: &Criterion) -> Markup {
    let look = match criterion.met {
        None => State::Open,
        Some(false) => State::NeedsYou,
        Some(true) if criterion.evidence.is_none() || criterion.held_at_start() => State::Reviewing,
        Some(true) => State::Landed,
    };
    let runs = [("On the result", &criterion.evidence), ("At the start", &criterion.at_start)];
    html! {
        li.criterion id={ "criterion-" (number) } {
            span.mark { (badges::icon(look)) }
            div {
                strong { (markdown::inline(&criterion.statement)) }
                @if let Some(grounds) = criterion.grounds() {
                    p.soft { span.toned data-tone=(badges::tone(look)) { (criterion.label()) "." } " " (grounds) }
                }
                @if let Some(note) = &criterion.note { p.soft.lines { "The verifier: " (note) } }
                @if let Some(run) = &criterion.run {
                    details id={ "evidence-" (number) } open[!criterion.is_met()] {
                        summary.more { "What the runner saw" }
                        div.terminal tabindex="0" role="region" aria-label={ "Evidence " (number) } {
                            pre {
                                "$ " (run)
                                @for (place, seen) in runs { @if let Some(seen) = seen {
                                    "\n\n" (place) " it " (seen.ending()) "."
                                    @if !seen.output.is_empty() { "\n" (seen.output) }
                                } }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn follow_ups(follow_ups: &[FollowUpView]) -> Markup {
    let list = html! {
        ul.rows.card {
            @for it in follow_ups {
                @let (look, label) = badges::of_status(it.status);
                li id={ "follow-up-" (it.id) } {
                    span.mark { (badges::icon(look)) }
                    div { a href=(item_path(&it.id)) { (it.title) } p.meta { span { (label) } } }
                    @if it.is_undecided {
                        div.actions { (forms::button("assign", &[("items", &it.id)], "Assign to agents", "")) }
                    }
                }
            }
        }
    };
    html! { @if !follow_ups.is_empty() { (section("follow-ups", "Makers also found", list)) } }
}
