//! How each state looks. Each has a shape as well as a color, so that color alone never tells two apart.

use maud::{Markup, html};

use crate::model::Status;
use crate::model::outcome::State;
use crate::ops::view::ItemView;

/// The state's class in the style sheet, and what is drawn inside its ring.
fn look(state: State) -> (&'static str, &'static str) {
    match state {
        State::Blocked => ("blocked", ""),
        State::Waiting => ("waiting", "M8 4.8V8l2.2 1.4"),
        State::Open => ("open", ""),
        State::Working => ("working", "M7 5.8v4.4L10.5 8z"),
        State::Checking => ("checking", "M5.2 8h.01M8 8h.01M10.8 8h.01"),
        State::Reviewing => ("reviewing", "M8 6a2 2 0 100 4 2 2 0 000-4"),
        State::Revising => ("revising", "M11 8H5.2m2.2-2.4L5 8l2.4 2.4"),
        State::CatchingUp => ("catching-up", "M8 11V5.2M5.6 7.4 8 5l2.4 2.4"),
        State::Queued => ("queued", "M5.5 6.5h5m-5 3h5"),
        State::Ready => ("ready", "M5 8h5.8M8.6 5.6 11 8l-2.4 2.4"),
        State::NeedsYou => ("needs-you", "M8 4.8v3.6M8 11h.01"),
        State::Landed => ("landed", "m5.3 8.2 1.9 1.9 3.5-4"),
        State::Closed => ("closed", "m5.8 10.2 4.4-4.4"),
    }
}

pub fn tone(state: State) -> &'static str {
    look(state).0
}

pub fn icon(state: State) -> Markup {
    let (tone, shape) = look(state);
    html! {
        svg.icon data-tone=(tone) viewBox="0 0 16 16" aria-hidden="true" {
            circle cx="8" cy="8" r="6.5" {}
            @if !shape.is_empty() { path d=(shape) {} }
        }
    }
}

pub fn badge(state: State) -> Markup {
    named_badge(state, state.label())
}

pub fn named_badge(state: State, label: &str) -> Markup {
    html! { span.badge data-tone=(tone(state)) { (icon(state)) (label) } }
}

/// An item's status borrows the look of the state that is most like it.
pub fn of_status(status: Status) -> (State, &'static str) {
    match status {
        Status::Pending => (State::Blocked, "Pending"),
        Status::Ready => (State::Open, "Ready"),
        Status::Picked => (State::Queued, "Picked"),
        Status::Running => (State::Working, "Running"),
        Status::InReview => (State::Reviewing, "In review"),
        Status::Blocked => (State::Waiting, "Blocked"),
        Status::Failed => (State::NeedsYou, "Failed"),
        Status::Closed => (State::Landed, "Closed"),
        Status::ClosedPartial => (State::Ready, "Closed in part"),
        Status::Cancelled => (State::Closed, "Cancelled"),
    }
}

/// An item that a runner holds is only ever picked or running, so its change's state is shown instead.
pub fn of_item(status: Status, change_state: Option<State>) -> (State, &'static str) {
    change_state.map_or(of_status(status), |state| (state, state.label()))
}

pub fn item_badge(item: &ItemView) -> Markup {
    let (state, label) = of_item(item.status, item.change_state);
    named_badge(state, label)
}

/// A status where there is no room for its name.
pub fn mark(status: Status, change_state: Option<State>) -> Markup {
    let (state, label) = of_item(status, change_state);
    html! { span.mark role="img" title=(label) aria-label=(label) { (icon(state)) } }
}

/// One bar, shared out by count.
pub fn bar(shares: impl IntoIterator<Item = (State, u64)>) -> Markup {
    let mut end = 0;
    let shares = shares.into_iter().filter(|(_, count)| *count > 0);
    let shares: Vec<_> = shares
        .map(|(state, count)| {
            end += count;
            (state, end - count, count)
        })
        .collect();
    html! {
        svg.bar viewBox={ "0 0 " (end.max(1)) " 1" } preserveAspectRatio="none" aria-hidden="true" {
            @for (state, start, count) in shares { rect data-tone=(tone(state)) x=(start) width=(count) height="1" {} }
        }
    }
}
