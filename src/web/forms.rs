//! The pages' forms. Each posts to one operation, as the person who started the server.

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Redirect};
use axum::routing::post;
use axum::{Extension, Json};
use serde_json::json;

use super::context::{Routes, Shared};
use super::failure::{Answer, Parts};
use super::guard::{self, Caller};
use super::{fields, pages};
use crate::error::{Code, Error};
use crate::ops::{Endpoint, Role};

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
    if caller.grant.role != Role::Person {
        return Err(Error::new(Code::Forbidden, "forms are for a person's sign-in; a token calls /v1").into());
    }
    let endpoint = Endpoint::named(&operation?)?;
    let (name, request) = (endpoint.name, fields::from_pairs(&endpoint, &guard::read_body(&headers, body).await?)?);
    let reply = context.session(None, move |session| endpoint.call(session, Role::Person, request.into())).await?;
    let location = reply["plan"]["id"].as_str().filter(|_| name == "outcome.new").map(pages::plan_path);
    if guard::wants_json(&headers) {
        return Ok(Json(json!({ "location": location, "notices": reply["notices"] })).into_response());
    }
    Ok(Redirect::to(&location.or_else(|| page_of(&headers)).unwrap_or_else(|| "/".to_owned())).into_response())
}

/// Where a browser without scripts came from.
fn page_of(headers: &HeaderMap) -> Option<String> {
    let referrer: Uri = guard::text(headers, header::REFERER)?.parse().ok()?;
    Some(format!("/{}", referrer.path_and_query()?.as_str().trim_start_matches(['/', '\\'])))
}
