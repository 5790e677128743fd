//! Errors as responses.

use axum::extract::rejection::PathRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};

use crate::error::{Code, Error};

pub type Answer<T = Response> = Result<T, Failure>;

#[derive(Debug, Clone)]
pub struct Failure {
    pub status: StatusCode,
    pub error: Error,
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::BadRequest | Code::ParseError => StatusCode::BAD_REQUEST,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::InvalidTransition | Code::AlreadyClosed | Code::Locked => StatusCode::CONFLICT,
        Code::InternalError => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unreachable => StatusCode::BAD_GATEWAY,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: status_of(error.code), error }
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Error::bad_request(rejection.body_text()).into()
    }
}

impl IntoResponse for Failure {
    /// The failure is also attached as an extension, so that the guard can show a person a page in its place.
    fn into_response(self) -> Response {
        let body = Json(serde_json::json!({ "error": self.error }));
        (self.status, Extension(self), body).into_response()
    }
}

/// The parts of a route's path, with a bad one refused like any other bad input.
pub type Parts<T> = Result<axum::extract::Path<T>, PathRejection>;
