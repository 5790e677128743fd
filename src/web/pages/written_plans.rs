//! Written plans: Markdown files that items are built from.

use maud::{Markup, html};

use super::layout::{Page, Tab};
use super::parts::*;
use super::{badges, item_rows, markdown};
use crate::error::{self, Result};
use crate::model::outcome::State;
use crate::ops::item::ListItems;
use crate::ops::plan::{ListPlans, ShowPlan};
use crate::ops::{Operation, Session};

pub fn list(session: &Session) -> Result<Markup> {
    let plans = ListPlans { all: false, page: everything() }.run(session)?.plans;
    let rows = html! {
        ul.rows.card {
            @for it in plans.iter().rev() {
                li id={ "plan-" (it.plan.id) } {
                    span.mark {
                        (badges::icon(if it.total > 0 && it.settled == it.total { State::Landed } else { State::Open }))
                    }
                    div {
                        a.row href=(plan_path(&it.plan.id)) { (it.plan.title) }
                        p.meta {
                            span { (sentence(it.plan.stage.word())) " plan" }
                            @if it.total > 0 { span { (it.settled) " of " (it.total) " settled" } }
                        }
                    }
                }
            }
        }
    };
    Ok(html! { @if !plans.is_empty() { (section("written", "Written plans", rows)) } })
}

pub fn page(session: &Session, name: String) -> Result<Page> {
    let shown = ShowPlan { plan: name }.run(session)?;
    let (plan, counts) = (&shown.plan, &shown.remaining);
    let items = ListItems { plan: Some(plan.id.clone()), page: first(20), ..ListItems::default() }.run(session)?;
    let body = html! {
        header.head {
            div {
                p.crumbs { a href="/plans" { "Plan" } " / " (sentence(plan.stage.word())) " plan" }
                h1 { (plan.title) }
                p.meta { (command(&plan.id)) @if plan.archived { span.label { "archived" } } }
            }
        }
        div.split {
            div.stack {
                @for (index, file) in shown.files.iter().enumerate() {
                    details.card.file id={ "file-" (file.path) } open[index == 0] {
                        summary { code { (file.path) } }
                        (markdown::block(&file.text))
                    }
                }
            }
            aside {
                (section("items", "Items", html! {
                    @if counts.total == 0 {
                        p.soft { "No item is built from it yet." }
                        p.more { (command(&error::command(format!("plan check {}", plan.id)))) }
                    } @else {
                        (item_rows::list(&items.items))
                        a.more href=(plan_items_path(&plan.id)) {
                            (counts.settled) " of " (counts.total) " settled; show on the map"
                        }
                    }
                }))
            }
        }
    };
    Ok(Page::new(Tab::Plan, &plan.title, body))
}
