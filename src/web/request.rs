//! Reading a request's headers and body.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::{self, AsHeaderName, HeaderMap};
use futures_util::StreamExt;

use super::failure::{Answer, Failure};
use crate::error::Error;

const MAX_BODY_BYTES: usize = 1 << 20;

pub fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| str::from_utf8(value.as_bytes()).unwrap_or_default())
}

/// Reads the whole body. One that declares too large a length is refused without waiting for it.
pub async fn read_body(headers: &HeaderMap, body: Body) -> Answer<Bytes> {
    let declared = header_text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while declared.unwrap_or(0).max(bytes.len()) <= MAX_BODY_BYTES {
        let Some(chunk) = chunks.next().await else { return Ok(bytes.into()) };
        bytes.extend(chunk.map_err(|error| Error::bad_request(format!("the body broke off: {error}")))?);
    }
    if !headers.contains_key(header::EXPECT) || !bytes.is_empty() {
        // Many clients read no answer until they have sent everything.
        let discard = async move { while let Some(Ok(_)) = chunks.next().await {} };
        tokio::spawn(tokio::time::timeout(Duration::from_secs(5), discard));
    }
    let error = Error::bad_request(format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20));
    Err(Failure { status: StatusCode::PAYLOAD_TOO_LARGE, error })
}
