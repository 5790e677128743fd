//! The OpenAPI document, generated from the catalog's types.

use axum::Json;
use axum::routing::get;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{events, operations, plans};
use crate::error::{Error, Result};
use crate::ops::events::Event;
use crate::ops::outcome::Outcome;
use crate::ops::{Endpoint, Role, catalog};
use crate::web::context::Routes;
use crate::web::failure::Failure;

pub fn routes() -> Routes {
    Routes::new().route("/openapi.json", get(async || document().map(Json).map_err(Failure::from)))
}

fn document() -> Result<Value> {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut schemas = settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = Map::new();
    for endpoint in catalog() {
        let reply = (endpoint.reply_schema)(&mut schemas).to_value();
        let mut methods = json!({ "post": operation(&endpoint, "post", "", &reply) });
        if endpoint.role == Role::Read {
            methods["get"] = operation(&endpoint, "get", "", &reply);
        }
        paths.insert(operations::path(&endpoint), methods);
    }
    let (plan, plan_id) = (json!(schemas.subschema_for::<Outcome>()), object_of("plan_id", json!({"type": "string"})));
    for (path, method, name, reply) in [
        (plans::CREATE, "post", "outcome.new", &plan_id),
        (plans::GET, "get", "outcome.show", &plan),
        (plans::APPLY, "post", "outcome.apply", &plan),
    ] {
        paths.insert(path.to_owned(), json!({ method: operation(&Endpoint::named(name)?, method, path, reply) }));
    }
    paths.insert(events::PATH.to_owned(), json!({ "get": stream(&mut schemas) }));
    let error = object_of("error", json!(schemas.subschema_for::<Error>()));
    Ok(json!({
        "openapi": "3.1.0",
        "info": { "title": "git-planr", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "parameters": { "Worker": {
                "name": operations::WORKER_HEADER,
                "in": "header",
                "description": "Who holds picks and signs records. Without it, each request is a new worker.",
                "schema": { "type": "string" },
            } },
            "responses": { "Error": { "description": "A refusal or a failure", "content": content(&error) } },
            "schemas": schemas.take_definitions(true),
        },
    }))
}

/// The fields that `template` names are in the path, and the rest in the query or the body.
fn operation(endpoint: &Endpoint, method: &str, template: &str, reply: &Value) -> Value {
    let in_path: Vec<_> = template.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')).collect();
    let mut request = endpoint.request_schema();
    let mut properties = request["properties"].as_object().cloned().unwrap_or_default();
    let mut required = request["required"].as_array().cloned().unwrap_or_default();
    properties.retain(|name, _| !in_path.contains(&name.as_str()));
    required.retain(|name| in_path.iter().all(|it| name != it));

    let mut parameters = vec![json!({ "$ref": "#/components/parameters/Worker" })];
    parameters.extend(in_path.iter().map(|name| parameter(name, "path", true, &json!({"type": "string"}))));
    let group = if template.is_empty() { endpoint.name.split('.').next().unwrap_or_default() } else { "repos" };
    let prefix = if template.is_empty() { "" } else { "repos_" };
    let mut operation = json!({
        "operationId": format!("{method}_{prefix}{}", endpoint.name.replace('.', "_")),
        "summary": request["description"].as_str().unwrap_or(endpoint.name),
        "description": format!("Needs the role `{}`.", endpoint.role),
        "tags": [group],
        "responses": responses(content(reply)),
    });
    if method == "get" {
        let is_required = |name: &str| required.iter().any(|it| it == name);
        parameters.extend(properties.iter().map(|(name, it)| parameter(name, "query", is_required(name), it)));
    } else {
        let has_required = !required.is_empty();
        (request["properties"], request["required"]) = (properties.into(), required.into());
        operation["requestBody"] = json!({ "required": has_required, "content": content(&request) });
    }
    operation["parameters"] = parameters.into();
    operation
}

fn parameter(name: &str, place: &str, required: bool, schema: &Value) -> Value {
    json!({ "name": name, "in": place, "required": required, "schema": schema })
}

fn stream(schemas: &mut SchemaGenerator) -> Value {
    let cursor = |name: &str, place: &str| parameter(name, place, false, &json!({ "type": "string" }));
    json!({
        "operationId": "get_events_stream",
        "summary": "Follow what happens, as server-sent events",
        "description": "`ready` follows what was missed; `reset` says that the id to resume from is unknown.",
        "tags": ["event"],
        "parameters": [cursor("Last-Event-ID", "header"), cursor("after", "query")],
        "responses": responses(json!({ "text/event-stream": { "schema": schemas.subschema_for::<Event>() } })),
    })
}

fn responses(content: Value) -> Value {
    json!({
        "200": { "description": "Done", "content": content }, "default": { "$ref": "#/components/responses/Error" }
    })
}

fn content(schema: &Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn object_of(name: &str, schema: Value) -> Value {
    json!({ "type": "object", "required": [name], "properties": { name: schema } })
}
