//! Calls on one repository's API: redirects, fresh tokens, conditional requests and paging.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::Method;

use super::address::{Address, Kind, Origin};
use super::token::Token;
use super::transport::{Call, Reply, Transport};
use super::{Error, Result, Settings};

const MAX_REDIRECTS: usize = 5;
/// Gitea sends fewer if its own limit is lower.
const PAGE_SIZE: usize = 100;
pub const MAX_PAGES: usize = 500;
const MAX_CACHED_BYTES: usize = 32 << 20;

/// Makes a name safe as one segment of a path or one value of a query.
pub fn escape(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// Paths are relative to the repository unless a method says otherwise.
pub struct Api {
    address: Address,
    pub settings: Settings,
    transport: Transport,
    root: String,
    token: Mutex<Token>,
    /// Replies with an ETag. GitHub does not count an unchanged one against the rate limit, which makes polling cheap.
    cache: Mutex<HashMap<String, Reply>>,
}

impl Api {
    pub fn new(address: Address, settings: Settings) -> Result<Self> {
        let (origin, root) = address.api();
        let token = Mutex::new(Token::find(&address, &settings)?);
        Ok(Self {
            transport: Transport::new(origin, address.api_version(), &settings)?,
            root,
            token,
            cache: Mutex::default(),
            address,
            settings,
        })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.fetch(&self.in_repository(path))?.json()
    }

    pub fn send(&self, method: Method, path: &str, body: &Value) -> Result<Reply> {
        self.call(&Call { method, path: &self.in_repository(path), body: Some(body), ..Call::default() })
    }

    pub fn header(&self, path: &str, name: &str) -> Result<Option<String>> {
        Ok(self.fetch(&self.in_repository(path))?.header(name).map(str::to_owned))
    }

    /// Asks GitHub's GraphQL API.
    pub fn query<T: DeserializeOwned>(&self, document: &str, variables: Value) -> Result<T> {
        let (path, body) = (self.address.graphql(), json!({ "query": document, "variables": variables }));
        let reply = self.call(&Call { method: Method::POST, path: &path, body: Some(&body), ..Call::default() })?;
        reply.graphql_data(&self.transport.origin, &lock(&self.token))
    }

    /// Reads a file that `path` redirects to. That link is its own credential, so its server gets no token.
    pub fn download<T>(&self, path: &str, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T> {
        let reply = self.call(&Call { path: &self.in_repository(path), expects_link: true, ..Call::default() })?;
        let link = reply.header("location").ok_or_else(|| Error::Unexpected(format!("{path} gave no link")))?;
        self.transport.download(link, read)
    }

    pub fn host(&self) -> String {
        self.transport.origin.to_string()
    }

    pub fn scrub(&self, text: &str) -> String {
        lock(&self.token).scrub(text)
    }

    pub fn git_has_our_token(&self) -> bool {
        let token = lock(&self.token).clone();
        token.is_gits(&self.address, &self.settings)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.list_within(path, |page| page)
    }

    /// For a list that each page wraps in an object.
    pub fn list_within<P: DeserializeOwned, T>(&self, path: &str, unwrap: fn(P) -> Vec<T>) -> Result<Vec<T>> {
        self.pages(&self.in_repository(path), unwrap)
    }

    /// For a list outside the repository.
    pub fn list_from_root<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages(&format!("{}{path}", self.root), |page| page)
    }

    fn in_repository(&self, path: &str) -> String {
        format!("{}/repos/{}{path}", self.root, self.address.repository)
    }

    fn pages<P: DeserializeOwned, T>(&self, path: &str, unwrap: fn(P) -> Vec<T>) -> Result<Vec<T>> {
        let size = match self.address.kind {
            Kind::GitHub => format!("per_page={PAGE_SIZE}"),
            Kind::Gitea => format!("limit={PAGE_SIZE}"),
        };
        let (path, filter) =
            path.split_once('?').map_or((path, size.clone()), |(path, q)| (path, format!("{q}&{size}")));
        let mut query = format!("{filter}&page=1");
        let mut items = Vec::new();
        for page in 1..=MAX_PAGES {
            let reply = self.fetch(&format!("{path}?{query}"))?;
            let before = items.len();
            items.extend(unwrap(reply.json()?));
            // Some of Gitea's lists give a total and no link.
            let total = reply.header("x-total-count").and_then(|count| count.parse().ok()).unwrap_or(0);
            // A full page keeps its ETag when another comes to follow it, and a 304 need not carry the new link.
            let more = items.len() - before == PAGE_SIZE || before < items.len() && items.len() < total;
            query = match reply.header("link").and_then(next_query) {
                Some(next) => next.into(),
                None if more => format!("{filter}&page={}", page + 1),
                None => return Ok(items),
            };
        }
        Err(Error::Unexpected(format!("{path} has more than {MAX_PAGES} pages")))
    }

    fn fetch(&self, path: &str) -> Result<Reply> {
        let cached = lock(&self.cache).get(path).cloned();
        let etag = cached.as_ref().and_then(|reply| reply.header("etag"));
        let reply = self.call(&Call { path, etag, ..Call::default() })?;
        if let Some(cached) = cached.filter(|_| reply.status == 304) {
            return Ok(cached.revalidated_by(&reply));
        }
        if reply.header("etag").is_some() {
            let mut cache = lock(&self.cache);
            if cache.values().map(|reply| reply.body.len()).sum::<usize>() > MAX_CACHED_BYTES {
                cache.clear();
            }
            cache.insert(path.into(), reply.clone());
        }
        Ok(reply)
    }

    /// A credential helper may have a new token for one that has expired.
    fn call(&self, call: &Call) -> Result<Reply> {
        let token = lock(&self.token).clone();
        let result = self.follow(call, &token);
        if matches!(result, Err(Error::Unauthorized { .. }))
            && let Ok(fresh) = Token::find(&self.address, &self.settings)
            && fresh != token
        {
            lock(&self.token).clone_from(&fresh);
            return self.follow(call, &fresh);
        }
        result
    }

    /// A renamed repository redirects within its server. Any other redirect is refused, or left to a download.
    fn follow(&self, call: &Call, token: &Token) -> Result<Reply> {
        let origin = &self.transport.origin;
        let mut path = call.path.to_string();
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.transport.exchange(call, &path, token)?;
            if call.expects_link && reply.status == 302 {
                return Ok(reply);
            }
            let Some(location) = reply.header("location").filter(|_| matches!(reply.status, 301 | 302 | 307 | 308))
            else {
                return reply.or_error(origin, token);
            };
            path = match Origin::split(location) {
                Some((to, path)) if to == *origin => path,
                None if location.starts_with('/') && !location.starts_with("//") => location.into(),
                elsewhere => {
                    let to = elsewhere.map_or("another server".into(), |(to, _)| token.scrub(&to.to_string()));
                    let advice = "if the forge has moved, update the remote or planr.forgeUrl";
                    return Err(Error::Settings(format!("{origin} redirects to {to}, which gets no token; {advice}")));
                }
            };
        }
        Err(Error::Unexpected(format!("{} redirects more than {MAX_REDIRECTS} times", call.path)))
    }
}

/// Only the query of the link to the next page is used. Its host is whatever the server believes its own to be.
fn next_query(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let (url, _) = links.find(|(_, parameters)| parameters.contains("rel=\"next\""))?;
    url.split_once('?').map(|(_, query)| query)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
