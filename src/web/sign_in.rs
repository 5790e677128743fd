//! The link that trades a key from the server's terminal for a person's token, and the way out again.
//!
//! A browser sends a cookie to every port of its host. So there is none: the page's script keeps the token in the
//! storage of this one origin, and sends it as a header.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json};
use serde_json::json;

use super::context::{Routes, Shared};
use super::failure::{Answer, Failure};
use super::guard::Caller;
use crate::error::{Code, Error, Result};
use crate::model::Key;
use crate::ops::token::{RevokeToken, Tokens, hash, secret};
use crate::ops::{Operation, Role};
use crate::store::Store;

const PATH: &str = "/sign-in";
pub const SIGN_OUT_PATH: &str = "/sign-out";

pub struct Keys {
    lasting: String,
    single_use: String,
    is_used: AtomicBool,
    generation: Option<String>,
    /// Where a browser keeps the token. Repositories take turns at one port, so each has a name of its own.
    pub storage_name: String,
}

impl Keys {
    pub fn new(store: &Store) -> Result<Self> {
        Ok(Self {
            lasting: secret()?,
            single_use: secret()?,
            is_used: AtomicBool::new(false),
            generation: Tokens::of(store).link_generation(),
            storage_name: format!("planr-{}", Key::derived(&[&store.folder().to_string_lossy()])),
        })
    }

    pub fn lasting_path(&self) -> String {
        format!("{PATH}?key={}", self.lasting)
    }

    pub fn single_use_path(&self) -> String {
        format!("{PATH}?key={}", self.single_use)
    }

    /// Hashes are compared, so that the time taken tells nothing about a key.
    fn accepts(&self, key: &str, tokens: &Tokens) -> bool {
        let given = hash(key);
        let is_first_use = || given == hash(&self.single_use) && !self.is_used.swap(true, Ordering::SeqCst);
        (given == hash(&self.lasting) || is_first_use()) && tokens.link_generation() == self.generation
    }
}

/// The link itself only brings the script, which then posts to it.
pub fn routes() -> Routes {
    Routes::new().route(PATH, get(async || refusal()).post(sign_in))
}

pub fn private_routes() -> Routes {
    Routes::new().route(SIGN_OUT_PATH, post(sign_out))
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
