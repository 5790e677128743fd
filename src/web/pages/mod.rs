//! Pages: typed templates over the operations' replies. A script fetches them, and keeps them current.

mod badges;
mod criteria;
mod forms;
mod graph;
mod inbox;
mod item;
mod item_rows;
mod layout;
mod log_cards;
mod map;
mod markdown;
mod outcome;
mod outdated;
mod panels;
mod parts;
mod patch_table;
mod plans;
mod proposal;
mod review;
mod review_queue;
mod search;
mod work_diff;
mod written_plans;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use axum::routing::get;
pub use layout::error_page;
use serde::de::DeserializeOwned;

use self::layout::{Layout, Page};
use super::context::{Routes, Shared};
use super::failure::{Answer, Parts};
use crate::error::{Error, Result};
use crate::ops::Session;

type Draw<T> = fn(&Session, &Layout, T) -> Result<Page>;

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
        let layout = Layout::read(session)?;
        Ok(layout.around(draw(session, &layout, asked)?))
    });
    Ok(page.await?.into_response())
}
