//! The link that trades a key from the server's terminal for a person's token, and the way out again.
//!
//! A browser sends a cookie to every port of its host. So there is none: the page's script keeps the token in the
//! storage of this one origin, and sends it as a header.

use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json};
use serde_json::json;

use super::caller::Caller;
use super::context::{Routes, Shared};
use super::failure::{Answer, Failure};
use super::paths::{SIGN_IN, SIGN_OUT};
use crate::error::{Code, Error};
use crate::ops::token::RevokeToken;
use crate::ops::{Operation, Role};

/// The link itself only brings the script, which then posts to it.
pub fn routes() -> Routes {
    Routes::new().route(SIGN_IN, get(async || refusal()).post(sign_in))
}

pub fn private_routes() -> Routes {
    Routes::new().route(SIGN_OUT, post(sign_out))
}

fn refusal() -> Failure {
    let cause = "this sign-in link is used up, has been revoked, or is from an earlier run";
    Failure { status: StatusCode::UNAUTHORIZED, error: Error::new(Code::Forbidden, cause).hint("serve") }
}

async fn sign_in(State(context): Shared, RawQuery(query): RawQuery, headers: HeaderMap) -> Answer {
    let key = query.as_deref().and_then(|it| it.strip_prefix("key=")).unwrap_or_default();
    let has_key = context.keys.accepts(key, &context.tokens);
    let token = match Caller::of(&context, &headers).filter(|caller| caller.grant.role == Role::Person) {
        Some(caller) => caller.token,
        None if has_key => context.tokens.sign_in()?.token,
        None => return Err(refusal()),
    };
    Ok(Json(json!({ "token": token })).into_response())
}

async fn sign_out(State(context): Shared, Extension(caller): Extension<Caller>) -> Answer {
    caller.require_person()?;
    context.session(None, |session| RevokeToken { token: caller.token }.run(session)).await?;
    Ok(Json(json!({ "location": "/" })).into_response())
}
