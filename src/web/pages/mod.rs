//! Pages: typed templates over the operations' replies. A script fetches them, and keeps them current.

mod change;
mod changes;
mod diff;
mod forms;
mod frame;
mod graph;
mod item;
mod map;
mod markdown;
mod memory;
mod needs;
mod outcome;
mod parts;
mod plans;
mod proposal;
mod queue;
mod review;
mod rows;
mod search;
mod seen;
mod state;
mod written;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use axum::routing::get;
pub use frame::trouble;
pub use parts::plan_path;
use serde::de::DeserializeOwned;

use self::frame::{Frame, Page};
use super::context::{Routes, Shared};
use super::failure::{Answer, Parts};
use crate::error::{Error, Result};
use crate::ops::Session;

type Draw<T> = fn(&Session, &Frame, T) -> Result<Page>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/", get(|context, query| by_query(context, query, map::page)))
        .route("/plans", get(|context, query| by_query(context, query, plans::list)))
        .route("/review", get(|context, query| by_query(context, query, review::page)))
        .route("/plans/{plan}", get(|context, name| by_name(context, name, plans::one)))
        .route("/items/{item}", get(|context, name| by_name(context, name, item::page)))
}

async fn by_query<T>(context: Shared, query: Result<Query<T>, QueryRejection>, draw: Draw<T>) -> Answer
where
    T: DeserializeOwned + Send + 'static,
{
    serve(context, query.map_err(|rejection| Error::bad_request(rejection.body_text()))?.0, draw).await
}

async fn by_name(context: Shared, name: Parts<String>, draw: Draw<String>) -> Answer {
    serve(context, name?.0, draw).await
}

async fn serve<T: Send + 'static>(State(context): Shared, asked: T, draw: Draw<T>) -> Answer {
    let page = context.session(None, move |session| {
        let frame = Frame::read(session)?;
        Ok(frame.around(draw(session, &frame, asked)?))
    });
    Ok(page.await?.into_response())
}
