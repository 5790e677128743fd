//! What a search finds, below the item that its words name.

use maud::{Markup, html};

use super::parts::{empty, item_path};
use super::{badges, item_rows};
use crate::error::Result;
use crate::ops::input::DEFAULT_LIMIT;
use crate::ops::search::Search;
use crate::ops::view::lookups;
use crate::ops::{Operation, Session};

pub fn results(session: &Session, query: &str) -> Result<Markup> {
    let mut found = Search { query: query.to_owned(), limit: Some(DEFAULT_LIMIT) }.run(session)?.results;
    let named = lookups::item_named(session, query)?;
    found.retain(|it| named.as_ref().is_none_or(|named| named.id != it.id));
    Ok(html! {
        @if let Some(item) = &named { (item_rows::list(std::slice::from_ref(item))) }
        @if !found.is_empty() {
            ul.rows.card {
                @for it in &found {
                    li id={ "found-" (it.id) } {
                        @if let Some(status) = it.status { (badges::mark(status, None)) } @else { span.mark {} }
                        div {
                            @if let Some(id) = &it.item_id {
                                a.row href=(item_path(id)) { (it.title) }
                            } @else {
                                strong { (it.title) }
                            }
                            p.soft { (it.text) }
                        }
                        @if it.kind != "item" { span.label { (it.kind) } }
                    }
                }
            }
            @if found.len() + 1 >= DEFAULT_LIMIT {
                p.pager.soft { "These are the best matches. Add a word to narrow them." }
            }
        } @else if named.is_none() {
            (empty("Nothing matches", html! {
                "Every word must be there, in whole. Try fewer, or " a href="/" { "clear the search" } "."
            }))
        }
    })
}
