//! Items as the rows of a list.

use maud::{Markup, html};

use super::badges;
use super::parts::{ago, item_path, label_path};
use crate::ops::view::{ItemView, clip};

pub fn list(items: &[ItemView]) -> Markup {
    html! {
        ul.rows.card {
            @for item in items {
                @let (state, label) = badges::of_item(item.status, item.change_state);
                li id={ "item-" (item.id) } {
                    span.mark { (badges::icon(state)) }
                    div {
                        a.row href=(item_path(&item.id)) { (clip(&item.title, 200)) }
                        p.meta {
                            @for label in item.labels.iter().take(3) {
                                a.label href=(label_path(label)) tabindex="-1" { (clip(label, 30)) }
                            }
                            @if let Some(worker) = item.worker_name.as_ref().filter(|_| item.status.is_held()) {
                                span { (worker) }
                            }
                            @if let Some(assignee) = &item.assignee { span { "for " (clip(assignee.name(), 60)) } }
                            @if let Some(due) = item.due { span { "due " (due) } }
                            @if item.deferred_until > Some(crate::store::now()) { span { "deferred" } }
                            @if item.work_type != "code" { span { (clip(&item.work_type, 30)) } }
                            @if item.priority != 0 { span { "priority " (item.priority) } }
                            span { (label) }
                        }
                    }
                    (ago(item.updated_at))
                }
            }
        }
    }
}
