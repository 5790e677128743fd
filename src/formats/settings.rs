//! Changes one value in another program's settings, and keeps the rest as it is, comments included.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// JSON that may have comments and trailing commas. Blank text is null.
pub fn parse_json(text: &str) -> Result<Value> {
    Ok(CstRootNode::parse(text, &ParseOptions::default())?.to_serde_value().unwrap_or_default())
}

/// The JSON text with `value` at `path`. Blank text counts as an empty object.
pub fn set_json(text: &str, path: &[&str], value: &Value) -> Result<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default())?;
    let mut object = root.object_value_or_create().context("it does not hold a JSON object")?;
    let (name, parents) = path.split_last().context("the setting has no name")?;
    for parent in parents {
        object = object.object_value_or_create(parent).with_context(|| format!("`{parent}` is not an object"))?;
    }
    match object.get(name) {
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(name, input(value))),
    }
    Ok(root.to_string())
}

/// The TOML text with the object `value` as the table at `path`.
pub fn set_toml(text: &str, path: &[&str], value: &Value) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    let (name, parents) = path.split_last().context("the setting has no name")?;
    for parent in parents {
        let mut without_heading = Table::new();
        without_heading.set_implicit(true);
        let item = table.entry(parent).or_insert(Item::Table(without_heading));
        table = item.as_table_like_mut().with_context(|| format!("`{parent}` is not a table"))?;
    }
    let fields: DocumentMut = toml::to_string(value)?.parse()?;
    table.insert(name, Item::Table(fields.iter().map(|(name, item)| (name, item.clone())).collect()));
    Ok(document.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
