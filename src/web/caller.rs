//! Who sent a request, by the token that came with it.

use axum::http::header::{self, HeaderMap};

use super::context::Context;
use super::request::header_text;
use crate::error::{Code, Error};
use crate::ops::Role;
use crate::ops::token::Grant;

#[derive(Clone)]
pub struct Caller {
    pub grant: Grant,
    pub token: String,
}

impl Caller {
    pub fn of(context: &Context, headers: &HeaderMap) -> Option<Self> {
        let (scheme, token) = header_text(headers, header::AUTHORIZATION)?.split_once(' ')?;
        let token = scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())?;
        Some(Self { grant: context.tokens.check(token)?, token: token.to_owned() })
    }

    pub fn require_person(&self) -> Result<(), Error> {
        let refusal = || Error::new(Code::Forbidden, "forms are for a person's sign-in; a token calls /v1");
        (self.grant.role == Role::Person).then_some(()).ok_or_else(refusal)
    }

    /// A stream asks again, because its token may be revoked while it runs.
    pub fn has_valid_token(&self, context: &Context) -> bool {
        context.tokens.check(&self.token).is_some()
    }
}
