//! What needs a person, each with the page that answers it.

use maud::{Markup, html};

use super::badges;
use super::layout::Layout;
use super::parts::*;
use crate::model::outcome::State;
use crate::ops::inbox::Need;

const FEW: usize = 6;

fn path_of(need: &Need) -> Option<String> {
    match need.kind {
        "problem" | "runner" => None,
        "outcome" => Some(plan_path(&need.id)),
        _ if need.is_for_review() => Some(review_path(&need.id)),
        _ => Some(item_path(&need.id)),
    }
}

fn rows(needs: &[Need], with_commands: bool) -> Markup {
    html! {
        ul.rows.card {
            @for need in needs {
                li {
                    span.mark { (badges::icon(if need.kind == "ready" { State::Ready } else { State::NeedsYou })) }
                    div {
                        @if let Some(path) = path_of(need) {
                            a.row.clamped href=(path) { (need.title) }
                        } @else {
                            strong { (need.title) }
                        }
                        p.soft.clamped[!with_commands] { (sentence(&need.why)) }
                        @if with_commands || path_of(need).is_none() { p { (command(&need.command)) } }
                    }
                }
            }
        }
    }
}

pub fn all(needs: &[Need]) -> Markup {
    html! {
        @if needs.is_empty() { (empty("Nothing needs you", html! { a href="/" { "Back to the items" } })) }
        @else { h2 { "All that needs you" } (rows(needs, true)) }
    }
}

pub fn first_few(layout: &Layout) -> Markup {
    let count = layout.needs.len();
    let body = html! {
        @if count == 0 && layout.queue.total > 0 {
            a href="/review" { (counted(layout.queue.total, "item")) " to review" }
        }
        @else if count == 0 { p.soft { "Nothing waits for a person." } } @else {
            (rows(&layout.needs[..count.min(FEW)], false))
            a.more href="/?show=needs" { @if count > FEW { "Show all " (count) } @else { "Show with commands" } }
        }
    };
    section("needs", "Needs you", body)
}
