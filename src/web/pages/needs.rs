//! What needs a person, each with the page that answers it.

use maud::{Markup, html};

use super::frame::Frame;
use super::parts::*;
use super::state;
use crate::model::outcome::State;
use crate::ops::inbox::Need;

const FEW: usize = 6;

fn path_of(need: &Need) -> Option<String> {
    match need.kind {
        "problem" => None,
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
                    span.mark { (state::icon(if need.kind == "ready" { State::Ready } else { State::NeedsYou })) }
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

pub fn first_few(frame: &Frame) -> Markup {
    let count = frame.needs.len();
    let body = html! {
        @if count == 0 && frame.queue.total > 0 {
            a href="/review" { (counted(frame.queue.total, "item")) " to review" }
        }
        @else if count == 0 { p.soft { "Nothing waits for a person." } } @else {
            (rows(&frame.needs[..count.min(FEW)], false))
            a.more href="/?show=needs" { @if count > FEW { "Show all " (count) } @else { "Show with commands" } }
        }
    };
    section("needs", "Needs you", body)
}
