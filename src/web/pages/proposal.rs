//! An outcome before it is applied: being planned, failed, or ready to read and open.

use maud::{Markup, html};

use super::forms::{self, Prompt};
use super::parts::*;
use super::{badges, criteria, log_cards, markdown};
use crate::model::outcome::{State, Status};
use crate::ops::outcome::{Outcome, ProposalText, ProposedIssue};

pub fn planning() -> Markup {
    html! {
        section.card.panel #planning data-tone="working" {
            (badges::named_badge(State::Working, "Planning"))
            p { "The planner is studying the code. Its issues will appear here for you to read." }
        }
        div.skeleton aria-hidden="true" { div.card {} div.card {} div.card {} }
    }
}

/// What came of the planner's latest try, if that gave no plan.
pub fn failed(outcome: &Outcome) -> Markup {
    if let Some(question) = &outcome.question {
        return html! {
            section.card.panel #question data-tone="needs-you" {
                (badges::named_badge(State::NeedsYou, "The planner asks"))
                (markdown::block(question))
                (Prompt::new("text", "Your answer", "Answer and plan").form("answer", &[("item", &outcome.id)]))
            }
        };
    }
    let (Some(error), is_ready) = (&outcome.error, outcome.status == Status::Ready) else { return html! {} };
    html! {
        section.card.panel #failed data-tone="needs-you" {
            (badges::named_badge(State::NeedsYou, if is_ready { "A replan failed, so this plan stands" } else { "Planning failed" }))
            p.lines { (sentence(error)) }
            div.actions {
                (forms::button("outcome.retry", &[("plan", &outcome.id)], "Try again", "primary"))
                @if !is_ready { (replan(outcome)) }
            }
        }
    }
}

pub fn replan(outcome: &Outcome) -> Markup {
    Prompt::new("note", "What should be different?", "Plan it again").folded(
        "Replan",
        "outcome.replan",
        &[("plan", &outcome.id)],
    )
}

pub fn editor(ProposalText { id, proposal, text }: &ProposalText) -> Markup {
    let body = html! {
        div.prompt {
            textarea.source name="text" rows="24" required aria-label="The plan as Markdown" { (text) }
            button { "Save the plan" }
        }
    };
    html! {
        details #edit {
            summary.more { "Edit the issues and criteria" }
            (forms::form("outcome.edit", &[("plan", id), ("proposal", proposal)], body))
        }
    }
}

pub fn ready(outcome: &Outcome) -> Markup {
    let body = html! {
        h2 { (counted(outcome.issues.len(), "proposed issue")) }
        ol.issues { @for issue in &outcome.issues { (proposed(issue)) } }
        (criteria::proposed(&outcome.conclusion.criteria))
        div.card.decide {
            p.soft { "Unticked issues are dropped for good." }
            div.actions {
                button name="assign" value="false" { "Only open the issues" }
                button.primary name="assign" value="true" { "Open these and assign agents" }
            }
        }
    };
    let proposal = outcome.proposal.as_deref().unwrap_or_default();
    // Without the empty `keep`, unticking every issue would open them all.
    forms::form("outcome.apply", &[("plan", &outcome.id), ("proposal", proposal), ("keep", "")], body)
}

fn proposed(ProposedIssue { position, issue, .. }: &ProposedIssue) -> Markup {
    html! {
        li.card id={ "issue-" (position) } {
            label {
                input type="checkbox" name="keep" value=(position) checked autocomplete="off";
                span.soft { "#" (position) }
                strong { (issue.title) }
            }
            div {
                p.meta {
                    @if issue.depends_on.is_empty() { (badges::named_badge(State::Ready, "Starts at once")) } @else {
                        span.badge data-tone="blocked" {
                            (badges::icon(State::Blocked)) "After"
                            @for earlier in &issue.depends_on { " " a href={ "#issue-" (earlier) } { "#" (earlier) } }
                        }
                    }
                    @for file in &issue.shared_files { span { "It shares " code { (file.path) } " with #" (file.with) } }
                    (labels(&issue.labels))
                }
                h3 { "Definition of done" }
                ul.points { @for point in &issue.done { li { (markdown::inline(point)) } } }
                @if !issue.files.is_empty() { h3 { "Files" } p { (log_cards::codes(&issue.files)) } }
                details { summary.more { "What the agent will be told" } (markdown::block(&issue.description())) }
            }
        }
    }
}
