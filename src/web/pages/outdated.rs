//! The parts of a page that a decision is about, which an update must not swap.
//!
//! Such a part has an id, and its version in `data-seen`. When that changes, `seen.js` keeps the old part and reveals
//! this notice in it. An empty version is a part that has nothing to keep yet.
//!
//! Within a kept part, an element with `data-current` is still updated, except for a `data-kept` element inside it.

use maud::{Markup, html};

pub fn notice(what: &str) -> Markup {
    html! {
        div.notice.newer role="status" {
            button type="button" data-show-newer { "Show the new version" }
            p { strong { (what) } " You are looking at the earlier version." }
        }
    }
}
