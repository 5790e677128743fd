//! The pages' forms. Each posts to one operation, as the person who started the server.

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Extension, Json};
use serde_json::json;

use super::caller::Caller;
use super::context::{Routes, Shared};
use super::failure::{Answer, Parts};
use super::request::read_body;
use super::{fields, paths};
use crate::ops::{Endpoint, Role, Session};

pub fn routes() -> Routes {
    Routes::new().route("/do/{operation}", post(submit))
}

async fn submit(
    State(context): Shared,
    Extension(caller): Extension<Caller>,
    operation: Parts<String>,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    caller.require_person()?;
    let endpoint = Endpoint::named(&operation?)?;
    let (name, request) = (endpoint.name, fields::from_pairs(&endpoint, &read_body(&headers, body).await?)?);
    let call = move |session: &Session| {
        endpoint.call(session, Role::Person, request.into()).inspect(|_| session.share_behind())
    };
    let reply = context.session(None, call).await?;
    // Whoever asks for a plan wants to see the new one.
    let asks_for_a_plan =
        matches!(name, "outcome.new" | "outcome.replan" | "outcome.edit" | "outcome.retry" | "answer");
    let location = reply["plan"]["id"].as_str().filter(|_| asks_for_a_plan).map(paths::plan_path);
    Ok(Json(json!({ "location": location, "notices": reply["notices"] })).into_response())
}
