//! Items as the rows of a list.

use maud::{Markup, html};

use super::map::label_path;
use super::parts::{ago, item_path};
use super::{change, state};
use crate::error::Result;
use crate::model::outcome::State;
use crate::ops::Session;
use crate::ops::view::{ItemView, clip};

/// An item that a runner holds is only ever picked or running, so its change's state says more.
fn look(session: &Session, item: &ItemView) -> Result<(State, &'static str)> {
    let change = if item.status.is_held() { change::of(session, &item.id)? } else { None };
    Ok(change.map_or(state::of_status(item.status), |change| (change.state, change.state.label())))
}

pub fn of(session: &Session, items: &[ItemView]) -> Result<Markup> {
    Ok(html! {
        ul.rows.card {
            @for item in items {
                @let (state, standing) = look(session, item)?;
                li id={ "item-" (item.id) } {
                    span.mark { (state::icon(state)) }
                    div {
                        a.row href=(item_path(&item.id)) { (clip(&item.title, 200)) }
                        p.meta {
                            @for label in item.labels.iter().take(3) {
                                a.label href=(label_path(label)) tabindex="-1" { (clip(label, 30)) }
                            }
                            @if let Some(worker) = item.worker_id.as_ref().filter(|_| item.status.is_held()) {
                                span { (worker) }
                            }
                            @if item.work_type != "code" { span { (clip(&item.work_type, 30)) } }
                            @if item.priority != 0 { span { "priority " (item.priority) } }
                            span { (standing) }
                        }
                    }
                    (ago(item.updated_at))
                }
            }
        }
    })
}
