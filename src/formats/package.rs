//! Our own package: the records of a map, byte for byte, as JSON or at the end of a Markdown page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::nullable;
use super::{Cause, ParseError};

pub const VERSION: u64 = 1;
pub(super) const MARK: &str = "git_planr_package";
const OPENING: &str = "\n```json git-planr-package\n";
const CLOSING: &str = "\n```";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Package {
    #[serde(rename = "git_planr_package")]
    pub version: u64,
    pub template: Template,
    /// The map as it looked, for people and scripts. An import reads only the records.
    #[serde(default, skip_deserializing)]
    pub map: serde_json::Value,
    pub records: Vec<PackedRecord>,
}

/// What a package says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Template {
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub source_project: String,
    pub created_at: String,
    /// The version of the program that wrote it.
    pub planr_version: String,
    pub schema_version: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackedRecord {
    pub path: String,
    pub text: String,
}

impl Package {
    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// `page` for people, then the package folded away beneath it. No line of JSON can close the fence.
    pub fn to_markdown(&self, page: &str) -> serde_json::Result<String> {
        let json = serde_json::to_string_pretty(self)?;
        let summary = "<details><summary>The records that <code>git planr import</code> reads</summary>";
        Ok(format!("{}\n\n{summary}\n{OPENING}{json}{CLOSING}\n\n</details>\n", page.trim_end()))
    }
}

/// The JSON at the end of a page that [`Package::to_markdown`] wrote.
pub(super) fn embedded(text: &str) -> Option<&str> {
    let json = text.contains(OPENING).then(|| text.rsplit_once(OPENING))??.1;
    Some(json.split_once(CLOSING).map_or(json, |(json, _)| json))
}

pub(super) fn read(file: &str, json: &str) -> Result<Package, ParseError> {
    #[derive(Deserialize)]
    struct Version {
        git_planr_package: u64,
    }
    let refuse = |error| ParseError::json(file, &error);
    match serde_json::from_str::<Version>(json).map_err(refuse)?.git_planr_package {
        ..=VERSION => serde_json::from_str(json).map_err(refuse),
        newer => Err(Cause::NewerPackage(newer).in_file(file)),
    }
}
