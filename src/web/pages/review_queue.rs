//! The list of what waits for a person's verdict.

use maud::{Markup, html};

use super::badges;
use super::parts::{review_path, sentence};
use crate::model::outcome::State;
use crate::ops::review::{Awaited, ReviewQueue};

pub fn list(queue: &ReviewQueue, current: &str) -> Markup {
    let unlisted = queue.total - queue.waiting.len();
    html! {
        @if queue.waiting.is_empty() { p.soft { "Nothing else waits for you." } } @else {
            ul.rows.card {
                @for it in &queue.waiting {
                    @let (state, why) = describe(&it.awaits);
                    li id={ "queued-" (it.id) } {
                        span.mark { (badges::icon(state)) }
                        div {
                            a.row.clamped href=(review_path(&it.id))
                                aria-current=[(it.id == current).then_some("true")] { (it.title) }
                            p.soft.clamped { (why) }
                        }
                    }
                }
            }
        }
        @if unlisted > 0 { p.more.soft { "And " (unlisted) " more." } }
    }
}

fn describe(awaited: &Awaited) -> (State, String) {
    match awaited {
        Awaited::Landing => (State::Ready, State::Ready.label().to_owned()),
        Awaited::Decision { why } => (State::NeedsYou, sentence(why)),
        Awaited::Review { reviewer: None } => (State::Reviewing, "Waits for a review".to_owned()),
        Awaited::Review { reviewer: Some(name) } => (State::Reviewing, format!("{name} is reviewing it")),
    }
}
