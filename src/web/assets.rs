//! The style, script and icon. They are part of the binary and say nothing of the map, so they need no token.

use std::sync::LazyLock;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;

use super::context::Routes;
use crate::model::Key;

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/frame.css"),
    include_str!("assets/parts.css"),
    include_str!("assets/controls.css"),
    include_str!("assets/lists.css"),
    include_str!("assets/text.css"),
    include_str!("assets/pages.css"),
    include_str!("assets/graph.css"),
    include_str!("assets/diff.css"),
);

const FILES: [(&str, &str, &str); 6] = [
    ("style.css", "text/css; charset=utf-8", STYLE),
    ("page.js", "text/javascript; charset=utf-8", include_str!("assets/page.js")),
    ("morph.js", "text/javascript; charset=utf-8", include_str!("assets/morph.js")),
    ("seen.js", "text/javascript; charset=utf-8", include_str!("assets/seen.js")),
    ("session.js", "text/javascript; charset=utf-8", include_str!("assets/session.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// It changes with the files, so a browser may keep them for good.
static VERSION: LazyLock<Key> = LazyLock::new(|| Key::derived(&FILES.map(|(_, _, content)| content)));

pub fn path(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub fn routes() -> Routes {
    FILES.into_iter().fold(Routes::new(), |routes, (name, kind, content)| {
        let headers = [(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")];
        routes.route(&path(name), get((headers, content)))
    })
}
