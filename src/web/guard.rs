//! What every request must pass, and the headers that every response carries.

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::caller::Caller;
use super::context::Shared;
use super::failure::{Answer, Failure};
use super::pages;
use super::request::header_text;
use crate::error::{Code, Error};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

fn wants_json(headers: &HeaderMap) -> bool {
    header_text(headers, header::ACCEPT).is_some_and(|types| types.starts_with("application/json"))
}

pub async fn admit(State(context): Shared, request: Request, next: Next) -> Response {
    let is_api = matches!(request.uri().path().split('/').nth(1), Some("v1" | "repos" | "openapi.json"));
    let wants_page = !is_api && !wants_json(request.headers());
    let mut response = match check_source(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => Failure::from(error).into_response(),
    };
    if let Some(failure) = response.extensions_mut().remove::<Failure>().filter(|_| wants_page) {
        response = (failure.status, pages::error_page(&failure, &context.keys.storage_name)).into_response();
    }
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Keeps out other sites that a browser has open, and names that were merely made to resolve to loopback.
fn check_source(request: &Request) -> Result<(), Error> {
    let headers = request.headers();
    let host = header_text(headers, header::HOST).unwrap_or_default();
    // Any port will do, so that a forwarded one works.
    let is_ours = |authority: &Authority| {
        ["127.0.0.1", "localhost", "[::1]"].contains(&authority.host().to_lowercase().as_str())
            && !authority.as_str().contains('@')
    };
    if !host.parse().is_ok_and(|host| is_ours(&host)) || !request.uri().authority().is_none_or(is_ours) {
        return Err(Error::new(Code::Forbidden, "this server answers only to 127.0.0.1 and localhost"));
    }
    let is_followed_link =
        request.method() == Method::GET && header_text(headers, "sec-fetch-dest") == Some("document");
    let is_from_elsewhere = header_text(headers, header::ORIGIN)
        .is_some_and(|origin| origin != format!("http://{host}"))
        || (matches!(header_text(headers, "sec-fetch-site"), Some("cross-site" | "same-site")) && !is_followed_link);
    if is_from_elsewhere {
        return Err(Error::new(Code::Forbidden, "this server takes no requests from other origins"));
    }
    Ok(())
}

pub async fn require_token(State(context): Shared, mut request: Request, next: Next) -> Answer {
    let Some(caller) = Caller::of(&context, request.headers()) else {
        let cause = match request.headers().contains_key(header::AUTHORIZATION) {
            true => "this token is unknown or revoked",
            false => "send a token as `Authorization: Bearer <token>`, or open the link that `serve` printed",
        };
        let error = Error::new(Code::Forbidden, cause).hint("token new --role write");
        return Err(Failure { status: StatusCode::UNAUTHORIZED, error });
    };
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
