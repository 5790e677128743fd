//! The one error type: a code for scripts, a cause for people, and a next step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

static PROGRAM: std::sync::OnceLock<String> = std::sync::OnceLock::new();

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    NotFound,
    InvalidTransition,
    AlreadyClosed,
    BadRequest,
    Locked,
    ParseError,
    Forbidden,
    Unreachable,
    InternalError,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// A command that works as printed.
    pub hint: Option<String>,
    /// The cache failed, so the same call can succeed on a new one.
    #[serde(skip)]
    pub from_cache: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, from_cache: false }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(Code::BadRequest, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidTransition, message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::InternalError, message)
    }

    /// Suggests this program with `arguments`.
    pub fn hint(self, arguments: impl AsRef<str>) -> Self {
        self.hint_command(command(arguments))
    }

    /// Suggests any shell command.
    pub fn hint_command(self, command: impl Into<String>) -> Self {
        Self { hint: Some(command.into()), ..self }
    }

    /// Says what was being done, ahead of the cause.
    pub fn during(self, activity: impl std::fmt::Display) -> Self {
        Self { message: format!("{activity}: {}", self.message), ..self }
    }
}

/// Has hints name this program as its user typed it, in place of `git planr`.
pub fn set_program(invocation: String) {
    PROGRAM.get_or_init(|| invocation);
}

/// This program's command line with `arguments`.
pub fn command(arguments: impl AsRef<str>) -> String {
    format!("{} {}", PROGRAM.get().map_or("git planr", String::as_str), arguments.as_ref())
}

/// `text` as one word of a suggested command.
pub fn quoted(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).map(String::from).unwrap_or_default()
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|other: anyhow::Error| Self::internal(format!("{other:#}")))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let refused = matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem);
        Self::new(if refused { Code::Forbidden } else { Code::InternalError }, error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error.to_string())
    }
}
