//! The map: its items by status, search, what needs a person, and the critical lane.

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Layout, Page, Tab};
use super::parts::*;
use super::{badges, forms, inbox, item_rows, search};
use crate::error::{self, Error, Result};
use crate::model::outcome::State;
use crate::model::{Counts, Status};
use crate::ops::input::{self, Paging};
use crate::ops::item::ListItems;
use crate::ops::map::{CriticalLane, Lane};
use crate::ops::view::{ItemView, clip, lookups};
use crate::ops::{Operation, Session};

/// This many steps of the critical lane are shown beside the list.
const ASIDE: usize = 6;
/// From done to not begun.
const ORDER: [Status; 10] = {
    use Status::*;
    [Closed, ClosedPartial, InReview, Running, Picked, Failed, Ready, Blocked, Pending, Cancelled]
};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    q: String,
    /// A status, `all`, `lane` or `needs`. Empty for all that is unfinished.
    show: String,
    label: String,
    plan: String,
    offset: usize,
}

impl Filter {
    fn path(&self) -> String {
        let offset = if self.offset == 0 { String::new() } else { self.offset.to_string() };
        map_path(&[("show", &self.show), ("label", &self.label), ("plan", &self.plan), ("offset", &offset)])
    }

    fn showing(&self, show: &str) -> String {
        Self { show: show.to_owned(), offset: 0, ..self.clone() }.path()
    }

    fn plan(&self) -> Option<String> {
        input::optional(Some(&self.plan))
    }

    fn page(&self) -> input::Page {
        input::Page { limit: None, offset: self.offset }
    }

    fn pager(&self, paging: Paging) -> Markup {
        pager(self.offset, paging, |offset| Self { offset, ..self.clone() }.path())
    }
}

pub fn page(session: &Session, layout: &Layout, filter: Filter) -> Result<Page> {
    let counts = lookups::counts(session, filter.plan().as_deref())?;
    let lane = |page| Lane { critical: true, plan: filter.plan(), page }.run(session);
    let is_searching = !filter.q.trim().is_empty();
    let list = match filter.show.as_str() {
        _ if is_searching => search::results(session, &filter.q)?,
        "needs" => {
            let (page, paging) = filter.page().of_list(layout.needs.clone());
            html! { (inbox::all(&page)) (filter.pager(paging)) }
        }
        "lane" => lane(filter.page()).map(|lane| items(&lane.critical, lane.paging, &filter, &counts))?,
        show => {
            let status =
                (!["", "all"].contains(&show)).then(|| show.parse()).transpose().map_err(Error::bad_request)?;
            let (open, label) = (show.is_empty(), Vec::from_iter(input::optional(Some(&filter.label))));
            let (status, plan, page) = (Vec::from_iter(status), filter.plan(), filter.page());
            let list = ListItems { status, open, label, plan, page, ..ListItems::default() }.run(session)?;
            items(&list.items, list.paging, &filter, &counts)
        }
    };
    let chip = |show: &str, state: Option<State>, label: &str, count: u64| {
        html! {
            a.chip href=(filter.showing(show)) aria-current=[(filter.show == show && !is_searching).then_some("true")] {
                @if let Some(state) = state { (badges::icon(state)) }
                (label) " " @if filter.label.is_empty() { span.soft { (count) } }
            }
        }
    };
    let body = html! {
        header.head {
            div { h1 { "Map" } p.soft { (counts.settled) " of " (counted(counts.total as usize, "item")) " settled" } }
            div.actions.floating { (new_item()) a.button.primary href="/plans" { "Plan an outcome" } }
        }
        (badges::bar(ORDER.map(|status| (badges::of_status(status).0, counts.of(status)))))
        div.split {
            div #work {
                form #search role="search" action="/" {
                    input type="search" name="q" value=(filter.q) placeholder="Search items, logs and notes"
                        aria-label="Search" aria-keyshortcuts="/" autocomplete="off";
                    kbd aria-hidden="true" { "/" }
                }
                nav.chips aria-label="Filter" {
                    (chip("", None, "Unfinished", counts.total - counts.settled))
                    @for status in Status::ALL.iter().copied().filter(|status| counts.of(*status) > 0) {
                        @let (state, label) = badges::of_status(status);
                        (chip(status.word(), Some(state), label, counts.of(status)))
                    }
                    (chip("all", None, "All", counts.total))
                    @for (name, value) in [("Label", &filter.label), ("Plan", &filter.plan)] {
                        @if !value.is_empty() {
                            a.chip href="/" aria-current="true" title="Clear this filter" {
                                (name) ": " (clip(value, 40)) " ×"
                            }
                        }
                    }
                }
                div #list { (list) }
            }
            aside.first[!layout.needs.is_empty() && !is_searching && filter.show.is_empty()] {
                (inbox::first_few(layout))
                (critical_lane(&lane(first(ASIDE))?, &filter))
            }
        }
    };
    Ok(Page::new(Tab::Map, "Map", body))
}

fn new_item() -> Markup {
    let fields = html! {
        div.prompt {
            input name="title" required placeholder="Title" aria-label="Title" autocomplete="off";
            textarea name="description" rows="3" placeholder="What to do, and how to tell that it is done"
                aria-label="Description" {}
            button.primary { "Add to the map" }
        }
    };
    forms::folded("New item", forms::form("item.create", &[], fields))
}

fn items(items: &[ItemView], paging: Paging, filter: &Filter, counts: &Counts) -> Markup {
    let is_all_done = counts.settled == counts.total && filter.show.is_empty();
    html! {
        @if counts.total == 0 {
            (empty("The map is empty", html! {
                a href="/plans" { "Write a brief" } " and let an agent plan it, or add an item yourself: "
                (command(&error::command("item create 'First item'")))
            }))
        } @else if items.is_empty() {
            @let title = if is_all_done { "Everything is settled" } else { "No item is like that" };
            (empty(title, html! { a href="/?show=all" { "Show all items" } }))
        } @else {
            @if filter.show == "lane" { h2 { "Critical lane, from first to last" } }
            (item_rows::list(items))
        }
        (filter.pager(paging))
    }
}

fn critical_lane(lane: &CriticalLane, filter: &Filter) -> Markup {
    let body = html! {
        @if lane.paging.total < 2 { p.soft { "No unfinished item waits for another." } } @else {
            ol.briefs.lane {
                @for item in &lane.critical {
                    li { (badges::mark(item.status, item.change_state)) a href=(item_path(&item.id)) { (clip(&item.title, 120)) } }
                }
            }
            @if lane.paging.next_offset.is_some() {
                a.more href=(filter.showing("lane")) { "Show all " (lane.paging.total) " steps" }
            }
        }
    };
    section("lane", "Critical lane", body)
}
