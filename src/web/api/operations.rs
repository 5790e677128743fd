//! `/v1`: one route for each operation of the catalog.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderValue, Method};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::ops::{Endpoint, Role, catalog};
use crate::store::random_key;
use crate::web::caller::Caller;
use crate::web::context::{Context, Routes};
use crate::web::failure::{Answer, Failure};
use crate::web::fields::{self, Fields};
use crate::web::request::{header_text, read_body};

pub const WORKER_HEADER: &str = "Planr-Worker";

pub fn path(endpoint: &Endpoint) -> String {
    format!("/v1/{}", endpoint.name.replace('.', "/"))
}

pub fn routes() -> Routes {
    catalog().into_iter().fold(Routes::new(), |routes, endpoint| {
        let methods = match endpoint.role {
            Role::Read => MethodFilter::GET.or(MethodFilter::POST),
            Role::Write | Role::Person => MethodFilter::POST,
        };
        let name = endpoint.name;
        routes.route(&path(&endpoint), on(methods, move |call: Call| async move { call.answer(name, |it| it).await }))
    })
}

/// A request for an operation, with its caller and its worker.
pub struct Call {
    pub context: Arc<Context>,
    pub fields: Fields,
    query: Option<String>,
    caller: Caller,
    worker: Option<String>,
}

impl FromRequest<Arc<Context>> for Call {
    type Rejection = Failure;

    async fn from_request(request: Request, context: &Arc<Context>) -> Answer<Self> {
        let (mut head, body) = request.into_parts();
        let caller = head.extensions.remove().ok_or_else(|| Error::internal("the route has no guard"))?;
        let mut fields = fields::from_json(&read_body(&head.headers, body).await?)?;
        let query = head.uri.query().filter(|query| !query.is_empty()).map(str::to_owned);
        if query.is_some() && head.method == Method::POST {
            return Err(Error::bad_request("a POST takes its fields as a JSON body, not in the query").into());
        }
        let worker = match fields.remove("worker_id") {
            None | Some(Value::Null) => header_text(&head.headers, WORKER_HEADER).map(str::to_owned),
            Some(Value::String(name)) => Some(name),
            Some(_) => return Err(Error::bad_request("`worker_id` must be a string").into()),
        };
        let worker = crate::ops::input::optional(worker.as_deref());
        Ok(Self { context: context.clone(), fields, query, caller, worker })
    }
}

impl Call {
    /// Runs the operation called `name`, and answers with what `shape` makes of its reply.
    pub async fn answer(mut self, name: &'static str, shape: fn(Value) -> Value) -> Answer {
        let (endpoint, token) = (Endpoint::named(name)?, self.caller.grant);
        if let Some(query) = &self.query {
            self.fields.extend(fields::from_pairs(&endpoint, query.as_bytes())?);
        }
        let (is_named, worker) = (self.worker.is_some(), self.worker.map_or_else(anonymous_worker, Ok)?);
        let reply = self.context.session(Some(worker.clone()), move |session| {
            if !is_named && name == "pick" {
                session.notice(format!("to work on this pick, send `{WORKER_HEADER}: {}`", session.worker()));
            }
            endpoint.call_with(session, &token, self.fields.into()).map(shape)
        });
        let mut response: Response = Json(reply.await?).into_response();
        if let Ok(worker) = HeaderValue::from_str(&worker) {
            response.headers_mut().insert(WORKER_HEADER, worker);
        }
        Ok(response)
    }
}

/// Callers may share a token, so one that gives no name is a new worker each time.
fn anonymous_worker() -> Result<String> {
    Ok(format!("http-{}", random_key()?))
}
