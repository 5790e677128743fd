//! The stream of events, as server-sent events that resume from an id.

use std::convert::Infallible;

use axum::Extension;
use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::error::Result;
use crate::ops::feed::{self, Feed};
use crate::web::caller::Caller;
use crate::web::context::{Routes, Shared};
use crate::web::failure::Answer;
use crate::web::live::Listener;
use crate::web::request::header_text;

pub const PATH: &str = "/v1/events/stream";

pub fn routes() -> Routes {
    Routes::new().route(PATH, get(events))
}

async fn events(
    State(context): Shared,
    Extension(caller): Extension<Caller>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Answer {
    let query = query.unwrap_or_default();
    let after = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "after").map(|(_, id)| id.into());
    let after = header_text(&headers, "last-event-id").map(str::to_owned).or(after).filter(|id| !id.is_empty());

    let listener = Listener::new(context, caller);
    let missed = read(&listener, after).await?;
    let cursor = missed.cursor.clone();
    let first = messages(missed).into_iter().chain([marker("ready", &cursor)]);
    // A failure ends the stream, and the client resumes it.
    let later = stream::unfold((listener, cursor), async |(mut listener, cursor)| {
        listener.changed().await?;
        let feed = read(&listener, Some(cursor)).await.ok()?;
        let cursor = feed.cursor.clone();
        Some((stream::iter(messages(feed)), (listener, cursor)))
    });
    let all = stream::iter(first).chain(later.flatten()).map(Ok::<_, Infallible>);
    Ok(Sse::new(all).keep_alive(KeepAlive::default()).into_response())
}

async fn read(listener: &Listener, cursor: Option<String>) -> Result<Feed> {
    listener.context.session(None, move |session| feed::since(session, cursor.as_deref())).await
}

/// Only the last of a batch has the id, so a client that is cut off midway gets the whole batch again.
fn messages(feed: Feed) -> Vec<Event> {
    let Some(events) = feed.events else { return vec![marker("reset", &feed.cursor)] };
    let mut messages: Vec<_> = events.iter().map(|event| Event::default().data(json!(event).to_string())).collect();
    let last = messages.pop().map(|last| last.id(&feed.cursor));
    messages.extend(last);
    messages
}

fn marker(name: &str, cursor: &str) -> Event {
    Event::default().event(name).id(cursor).data(json!({ "cursor": cursor }).to_string())
}
