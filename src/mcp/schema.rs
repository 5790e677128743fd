//! The tools' schemas, made from the operations' own and kept small.

use serde_json::{Map, Value, json};

use crate::ops::Endpoint;

/// These fields are accepted, and `help` describes them. The schema leaves them out, because it costs tokens.
const UNLISTED: &[&str] = &[
    "timeout_seconds",
    "max_retries",
    "retry_delay_ms",
    "pre",
    "post",
    "refs",
    "closes",
    "mime",
    "author",
    "offline",
    "peek",
    "also",
    "mine",
    "overdue",
    "sort",
    "defer",
    "remove_labels",
    "event",
];

/// The schema of an operation's request.
pub struct Request(Value);

impl Request {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self(endpoint.request_schema())
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.0["properties"].get(name)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0["properties"].as_object().into_iter().flatten().map(|(name, field)| (name.as_str(), field))
    }

    pub fn requires(&self, name: &str) -> bool {
        self.0["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
    }

    /// Such as `create(title!,after,parent)`.
    pub fn signature(&self, action: &str) -> String {
        let goes_without_saying = |name| name == "offset" && self.field("limit").is_some();
        let listed =
            self.fields().map(|(name, _)| name).filter(|name| !UNLISTED.contains(name) && !goes_without_saying(*name));
        let names: Vec<_> =
            listed.map(|name| format!("{name}{}", if self.requires(name) { "!" } else { "" })).collect();
        format!("{action}({})", names.join(","))
    }
}

/// One flat object for all of a tool's actions, since some models' APIs refuse `oneOf` at the top.
pub fn of_tool(actions: &[(&str, Request)]) -> Map<String, Value> {
    let names: Vec<_> = actions.iter().map(|(action, _)| action).collect();
    let mut fields = Map::from_iter([("action".to_owned(), json!({"type": "string", "enum": names}))]);
    for (name, field) in actions.iter().flat_map(|(_, request)| request.fields()) {
        // If one action takes a list and another a single value, the schema has the list. A list of one is unwrapped.
        if !UNLISTED.contains(&name) && (!fields.contains_key(name) || type_of(field) == "array") {
            fields.insert(name.to_owned(), brief(field));
        }
    }
    let schema = [("type", json!("object")), ("properties", fields.into()), ("required", json!(["action"]))];
    schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn brief(field: &Value) -> Value {
    let (mut brief, words) = (json!({"type": type_of(field)}), words(field));
    if let Some(items) = field.get("items") {
        brief["items"] = self::brief(items);
    } else if !words.is_empty() {
        brief["enum"] = words.into();
    }
    brief
}

/// The field's type without `null`, since a caller simply leaves the field out.
pub fn type_of(field: &Value) -> &str {
    let name = field["type"].as_str().or(field["type"][0].as_str());
    name.or_else(|| choices(field).next().map(type_of)).unwrap_or("string")
}

fn words(field: &Value) -> Vec<Value> {
    let own = field["enum"].as_array().into_iter().flatten().chain(field.get("const"));
    own.filter(|word| word.is_string()).cloned().chain(choices(field).flat_map(words)).collect()
}

fn choices(field: &Value) -> impl Iterator<Item = &Value> {
    ["oneOf", "anyOf"].into_iter().filter_map(|key| field[key].as_array()).flatten()
}
