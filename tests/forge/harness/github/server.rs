//! The GitHub stand-in's HTTP: tokens, pages and ETags.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Response, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::super::{OWNER, REPOSITORY, RUNNER, VISITOR};
use super::graphql;
use super::model::Model;
use super::routes::{self, Call};

/// Far below GitHub's, so that a small test crosses pages.
const PAGE_SIZE: usize = 3;

pub struct Canned {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

impl Canned {
    pub fn ok(body: Value) -> Self {
        Self { status: 200, headers: Vec::new(), body }
    }

    pub fn problem(status: u16, message: &str) -> Self {
        Self { status, ..Self::ok(json!({ "message": message })) }
    }

    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }
}

/// Serves at the returned URL until the runtime is dropped.
pub fn start(model: Arc<Mutex<Model>>) -> (Runtime, String) {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let serve = |router: Router<Arc<Mutex<Model>>>| {
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router.with_state(model.clone())).into_future());
        url
    };
    let (url, logs_url) = (serve(Router::new().fallback(handle)), serve(Router::new().fallback(download)));
    model.lock().unwrap().logs_url = logs_url;
    (runtime, url)
}

async fn download(State(model): State<Arc<Mutex<Model>>>, uri: Uri, headers: HeaderMap) -> Result<String, StatusCode> {
    let mut model = model.lock().unwrap();
    model
        .downloads
        .push(headers.iter().map(|(name, value)| format!("{name}: {}\n", value.to_str().unwrap())).collect());
    let log = model.logs.get(&uri.path()[1..].parse().unwrap()).filter(|_| uri.query() == Some("sig=signed"));
    log.cloned().ok_or(StatusCode::NOT_FOUND)
}

async fn handle(
    State(model): State<Arc<Mutex<Model>>>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response<String> {
    let mut model = model.lock().unwrap();
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let roots = [format!("/api/v3/repos/{REPOSITORY}"), "/api/v3/repositories/1".into()];
    let path = roots.iter().find_map(|root| uri.path().strip_prefix(root)).unwrap_or("/elsewhere");
    let path = if uri.path() == "/api/graphql" { "/graphql" } else { path };
    model.versions.insert(header("x-github-api-version").into());
    let request = format!("{method} {path}");
    let user =
        [OWNER, RUNNER, VISITOR].into_iter().find(|user| header("authorization") == format!("Bearer token-of-{user}"));

    let mut reply = if let Some(index) = model.canned.iter().position(|(start, _)| request.starts_with(start)) {
        model.canned.remove(index).1
    } else if header("user-agent").is_empty() {
        Canned::problem(403, "Request forbidden by administrative rules.")
    } else if user.is_some() && request == "POST /graphql" {
        graphql::answer(&mut model, &serde_json::from_str(&body).unwrap())
    } else if let Some(user) = user {
        let body = serde_json::from_str(&body).unwrap_or_default();
        let reply = routes::answer(&mut model, &Call { user, method: method.as_str(), path, query: &query, body });
        let site = model.advertised_url.clone().unwrap_or_else(|| format!("http://{}", header("host")));
        let filter: Vec<_> =
            uri.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("page=")).collect();
        let page = query.get("page").map_or(1, |page| page.parse().unwrap());
        cut_page(reply, page, &format!("{site}{}{path}?{}", roots[1], filter.join("&")))
    } else {
        Canned::problem(401, "Bad credentials")
    };

    if let Some(scopes) = model.scopes {
        reply = reply.with("x-oauth-scopes", scopes);
    }
    if method == Method::GET && reply.status == 200 {
        let etag = etag(&reply);
        reply.status = if header("if-none-match") == etag { 304 } else { 200 };
        reply = reply.with("etag", etag);
    }
    model.requests.push((request, reply.status));
    let response = Response::builder().status(reply.status).header("content-type", "application/json");
    let response = reply.headers.iter().fold(response, |response, (name, value)| response.header(*name, value));
    response.body(if reply.status == 304 { String::new() } else { reply.body.to_string() }).unwrap()
}

fn cut_page(mut reply: Canned, page: usize, url: &str) -> Canned {
    let pointer = if reply.body.get("check_runs").is_some() { "/check_runs" } else { "" };
    let Some(Value::Array(entries)) = reply.body.pointer_mut(pointer) else { return reply };
    let last = entries.len().div_ceil(PAGE_SIZE);
    *entries = entries.chunks(PAGE_SIZE).nth(page - 1).unwrap_or_default().to_vec();
    let links = [(page > 1, page - 1, "prev"), (page < last, page + 1, "next"), (page < last, last, "last")];
    let links: Vec<_> = links
        .iter()
        .filter(|link| link.0)
        .map(|(_, page, rel)| format!("<{url}&page={page}>; rel=\"{rel}\""))
        .collect();
    if links.is_empty() { reply } else { reply.with("link", links.join(", ")) }
}

/// Of the body alone, so a page keeps it when only its links change.
fn etag(reply: &Canned) -> String {
    let mut hasher = DefaultHasher::new();
    reply.body.to_string().hash(&mut hasher);
    format!("W/\"{:x}\"", hasher.finish())
}
