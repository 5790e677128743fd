//! From a query string or a form to an operation's request, by the types in its schema.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::ops::Endpoint;

pub type Fields = Map<String, Value>;

/// An empty body is an empty object.
pub fn from_json(body: &[u8]) -> Result<Fields> {
    if body.trim_ascii().is_empty() {
        return Ok(Fields::new());
    }
    serde_json::from_slice(body).map_err(|error| Error::bad_request(format!("the body is no JSON object: {error}")))
}

/// A list's name is repeated. An empty value is none, but does make its list an empty one.
pub fn from_pairs(endpoint: &Endpoint, encoded: &[u8]) -> Result<Fields> {
    let (schema, mut fields) = (endpoint.request_schema(), Fields::new());
    for (name, text) in form_urlencoded::parse(encoded) {
        let (property, text) = (&schema["properties"][&*name], text.replace("\r\n", "\n"));
        let is_list = allows(property, "array");
        let wanted = if is_list { &property["items"] } else { property };
        let value = (!text.is_empty()).then(|| typed(&name, wanted, text)).transpose()?;
        if !is_list {
            fields.extend(value.map(|value| (name.into_owned(), value)));
        } else if let Value::Array(list) = fields.entry(name).or_insert(Value::Array(Vec::new())) {
            list.extend(value);
        }
    }
    Ok(fields)
}

fn allows(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|it| it == kind))
}

fn typed(name: &str, schema: &Value, text: String) -> Result<Value> {
    let refusal = |wanted: &str| Error::bad_request(format!("`{name}` must be {wanted}"));
    if allows(schema, "integer") {
        text.trim().parse::<i64>().map(Value::from).map_err(|_| refusal("a whole number"))
    } else if allows(schema, "boolean") {
        text.parse::<bool>().map(Value::from).map_err(|_| refusal("true or false"))
    } else {
        Ok(text.into())
    }
}
