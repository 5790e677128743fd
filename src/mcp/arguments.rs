//! From a tool's flat arguments to one operation's request.

use serde_json::{Map, Value, json};

use super::schema::{Request, type_of};
use crate::error::{Error, Result};

pub fn request(action: &str, schema: &Request, arguments: Map<String, Value>) -> Result<Value> {
    let mut request = Map::new();
    for (name, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
        let value = match (schema.field(&name).map(type_of), value) {
            // Some models fill in every field of a tool, with blanks for those of its other actions.
            (None, value) if is_blank(&value) => continue,
            (None, _) => {
                let fields: Vec<_> = schema.fields().map(|(name, _)| name).collect();
                return Err(Error::bad_request(format!("{action}({}) takes no `{name}`", fields.join(", "))));
            }
            // They do so for its optional fields too. Only to `update` does a blank say something: it clears one.
            (_, value) if value == "" && !schema.requires(&name) && action != "update" => continue,
            (Some("array"), value @ Value::String(_)) => json!([value]),
            (Some("string"), Value::Array(mut values)) if values.len() <= 1 => values.pop().unwrap_or_default(),
            (Some(expected), value) if !is_of_type(&value, expected) => {
                return Err(Error::bad_request(format!("`{name}` must be of type {expected}")));
            }
            (_, value) => value,
        };
        request.insert(name, value);
    }
    Ok(request.into())
}

fn is_blank(value: &Value) -> bool {
    [json!(""), json!([]), json!(false), json!(0)].contains(value)
}

/// Serde would refuse the value too, but without naming its field.
fn is_of_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        _ => true,
    }
}
