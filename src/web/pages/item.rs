//! One item: its text, its change, its evidence and its place in the map.

use maud::{Markup, html};

use super::forms::{self, Prompt};
use super::layout::{Layout, Page, Tab};
use super::parts::*;
use super::{badges, log_cards, markdown, outdated, panels};
use crate::error::Result;
use crate::model::Status;
use crate::ops::events::{EventList, ListEvents};
use crate::ops::item::{Shown, TraceItem};
use crate::ops::outcome::ChangeView;
use crate::ops::review::WorkUnderReview;
use crate::ops::view::{LinkView, lookups};
use crate::ops::{Operation, Session};

const MAX_EVENTS: usize = 30;

pub fn page(session: &Session, layout: &Layout, name: String) -> Result<Page> {
    let trace = TraceItem { item: name, limit: None }.run(session)?;
    let (shown, item) = (&trace.shown, &trace.shown.item);
    let id = item.id.as_str();
    let WorkUnderReview { work, approval, change, .. } = WorkUnderReview::read(session, id)?;
    let events = ListEvents { item: Some(item.id.clone()), since: None, page: first(MAX_EVENTS) }.run(session)?;
    let needs =
        layout.needs.iter().filter(|need| need.id == id && !["approval", "ready", "change"].contains(&need.kind));
    let body = html! {
        (heading(session, shown, actions(shown, change.as_ref()))?)
        div.split {
            div.stack #work {
                @if let Some(change) = &change {
                    (layout.runner_notice(std::slice::from_ref(change)))
                    (panels::panel(change, html! {
                        @if change.commit.is_some() {
                            a.button.primary[change.state.waits_for_a_person()] href=(review_path(id)) {
                                "See the diff"
                            }
                        }
                    }))
                }
                @let look = html! { a href=(review_path(id)) { "Read it" } };
                @let asked = panels::approval(shown, &approval, &work, look);
                @if !asked.0.is_empty() {
                    div.stack #asked data-seen=(work.version()) { (outdated::notice("This work has changed.")) (asked) }
                }
                @for need in needs {
                    div.notice { p { strong { (sentence(&need.why)) } } p { (command(&need.command)) } }
                }
                (description(shown))
                @if !trace.conversation.is_empty() {
                    (section("conversation", "Conversation", html! {
                        @for utterance in &trace.conversation { (log_cards::utterance(utterance)) }
                        (older(trace.conversation_total, trace.conversation.len()))
                    }))
                }
                (panels::log(session, id, "Agent log")?)
                @if !trace.logs.is_empty() {
                    (section("logs", "Evidence", html! {
                        @for log in &trace.logs { (log_cards::log(log)) } (older(trace.logs_total, trace.logs.len()))
                    }))
                }
                (section("notes", "Notes", html! {
                    (Prompt::new("text", "Leave a note for whoever works on this", "Add note")
                        .form("note.add", &[("item", id)]))
                    @for context in &trace.contexts { (log_cards::context(context)) }
                    (older(trace.contexts_total, trace.contexts.len()))
                }))
                (history(&events))
            }
            aside { (facts(shown, change.as_ref())) (neighbors(session, shown)?) }
        }
    };
    let is_busy = change.is_some_and(|change| change.state.is_at_work());
    Ok(Page { is_busy, ..Page::new(Tab::Map, &item.title, body) })
}

fn heading(session: &Session, Shown { item, .. }: &Shown, actions: Markup) -> Result<Markup> {
    Ok(html! {
        header.head {
            div {
                p.crumbs {
                    a href="/" { "Map" } @if let Some(plan) = &item.plan_id { " / " (plan_link(session, plan)?) }
                }
                h1 { (item.title) }
                p.meta { (badges::item_badge(item)) (command(&item.id)) }
            }
            div.actions.floating { (actions) }
        }
    })
}

fn actions(Shown { item, .. }: &Shown, change: Option<&ChangeView>) -> Markup {
    let (id, is_open) = (item.id.as_str(), !item.status.is_settled());
    let is_assignable =
        matches!(item.status, Status::Ready | Status::Pending | Status::Blocked) && item.reviews.is_none();
    html! {
        @if is_open {
            (Prompt::new("reason", "Why? Its unfinished children and reviews are cancelled too.", "Yes, cancel it")
                .optional().dangerous().folded("Cancel item", "item.cancel", &[("item", id), ("confirm", "true")]))
        }
        @if !is_open && change.is_none() || item.status == Status::Failed {
            (forms::button("item.reopen", &[("item", id)], "Reopen", ""))
        }
        @if item.status == Status::InReview || item.reviews.is_some() {
            a.button.primary href=(review_path(id)) { "Review" }
        }
        @if is_assignable && change.is_none() {
            (forms::button("assign", &[("items", id)], "Assign to agents", "primary"))
        }
    }
}

