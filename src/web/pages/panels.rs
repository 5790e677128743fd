//! The panels that the item and review pages share: an item's change, its findings, its approval and its agents' log.

use maud::{Markup, html};

use super::badges;
use super::forms::{self, Prompt};
use super::parts::*;
use crate::error::{self, Result};
use crate::model::outcome::{Move, State};
use crate::model::record::Decision;
use crate::ops::item::Shown;
use crate::ops::outcome::{ChangeView, ShowLogs};
use crate::ops::review::WorkUnderReview;
use crate::ops::view::ApprovalView;
use crate::ops::work::Work;
use crate::ops::{Operation, Session};

const LOG_BYTES: usize = 32_000;

/// Where a change stands. `decision` is the buttons that the page puts first.
pub fn panel(change: &ChangeView, decision: Markup) -> Markup {
    let item = [("item", change.number.as_str())];
    let (is_asking, has_commit) = (change.next_move == Some(Move::Answer), change.commit.is_some());
    let can_retry = is_asking || change.next_move == Some(Move::Retry);
    html! {
        section.card.panel #change data-current data-tone=(badges::tone(change.state)) aria-label="The change" {
            (badges::badge(change.state))
            p.lines { (change.detail) }
            @if let Some(line) = change.command.as_ref().filter(|_| change.state == State::NeedsYou && !can_retry) {
                p { (command(line)) }
            }
            @if is_asking { (Prompt::new("text", "Your answer", "Answer").form("answer", &item)) }
            div.actions {
                div #decision data-kept { (decision) }
                @if can_retry { (forms::button("retry", &item, "Retry", "")) }
                @if has_commit && !change.state.is_final() {
                    (Prompt::new("message", "What should be different? Your annotations go along.", "Send it back")
                        .folded("Request changes", "revise", &item))
                } @else if can_retry && !is_asking || change.state.is_at_work() {
                    (Prompt::new("message", "What should the maker know?", "Send it")
                        .folded("Tell the maker", "revise", &item))
                }
                @if change.state.is_at_work() { (forms::button("stop", &item, "Stop", "")) }
            }
        }
    }
}

/// What a change's maker says of it, what its checks and its reviewer found, and the verdicts on the work.
pub fn findings(WorkUnderReview { summary, findings, verdicts, .. }: &WorkUnderReview) -> Markup {
    html! {
        @if summary.is_some() || !findings.is_empty() {
            article.card.entry #findings {
                @if let Some(summary) = summary { (super::markdown::block(summary)) }
                ol.timeline { @for event in findings { li { p { (event.text) } (ago(event.at)) } } }
            }
        }
        @if !verdicts.is_empty() {
            article.card.entry #verdicts {
                p.meta { strong { "Verdicts" } }
                ol.timeline { @for verdict in verdicts.iter().rev() { li { p { (verdict) } (ago(verdict.at)) } } }
            }
        }
    }
}

pub fn facts(change: &ChangeView) -> Markup {
    html! {
        (fact("Agent", change.agent.as_ref()))
        (fact(if change.pull_url().is_some() { "Pull request" } else { "Branch" }, change.pull.as_deref().map(maybe_link)))
        (fact("Cost", change.cost_usd.map(money)))
        (fact("Tokens", change.tokens))
    }
}

/// It is empty unless an approval holds the item. `look` leads to the work, on a page that does not show it.
pub fn approval(shown: &Shown, approval: &ApprovalView, work: &Work, look: Markup) -> Markup {
    let (item, is_denied) = ([("item", shown.item.id.as_str())], approval.status == Some(Decision::Denied));
    html! {
        @if approval.is_open() && !shown.item.status.is_settled() {
            section.card.panel #approval data-tone="needs-you" aria-label="Approval" {
                (badges::named_badge(State::NeedsYou, if is_denied { "Approval denied" } else { "Approval requested" }))
                p.lines { (approval.comment.as_deref().unwrap_or("It cannot close until a person approves.")) }
                p.soft {
                    @if let Some(commit) = work.commit() {
                        "An approval is for " code { (format!("{commit:.8}")) } ", and for no later work. " (look)
                    } @else {
                        "It has no commit yet, so an approval now is for whatever work follows."
                    }
                }
                div.actions {
                    (forms::button("approval.approve", &[item[0], ("commit", work.name())], "Give approval", "primary"))
                    @if !is_denied {
                        (Prompt::new("comment", "Why not?", "Deny approval").optional().dangerous()
                            .folded("Deny", "approval.deny", &item))
                    }
                }
            }
        }
    }
}

/// The end of what the agents of an item or an outcome printed on this machine, if anything.
pub fn log(session: &Session, id: &str, title: &str) -> Result<Markup> {
    let logs = ShowLogs { item: id.to_owned(), offset: None, max_bytes: Some(LOG_BYTES) }.run(session)?;
    let body = html! {
        div.terminal tabindex="0" role="region" aria-label=(title) { pre { (logs.log) } }
        @if logs.offset > 0 {
            p.more.soft { "This is its end. For all of it: " (command(&error::command(format!("logs {id}")))) }
        }
    };
    Ok(html! { @if !logs.log.trim().is_empty() { (section("agent-log", title, body)) } })
}
