//! Small pieces that many pages use.

use maud::{Markup, html};

use super::badges;
use crate::error::Result;
use crate::model::Timestamp;
pub use crate::model::counted;
use crate::ops::Session;
use crate::ops::input::{self, Paging};
use crate::ops::view::{Brief, clip, lookups};
use crate::store::now;
pub use crate::web::paths::*;

pub fn is_web_address(text: &str) -> bool {
    ["https://", "http://"].iter().any(|scheme| text.starts_with(scheme))
}

/// A link if `text` is a web address, and else the text.
pub fn maybe_link(text: &str) -> Markup {
    html! { @if is_web_address(text) { a href=(text) rel="noreferrer" { (text) } } @else { code { (text) } } }
}

/// A link to an outcome or a written plan, by its title.
pub fn plan_link(session: &Session, id: &str) -> Result<Markup> {
    let title = lookups::plan_title(session, id)?;
    Ok(html! { @if let Some(title) = title { a href=(plan_path(id)) { (clip(&title, 80)) } } @else { (id) } })
}

pub fn first(limit: usize) -> input::Page {
    input::Page { limit: Some(limit), offset: 0 }
}

pub fn everything() -> input::Page {
    first(usize::MAX)
}

/// Messages start in lower case, as a terminal has them.
pub fn sentence(text: &str) -> String {
    let starts_with_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(|c| c.is_alphabetic() || c == ':'));
    let (head, rest) = text.split_at(if starts_with_word { text.ceil_char_boundary(1) } else { 0 });
    head.to_uppercase() + rest
}

pub fn money(cost_usd: f64) -> String {
    if 0.0 < cost_usd && cost_usd < 0.01 { "< $0.01".to_owned() } else { format!("${cost_usd:.2}") }
}

pub fn command(line: &str) -> Markup {
    html! { code.command { (line) } }
}

pub fn ago(then: Timestamp) -> Markup {
    let text = match now().seconds_since(then) {
        ..60 => "just now".to_owned(),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds @ ..5_184_000 => format!("{} days ago", seconds / 86_400),
        _ => format!("{then:.10}"),
    };
    html! { time datetime=(then) title=(then) { (text) } }
}

pub fn labels(labels: &[String]) -> Markup {
    html! { @for label in labels { span.label { (label) } " " } }
}

pub fn section(id: &str, title: &str, body: Markup) -> Markup {
    html! { section id=(id) { h2 { (title) } (body) } }
}

pub fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.empty { strong { (title) } p { (advice) } } }
}

/// A section that lists items. It is empty if there are none.
pub fn briefs(id: &str, title: &str, briefs: &[Brief]) -> Markup {
    let list = html! {
        ul.briefs {
            @for brief in briefs {
                li { (badges::mark(brief.status, brief.change_state)) a href=(item_path(&brief.id)) { (brief.title) } }
            }
        }
    };
    html! { @if !briefs.is_empty() { (section(id, title, list)) } }
}

/// A row of a `dl.facts`, if there is a value.
pub fn fact(name: &str, value: Option<impl maud::Render>) -> Markup {
    html! { @if let Some(value) = value { div { dt { (name) } dd { (value) } } } }
}

pub fn pager(offset: usize, paging: Paging, path_at: impl Fn(usize) -> String) -> Markup {
    html! {
        @if offset > 0 || paging.next_offset.is_some() {
            nav.pager aria-label="More" {
                span.soft {
                    (offset.saturating_add(1).min(paging.total)) "–" (paging.next_offset.unwrap_or(paging.total))
                    " of " (paging.total)
                }
                @if offset > 0 {
                    a.button href=(path_at(offset.saturating_sub(input::DEFAULT_LIMIT))) rel="prev" { "Previous" }
                }
                @if let Some(next) = paging.next_offset { a.button href=(path_at(next)) rel="next" { "Next" } }
            }
        }
    }
}