pub fn description(Shown { item, state, .. }: &Shown) -> Markup {
    html! {
        section #description aria-label="Description" {
            @if item.description.is_empty() {
                p.soft { "It has no description." }
            } @else {
                (markdown::block(&item.description))
            }
            dl.facts {
                (fact("Before", state.conditions.pre_condition.as_ref()))
                (fact("After", state.conditions.post_condition.as_ref()))
            }
        }
    }
}

fn older(total: usize, shown: usize) -> Markup {
    html! { @if total > shown { p.more.soft { "And " (total - shown) " older." } } }
}

fn history(list: &EventList) -> Markup {
    let body = html! {
        ol.timeline {
            @for event in &list.events {
                li id={ "event-" (event.id) } {
                    p { (sentence(&event.summary)) " " span.soft { (event.worker_name) } }
                    @if let Some(at) = event.at { (ago(at)) }
                }
            }
        }
        (older(list.paging.total, list.events.len()))
    };
    section("history", "History", body)
}

fn facts(Shown { item, state, .. }: &Shown, change: Option<&ChangeView>) -> Markup {
    let runtime = &state.runtime;
    let progress = runtime.progress_percent.filter(|_| item.status.is_held());
    let labels = html! { @for label in &item.labels { a.label href=(label_path(label)) { (label) } " " } };
    html! {
        dl.facts.card #facts {
            (fact("Worker", item.worker_name.as_ref()))
            (fact("Assignee", item.assignee.as_ref().map(ToString::to_string)))
            (fact("Due", item.due.map(|day| day.to_string())))
            (fact("Deferred until", item.deferred_until.map(|until| crate::store::calendar().spell(until))))
            (fact("Progress", progress.map(|percent| html! {
                progress max="100" value=(percent) {} " " (percent) "%"
            })))
            (fact("Last word", runtime.progress_note.as_ref()))
            (fact("Reason", state.recovery.reason.as_ref()))
            @if let Some(change) = change { (panels::facts(change)) }
            (fact("Commit", item.commit.as_ref().map(|commit| html! { code { (format!("{commit:.8}")) } })))
            (fact("Type", Some(&item.work_type)))
            (fact("Priority", Some(item.priority)))
            (fact("Labels", (!item.labels.is_empty()).then_some(labels)))
            (fact("Files", (!item.files.is_empty()).then(|| log_cards::codes(&item.files))))
            @for issue in &item.closes { (fact("Closes", Some(maybe_link(issue)))) }
            @for reference in &item.refs { (fact("Refers to", Some(maybe_link(reference)))) }
            (fact("Imported as", item.imported_id.as_ref()))
            (fact("Created", Some(ago(item.created_at))))
        }
    }
}

fn neighbors(session: &Session, shown: &Shown) -> Result<Markup> {
    let (id, links) = (&shown.item.id, &shown.links);
    let sources = |kind| links.iter().filter(move |it| it.kind == kind && it.to == *id).map(|it| &it.from);
    let targets = |kind| links.iter().filter(move |it| it.kind == kind && it.from == *id).map(|it| &it.to);
    let met = sources("blocks").filter(|id| shown.waits_for.iter().all(|unmet| unmet.id != **id));
    let groups: [(&str, &str, Vec<&String>); 6] = [
        ("parent", "Part of", shown.item.parent_item_id.iter().collect()),
        ("after", "Came after", met.collect()),
        ("blocks", "Unblocks", targets("blocks").collect()),
        ("target", "Review of", targets(LinkView::REVIEWS).collect()),
        ("reviews", "Reviews", sources(LinkView::REVIEWS).collect()),
        ("related", "Related", sources("related").chain(targets("related")).collect()),
    ];
    let known = lookups::briefs_by_id(session, &Vec::from_iter(groups.iter().flat_map(|(_, _, ids)| ids).copied()))?;
    let found = |ids: &[&String]| Vec::from_iter(ids.iter().filter_map(|id| known.get(*id).cloned()));
    Ok(html! {
        (briefs("waits", "Waits for", &shown.waits_for))
        (briefs("children", "Children", &shown.children))
        @for (id, title, ids) in &groups { (briefs(id, title, &found(ids))) }
    })
}
