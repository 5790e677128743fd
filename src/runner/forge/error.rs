//! Why a call failed. No variant ever holds a token.

use std::time::Duration;

use super::MergeMethod;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error("no token for {host}: {advice}")]
    NoToken { host: String, advice: &'static str },
    #[error("{host} refused the token from {found_in}; it may have expired or been revoked")]
    Unauthorized { host: String, found_in: &'static str },
    /// Make no call before `wait` has passed.
    #[error("the forge's rate limit is reached; it lifts in {} s", wait.as_secs())]
    RateLimited { wait: Duration },
    /// The network or the server failed. A write may still have happened, and is safe to repeat.
    #[error("cannot reach {host}: {reason}")]
    Unreachable { host: String, reason: String },
    #[error("the token lacks a permission for {request}: {message}")]
    Forbidden { request: String, message: String },
    #[error("the forge has nothing at {request}, or hides it from this token")]
    NotFound { request: String },
    #[error("the forge rejected {request} with status {status}: {message}")]
    Rejected { request: String, status: u16, message: String },
    #[error("cannot land through pull requests: {0}")]
    CannotLand(String),
    #[error("the forge does not allow merge_method = \"{method}\" here; it allows {}", names(allowed))]
    MethodNotAllowed { method: MergeMethod, allowed: Vec<MergeMethod> },
    #[error("unexpected answer from the forge: {0}")]
    Unexpected(String),
}

impl Error {
    /// Whether the same call may succeed later without anybody's help.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::RateLimited { .. } | Self::Unreachable { .. })
    }
}

fn names(methods: &[MergeMethod]) -> String {
    if methods.is_empty() {
        return "none".into();
    }
    methods.iter().map(|method| format!("\"{method}\"")).collect::<Vec<_>>().join(", ")
}

/// Turns the failure to read something that a host may hide or lack into `None`.
pub(super) fn if_visible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Forbidden { .. } | Error::NotFound { .. }) => Ok(None),
        result => result.map(Some),
    }
}
