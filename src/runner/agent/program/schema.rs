//! Each role's result as a JSON Schema, for the programs that can hold a model to one.

use serde_json::{Value, json};

use crate::runner::agent::Role;

pub fn result(role: Role) -> Value {
    let (text, text_or_null) = (json!({"type": "string"}), json!({"type": ["string", "null"]}));
    let texts = list(&text);
    object(match role {
        Role::Planner => {
            let positions = list(&json!({"type": "integer"}));
            let issue = json!({
                "title": text, "body": text, "labels": texts, "done": texts, "files": texts, "depends_on": positions,
            });
            json!({"acceptance": texts, "issues": list(&object(issue)), "needs_you": text_or_null, "error": text_or_null})
        }
        Role::Maker => {
            let follow_up = object(json!({"title": text, "body": text}));
            json!({"summary": text, "needs_you": text_or_null, "follow_ups": list(&follow_up)})
        }
        // Findings come first, so that the verdict follows from them.
        Role::Reviewer => {
            json!({"findings": texts, "verdict": {"type": "string", "enum": ["complete", "not-complete", "unclear"]}})
        }
        Role::Verifier => {
            let criterion = json!({"statement": text, "run": text_or_null, "note": text, "met": {"type": "boolean"}});
            json!({"criteria": list(&object(criterion))})
        }
    })
}

fn list(items: &Value) -> Value {
    json!({"type": "array", "items": items})
}

/// OpenAI's strict mode takes only closed objects whose fields are all required.
fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
