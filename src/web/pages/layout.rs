//! The header and footer around every page, and the error page.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use super::forms;
use super::parts::{command, everything, sentence};
use crate::error::{self, Result};
use crate::model::counted;
use crate::model::outcome::State;
use crate::ops::inbox::{Need, ShowInbox};
use crate::ops::outcome::ChangeView;
use crate::ops::project::{ProjectReply, ShowProject};
use crate::ops::review::ReviewQueue;
use crate::ops::view::lookups;
use crate::ops::{Operation, Session};
use crate::web::assets;
use crate::web::failure::Failure;
use crate::web::paths::SIGN_OUT;

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Map,
    Plan,
    Review,
}

pub struct Page {
    pub tab: Tab,
    pub title: String,
    pub body: Markup,
    /// It shows a growing log, which changes although the map does not.
    pub is_busy: bool,
    /// The address that keeps showing this, where the one that was asked for would not.
    pub address: Option<String>,
}

impl Page {
    pub fn new(tab: Tab, title: impl Into<String>, body: Markup) -> Self {
        Self { tab, title: title.into(), body, is_busy: false, address: None }
    }
}

/// What the header of every page shows.
pub struct Layout {
    pub project: ProjectReply,
    pub needs: Vec<Need>,
    pub queue: ReviewQueue,
    pub has_runner: bool,
}

impl Layout {
    pub fn read(session: &Session) -> Result<Self> {
        let needs = ShowInbox { page: everything() }.run(session)?.inbox;
        Ok(Self {
            project: ShowProject {}.run(session)?,
            queue: ReviewQueue::read(session, &needs)?,
            has_runner: lookups::has_runner(session)?,
            needs,
        })
    }

    pub fn around(&self, page: Page) -> Markup {
        let name = &self.project.project.name;
        let tabs = [
            (Tab::Map, "/", "Map", 0),
            (Tab::Plan, "/plans", "Plan", 0),
            (Tab::Review, "/review", "Review", self.queue.total),
        ];
        let body = html! {
            div #page data-busy[page.is_busy] data-address=[&page.address] {
                header.top {
                    (brand(name))
                    nav aria-label="Pages" {
                        @for (tab, path, label, count) in tabs {
                            a href=(path) aria-current=[(tab == page.tab).then_some("page")] {
                                (label) @if count > 0 { " " span.count { (count) } }
                            }
                        }
                    }
                    div.end {
                        @if let Some(need) = self.held_up() {
                            a.runner.stuck href="/?show=needs" title=(need.why) { (need.title) }
                        } @else {
                            span.runner.on[self.has_runner] {
                                @if self.has_runner { "Runner active" } @else { "No runner" }
                            }
                        }
                        @if self.project.unsent > 0 {
                            span #unsent role="status" { (counted(self.project.unsent, "record")) " not shared yet" }
                        }
                        @if self.project.published { (forms::button("sync", &[], "Sync", "small")) }
                    }
                }
                main #main { (page.body) }
                footer { form method="post" action=(SIGN_OUT) { button.small { "Sign out" } } }
            }
            div #toasts role="status" {}
        };
        document(&format!("{} · {name}", page.title), None, body)
    }

    fn held_up(&self) -> Option<&Need> {
        self.needs.iter().find(|need| need.kind == "runner")
    }

    /// Says why no runner moves these changes on. It is empty if one does, or if they need none.
    pub fn runner_notice(&self, changes: &[ChangeView]) -> Markup {
        let is_waiting = changes.iter().any(|change| matches!(change.state, State::Waiting | State::Queued));
        html! {
            @if let Some(need) = self.held_up().filter(|_| changes.iter().any(ChangeView::depends_on_a_runner)) {
                div.notice #held-up {
                    p.lines { strong { (need.title) "." } " " (sentence(&need.why)) }
                    p { (command(&need.command)) }
                }
            } @else if is_waiting { (self.no_runner_notice()) }
        }
    }

    pub fn no_runner_notice(&self) -> Markup {
        html! {
            @if !self.has_runner {
                div.notice #no-runner {
                    p { strong { "No runner is active." } " Assigned work waits until one starts." }
                    p { (command(&error::command("run"))) " or " (command(&error::command("serve --run"))) }
                }
            }
        }
    }
}

fn brand(name: &str) -> Markup {
    html! { a.brand href="/" { img src=(assets::path("icon.svg")) alt="" width="22" height="22"; span { (name) } } }
}

/// With `storage_name`, the script looks there for a token, and tries the address again with it.
fn document(title: &str, storage_name: Option<&str>, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" data-storage=[storage_name] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) }
                link rel="icon" href=(assets::path("icon.svg"));
                link rel="stylesheet" href=(assets::path("style.css"));
                script type="module" src=(assets::path("page.js")) {}
            }
            body { a.skip href="#main" { "Skip to the content" } (body) }
        }
    }
}

/// It says nothing of the map, since its reader may be anybody.
pub fn error_page(Failure { status, error }: &Failure, storage_name: &str) -> Markup {
    let is_stranger = *status == StatusCode::UNAUTHORIZED;
    let title = match *status {
        StatusCode::UNAUTHORIZED => "Sign in",
        StatusCode::NOT_FOUND => "Not found",
        status if status.is_server_error() => "Something went wrong",
        _ => "That did not work",
    };
    let body = html! {
        header.top { (brand("git-planr")) }
        main #main {
            div.card.trouble {
                h1 { (title) }
                @if is_stranger {
                    p { "Open the sign-in link that this command printed in your terminal:" }
                    p { (command("git planr serve")) }
                    noscript { p { "These pages need JavaScript." } }
                    p.soft {
                        "Each run prints a new link, and signing out ends it. A script sends a token from "
                        code { "git planr token new" } "."
                    }
                } @else {
                    p { (sentence(&error.message)) }
                    @if let Some(hint) = error.hint.as_ref().filter(|_| *status != StatusCode::FORBIDDEN) {
                        p { (command(hint)) }
                    }
                    p { a.button href="/" { "Back to the map" } }
                }
            }
        }
    };
    document(title, is_stranger.then_some(storage_name), body)
}
