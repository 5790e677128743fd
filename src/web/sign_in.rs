//! The link that trades a key from the server's terminal for a person's cookie.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;

use super::context::{Routes, Shared};
use super::failure::{Answer, Failure};
use super::guard::Caller;
use crate::error::{Code, Error, Result};
use crate::model::Key;
use crate::ops::Role;
use crate::ops::token::{hash, secret};
use crate::store::Store;

const PATH: &str = "/sign-in";
const LIFETIME_SECONDS: u64 = 30 * 24 * 3600;

pub struct Keys {
    lasting: String,
    single_use: String,
    is_used: AtomicBool,
    /// Cookies know no ports, so each repository's has a name of its own.
    cookie: String,
}

impl Keys {
    pub fn new(store: &Store) -> Result<Self> {
        let cookie = format!("planr-{}", Key::derived(&[&store.folder().to_string_lossy()]));
        Ok(Self { lasting: secret()?, single_use: secret()?, is_used: AtomicBool::new(false), cookie })
    }

    pub fn lasting_path(&self) -> String {
        format!("{PATH}?key={}", self.lasting)
    }

    pub fn single_use_path(&self) -> String {
        format!("{PATH}?key={}", self.single_use)
    }

    pub fn cookie_in<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        // Other programs on this host set cookies too, and theirs need not be text.
        let cookies =
            headers.get_all(header::COOKIE).into_iter().flat_map(|all| all.as_bytes().split(|it| *it == b';'));
        cookies
            .filter_map(|it| str::from_utf8(it).ok())
            .find_map(|it| it.trim().strip_prefix(&self.cookie)?.strip_prefix('='))
    }

    /// Hashes are compared, so that the time taken tells nothing about a key.
    fn accepts(&self, key: &str) -> bool {
        let given = hash(key);
        given == hash(&self.lasting) || (given == hash(&self.single_use) && !self.is_used.swap(true, Ordering::SeqCst))
    }
}

pub fn routes() -> Routes {
    Routes::new().route(PATH, get(sign_in))
}

async fn sign_in(State(context): Shared, RawQuery(query): RawQuery, headers: HeaderMap) -> Answer {
    let has_key = context.keys.accepts(query.as_deref().and_then(|it| it.strip_prefix("key=")).unwrap_or_default());
    if Caller::of(&context, &headers).is_some_and(|caller| caller.grant.role == Role::Person) {
        return Ok(Redirect::to("/").into_response());
    }
    if !has_key {
        let error =
            Error::new(Code::Forbidden, "this sign-in link is used up, or is from an earlier run").hint("serve");
        return Err(Failure { status: StatusCode::UNAUTHORIZED, error });
    }
    let token = context.tokens.issue(Role::Person, Some("browser".to_owned()), Some(LIFETIME_SECONDS))?.token;
    let cookie = format!("{}={token}; Path=/; Max-Age={LIFETIME_SECONDS}; HttpOnly; SameSite=Lax", context.keys.cookie);
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}
