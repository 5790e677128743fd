//! One exchange with a server, and what its status means.

use std::io::{self, Read};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc2822;
use ureq::Agent;
use ureq::http::{HeaderMap, Method, Request};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::address::Origin;
use super::token::Token;
use super::{Error, Result, Settings};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BODY_BYTES: u64 = 64 << 20;
const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;
const MAX_MESSAGE_CHARS: usize = 500;
/// GitHub's advice for a limit that names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT_SECONDS: u64 = 24 * 60 * 60;

/// Takes a token only along with a path, so that it cannot go to any server but this one.
pub struct Transport {
    agent: Agent,
    pub origin: Origin,
    api_version: Option<&'static str>,
}

impl Transport {
    pub fn new(origin: Origin, api_version: Option<&'static str>, settings: &Settings) -> Result<Self> {
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("git-planr/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(trusted_roots(settings)?).build());
        if origin.is_loopback() {
            config = config.proxy(None);
        }
        Ok(Self { agent: config.build().into(), origin, api_version })
    }

    /// The link is a secret, so no error quotes more of it than its server.
    pub fn download<T>(&self, link: &str, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T> {
        let server = Origin::split(link).map(|(server, _)| server).filter(|server| self.origin.may_lead_to(server));
        let host = server.ok_or_else(|| Error::Unexpected("a download's link is not an https URL".into()))?.to_string();
        let unreachable = |reason: String| Error::Unreachable { host: host.clone(), reason };
        let response = self.agent.get(link).call().map_err(|_| unreachable("no answer".into()))?;
        tracing::debug!(host, status = response.status().as_u16(), "downloads from the forge");
        if !response.status().is_success() {
            return Err(unreachable(format!("status {}", response.status().as_u16())));
        }
        let mut body = response.into_body().into_reader().take(MAX_DOWNLOAD_BYTES);
        read(&mut body).map_err(|error| unreachable(error.kind().to_string()))
    }

    pub fn exchange(&self, call: &Call, path: &str, token: &Token) -> Result<Reply> {
        let span =
            tracing::warn_span!("forge", host = %self.origin, method = %call.method, resource = resource(call.path));
        let (_span, began) = (span.entered(), Instant::now());
        let reply = self.send(call, path, token);
        let ms = began.elapsed().as_millis();
        match &reply {
            Ok(reply) => tracing::debug!(ms, status = reply.status, "answered"),
            Err(_) => tracing::warn!(ms, "no answer"),
        }
        reply
    }

    fn send(&self, call: &Call, path: &str, token: &Token) -> Result<Reply> {
        let unreachable = |reason: String| Error::Unreachable { host: self.origin.to_string(), reason };
        let mut request = Request::builder()
            .method(&call.method)
            .uri(format!("{}{path}", self.origin))
            .header("accept", "application/vnd.github+json, application/json")
            .header("authorization", token.header());
        if let Some(version) = self.api_version {
            request = request.header("x-github-api-version", version);
        }
        if let Some(etag) = call.etag {
            request = request.header("if-none-match", etag);
        }
        let response = match call.body {
            Some(body) => {
                request.header("content-type", "application/json").body(body.to_string()).map(|it| self.agent.run(it))
            }
            None => request.body(()).map(|it| self.agent.run(it)),
        };
        let response = response.map_err(|error| Error::Unexpected(error.to_string()))?;
        let (head, body) = response.map_err(|error| unreachable(token.scrub(&error.to_string())))?.into_parts();
        let body = body.into_with_config().limit(MAX_BODY_BYTES).read_to_vec();
        Ok(Reply {
            request: format!("{} {}", call.method, call.path),
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.map_err(|error| unreachable(error.to_string()))?,
        })
    }
}

/// What sort of thing a path is about, such as `pulls`. The rest may name a branch, which is made from a user's text.
fn resource(path: &str) -> &str {
    let path = path.split('?').next().unwrap_or_default();
    match path.split_once("/repos/") {
        Some((_, below)) => below.split('/').nth(2).unwrap_or("repository"),
        None => path.rsplit('/').next().unwrap_or_default(),
    }
}

/// A company's own certificate authority is named as it is for git or OpenSSL.
fn trusted_roots(settings: &Settings) -> Result<RootCerts> {
    let named = ["GIT_SSL_CAINFO", "SSL_CERT_FILE"].into_iter().find_map(|name| Some((name, settings.variable(name)?)));
    let Some((name, path)) = named else { return Ok(RootCerts::WebPki) };
    let pem = std::fs::read(path).map_err(|error| Error::Settings(format!("cannot read {name} ({path}): {error}")))?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::from(certificates))
}

#[derive(Default)]
pub struct Call<'a> {
    pub method: Method,
    pub path: &'a str,
    pub body: Option<&'a Value>,
    pub etag: Option<&'a str>,
    /// A 302 is the answer, and is not followed.
    pub expects_link: bool,
}

