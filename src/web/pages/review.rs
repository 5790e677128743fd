//! The review workspace: the queue, and one item's plan, evidence, diff and verdict.

use maud::{Markup, html};
use serde::Deserialize;

use super::forms::{self, Prompt};
use super::layout::{Layout, Page, Tab};
use super::parts::*;
use super::work_diff::WorkDiffSection;
use super::{badges, item, log_cards, outdated, panels, patch_table, review_queue};
use crate::error::{self, Result};
use crate::model::Status;
use crate::model::outcome::{Move, State};
use crate::model::record::Severity;
use crate::ops::item::{ShowItem, Shown, TraceItem};
use crate::ops::outcome::ChangeView;
use crate::ops::review::WorkUnderReview;
use crate::ops::view::{ItemView, LogView};
use crate::ops::work::Work;
use crate::ops::{Operation, Session};

#[derive(Deserialize)]
pub struct Choice {
    item: Option<String>,
    /// One file, on a page of its own.
    file: Option<String>,
    /// The work that the page which links to that file shows.
    commit: Option<String>,
}

pub fn page(session: &Session, layout: &Layout, choice: Choice) -> Result<Page> {
    let Some(name) = choice.item.or_else(|| layout.queue.first().map(str::to_owned)) else {
        let advice = html! {
            "Changes that are ready to merge, approvals, and work handed in with "
            (command(&error::command("done --review"))) " show up here."
        };
        let body = html! { header.head { h1 { "Review" } } (empty("Nothing waits for a review", advice)) };
        return Ok(Page::new(Tab::Review, "Review", body));
    };
    let named = ShowItem { item: name }.run(session)?.item;
    let target = named.reviews.unwrap_or(named.id);
    // It is read first, so that no decision names a later commit than the page shows.
    let reviewed = WorkUnderReview::read(session, &target)?;
    let WorkUnderReview { work, approval, change, open_review, .. } = &reviewed;
    let trace = TraceItem { item: target, limit: Some(200) }.run(session)?;
    let (shown, item) = (&trace.shown, &trace.shown.item);
    let (id, mut logs) = (item.id.as_str(), [&reviewed.review_logs[..], &trace.logs].concat());
    logs.sort_by_key(|log| std::cmp::Reverse(log.created_at));

    let changes = WorkDiffSection::read(session, id, work, choice.file.as_deref());
    let files = patch_table::parse(&changes.patch);
    let remarks: Vec<_> = trace.contexts.iter().rev().filter(|context| context.remark.is_some()).collect();
    let version = (!item.status.is_settled()).then(|| {
        // Until there is something to read or to decide, the page may change freely.
        let is_blank = work.commit().is_none() && files.is_empty() && !approval.is_open() && open_review.is_none();
        if is_blank { String::new() } else { changes.version(work) }
    });
    let diff_and_remarks = html! {
        (section("diff", "Changes", changes.show(id, work, &files, &remarks)))
        (section("annotations", "Annotations", html! {
            @for remark in remarks.iter().filter(|remark| !patch_table::has_line_for(&files, remark)) {
                (log_cards::context(remark))
            }
            (annotate(id))
        }))
    };
    // It offers no decision, since one file is not the work.
    if let Some(file) = &choice.file {
        let body = html! {
            div.stack #one-file data-seen=[version] {
                (outdated::notice("This work has changed."))
                header { p.crumbs { a href=(review_path(id)) { (item.title) } } h1 { (file) } }
                @if choice.commit.is_some_and(|seen| !work.stands_for(&seen)) {
                    div.notice { p { strong { "This is from a later version than the page that led here." } } }
                }
                (diff_and_remarks)
            }
        };
        return Ok(Page::new(Tab::Review, file, body));
    }
    let body = html! {
        div.workspace {
            aside { (section("queue", "Queue", review_queue::list(&layout.queue, id))) }
            div.stack id={ "review-" (id) } data-seen=[version] {
                (outdated::notice("This work has changed."))
                header {
                    @if let Some(plan) = &item.plan_id { p.crumbs { "Plan: " (plan_link(session, plan)?) } }
                    h1 { a href=(item_path(id)) { (item.title) } }
                    p.meta #status data-current {
                        @if change.is_none() { (badges::item_badge(item)) }
                        @if let Some(worker) = &item.worker_name { span { "by " (worker) } }
                        @if let Some(pull) = change.as_ref().and_then(|it| it.pull.as_ref()) { (maybe_link(pull)) }
                    }
                }
                @if let Some(change) = change {
                    div #runner data-current { (layout.runner_notice(std::slice::from_ref(change))) }
                    (panels::panel(change, landing(change, work)))
                }
                (verdict(shown, work, approval.is_open(), open_review.as_ref(), &logs))
                (panels::approval(shown, approval, work, html! {}))
                (item::description(shown))
                @let evidence = html! { (panels::findings(&reviewed)) @for log in &logs { (log_cards::log(log)) } };
                (section("logs", "Evidence", html! {
                    @if evidence.0.is_empty() { p.soft { "Nothing is logged yet." } } @else { (evidence) }
                }))
                (diff_and_remarks)
            }
        }
    };
    // Under `/review` itself, an update could put another item under the reader's hand.
    Ok(Page { address: Some(review_path(id)), ..Page::new(Tab::Review, format!("Review: {}", item.title), body) })
}

/// It names the commit on the page, so that no later one lands unseen.
fn landing(change: &ChangeView, work: &Work) -> Markup {
    let (label, class) =
        if change.state == State::Ready { ("Approve and land", "primary") } else { ("Land as it is", "") };
    let may_land = matches!(change.next_move, Some(Move::Land | Move::Retry | Move::Answer));
    html! {
        @if let Some(commit) = work.commit().filter(|_| may_land && work.is_change) {
            (forms::button("land", &[("item", &change.number), ("commit", commit)], label, class))
        }
    }
}

fn verdict(shown: &Shown, work: &Work, awaits_approval: bool, review: Option<&ItemView>, logs: &[LogView]) -> Markup {
    let panel = |state, label, text: &str, actions: Markup| {
        html! {
            section.card.panel #verdict data-tone=(badges::tone(state)) aria-label="Verdict" {
                (badges::named_badge(state, label)) p { (text) } div.actions { (actions) }
            }
        }
    };
    let Some(review) = review else {
        let is_over = shown.item.status == Status::InReview && !awaits_approval;
        let close = forms::button("close", &[("item", &shown.item.id), ("summary", "Reviewed")], "Close it", "primary");
        let text = "Its review is over, and it is still open.";
        return if is_over {
            panel(State::Ready, "Reviewed", text, close)
        } else {
            html! {}
        };
    };
    if review.status == Status::Pending {
        let link = html! { a.button href=(item_path(&review.id)) { "See what it waits for" } };
        return panel(
            State::Revising,
            "Changes pending",
            "The next review starts when the work before it is done.",
            link,
        );
    }
    let is_completion = |log: &LogView| {
        log.kind == crate::model::record::COMPLETION_LOG && log.item_id.as_ref() == Some(&shown.item.id)
    };
    let closes = logs.iter().any(is_completion) && !awaits_approval;
    let about = [("review", review.id.as_str()), ("commit", work.name())];
    let pass = [about, [("verdict", "complete"), ("close_target", if closes { "true" } else { "false" })]].concat();
    let reject = [&about[..], &[("verdict", "not-complete")]].concat();
    let actions = html! {
        (forms::button("review.close", &pass, "Approve", "primary"))
        (Prompt::new("findings", "What must change? It becomes a fix item.", "Send it back")
            .folded("Request changes", "review.close", &reject))
    };
    let text = match &review.worker_name {
        Some(worker) => format!("{worker} has picked this review."),
        None if closes => "Approving closes the item, and unblocks what waits for it.".to_owned(),
        None => "Approving passes the review. The item itself stays open.".to_owned(),
    };
    panel(State::Reviewing, "Your verdict", &text, actions)
}

fn annotate(id: &str) -> Markup {
    let fields = html! {
        div.prompt {
            textarea name="message" rows="2" required aria-label="Annotation"
                placeholder="What did you notice? A line number in the diff points this at its line." {}
            div.fields {
                input name="file" placeholder="File" aria-label="File" autocomplete="off";
                input name="line" type="number" min="1" placeholder="Line" aria-label="Line";
                select name="severity" aria-label="Severity" {
                    @for severity in Severity::ALL { option value=(severity) { (sentence(severity.word())) } }
                }
                button { "Annotate" }
            }
        }
    };
    forms::form("review.annotate", &[("item", id)], fields)
}