#[derive(Clone)]
pub struct Reply {
    request: String,
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// This cached reply, with the headers that a 304 brought up to date.
    pub fn revalidated_by(mut self, unchanged: &Self) -> Self {
        self.headers.extend(unchanged.headers.clone());
        self
    }

    /// The error tells where parsing stopped and quotes nothing, since the text may hold anything.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Error::Unexpected(format!(
                "{} did not give the JSON of this forge's API (line {}, column {}); check planr.forge and planr.forgeUrl",
                self.request,
                error.line(),
                error.column()
            ))
        })
    }

    /// GraphQL fails with the status 200. Its errors are made those that REST has for the same causes.
    pub fn graphql_data<T: DeserializeOwned>(mut self, origin: &Origin, token: &Token) -> Result<T> {
        let whole: Value = self.json()?;
        let (status, body) = match whole["errors"].get(0) {
            None => (self.status, &whole["data"]),
            Some(error) => match error["type"].as_str() {
                Some("RATE_LIMITED" | "RATE_LIMIT") => (429, error),
                Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => (403, error),
                Some("NOT_FOUND") => (404, error),
                // An older server lacks a field.
                _ if error["extensions"]["code"] == "undefinedField" => (404, error),
                Some("INTERNAL" | "SERVICE_UNAVAILABLE") | None => (502, error),
                Some(_) => (422, error),
            },
        };
        (self.status, self.body) = (status, body.to_string().into_bytes());
        self.or_error(origin, token)?.json()
    }

    pub fn or_error(self, origin: &Origin, token: &Token) -> Result<Self> {
        if matches!(self.status, 200..300 | 304) {
            return Ok(self);
        }
        let message = token.scrub(&self.message());
        let message: String =
            message.chars().map(|c| if c.is_control() { ' ' } else { c }).take(MAX_MESSAGE_CHARS).collect();
        if let Some(wait) = self.rate_limit(&message) {
            return Err(Error::RateLimited { wait });
        }
        let (request, host) = (token.scrub(&self.request), origin.to_string());
        Err(match self.status {
            401 => Error::Unauthorized { host, found_in: token.found_in },
            403 => Error::Forbidden { request, message },
            404 => Error::NotFound { request },
            status @ (408 | 500..) => Error::Unreachable { host, reason: format!("status {status}: {message}") },
            status => Error::Rejected { request, status, message },
        })
    }

    fn message(&self) -> String {
        #[derive(Deserialize)]
        struct Problem {
            message: String,
            errors: Option<Vec<Value>>,
        }
        let Ok(problem) = self.json::<Problem>() else { return "no reason given".into() };
        let details = problem.errors.iter().flatten().map(|detail| match detail["message"].as_str() {
            Some(message) => format!("; {message}"),
            None => format!("; {detail}"),
        });
        details.fold(problem.message.clone(), |message, detail| message + &detail)
    }

    /// In the order that GitHub's documentation gives.
    fn rate_limit(&self, message: &str) -> Option<Duration> {
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        let number = |name| self.header(name)?.parse::<u64>().ok();
        let date =
            |name| u64::try_from(OffsetDateTime::parse(self.header(name)?, &Rfc2822).ok()?.unix_timestamp()).ok();
        // The server's clock, since ours may be off.
        let now = date("date").or_else(|| Some(SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs()))?;
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        match number("retry-after").or(date("retry-after").or(reset).map(|then| then.saturating_sub(now))) {
            Some(seconds) => Some(Duration::from_secs(seconds.clamp(1, LONGEST_WAIT_SECONDS))),
            None => (self.status == 429 || message.to_lowercase().contains("rate limit")).then_some(DEFAULT_WAIT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::resource;

    #[test]
    fn diagnostics_name_no_branch_and_no_query() {
        assert_eq!(resource("/api/v1/repos/acme/app/branches/planr%2Fsecret-title"), "branches");
        assert_eq!(resource("/repos/acme/app/pulls?head=acme:planr/secret-title"), "pulls");
        assert_eq!(resource("/repos/acme/app"), "repository");
        assert_eq!(resource("/api/v1/user"), "user");
    }
}
