//! Lists and calls the tools for one client. It knows nothing of the protocol.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use super::long_replies::{self, CutReplies};
use super::schema::{self, Request};
use super::tools::{TOOLS, Tool};
use super::{arguments, hints, lean};
use crate::error::{Error, Result};
use crate::ops::outcome::deliver_mail;
use crate::ops::{Endpoint, Role, Session, Setting};

const HELP: &str = "help";
const USUAL_LIMIT: u64 = 20;
const HIGHEST_LIMIT: u64 = 200;
/// A diff of this size fits a reply. It leaves out its largest files, whereas a cut reply would lose its last ones.
const DIFF_BYTES: u64 = 12_000;
/// The diff of a single file is kept whole, and `help` gives the part that does not fit.
const FILE_BYTES: u64 = 16 << 20;

pub struct Toolbox {
    setting: Setting,
    role: Role,
    overflow: Mutex<CutReplies>,
}

impl Toolbox {
    /// Whoever speaks MCP is an agent, so no role here reaches a person's decisions.
    pub fn new(setting: Setting, role: Role) -> Self {
        Self { setting, role: role.min(Role::Write), overflow: Mutex::default() }
    }

    pub fn list(&self) -> Result<Vec<model::Tool>> {
        let mut tools = Vec::new();
        for tool in TOOLS {
            let mut offered = tool.offered(self.role)?;
            offered.retain(|(_, it)| {
                !self.setting.is_confined || crate::ops::confined::allows(self.setting.caller, it.name)
            });
            let only_reads = offered.iter().all(|(_, endpoint)| endpoint.role == Role::Read);
            let actions: Vec<_> = offered.iter().map(|(action, endpoint)| (*action, Request::of(endpoint))).collect();
            let signatures: Vec<_> = actions.iter().map(|(action, request)| request.signature(action)).collect();
            let about = format!("{} {}", tool.about, signatures.join(" "));
            if !actions.is_empty() {
                let listed = model::Tool::new(tool.name, about, schema::of_tool(&actions));
                tools.push(listed.with_annotations(annotations(only_reads, tool.starts_agents())));
            }
        }
        let about = "describe(tool!,name!) explains an action's fields; ! marks required ones. \
            more(cursor!) reads on in a reply that was cut short.";
        let text = json!({"type": "string"});
        let action = json!({"type": "string", "enum": ["describe", "more"]});
        let fields = json!({"action": action, "tool": text, "name": text, "cursor": text});
        let schema = json!({"type": "object", "properties": fields, "required": ["action"]});
        tools.push(model::Tool::new(HELP, about, model::object(schema)).with_annotations(annotations(true, false)));
        Ok(tools)
    }

    /// The text of the reply, or of the error in the shape that the CLI gives it.
    pub fn call(&self, tool: &str, mut arguments: JsonObject) -> Result<String, String> {
        let action = arguments.shift_remove("action").unwrap_or_default();
        let action = action.as_str().unwrap_or_default();
        let field = |name| arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        let reply = match (tool, action) {
            (HELP, "more") => self.overflow().more(field("cursor")),
            (HELP, "describe") => self.describe(field("tool"), field("name")),
            (HELP, _) => Err(Error::bad_request("`help` needs an `action` out of: describe, more")),
            _ => self.operate(tool, action, arguments).map(|reply| self.overflow().fit(&reply)),
        };
        reply.map_err(|error| {
            let mut reply = json!({"error": error});
            hints::name_tools(&mut reply, self.role);
            self.overflow().fit(&reply)
        })
    }

    fn describe(&self, tool: &str, action: &str) -> Result<String> {
        Ok(Tool::named(tool)?.endpoint(action, self.role)?.request_schema().to_string())
    }

    fn operate(&self, tool: &str, action: &str, mut arguments: JsonObject) -> Result<Value> {
        let endpoint = Tool::named(tool)?.endpoint(action, self.role)?;
        let schema = Request::of(&endpoint);
        let is_full = arguments.shift_remove("full").is_some_and(|full| full == true);
        let mut request = arguments::request(action, &schema, arguments)?;
        if schema.field("file").and(schema.field("max_bytes")).is_some()
            && request["max_bytes"].as_u64().is_none_or(|it| it == 0)
        {
            let is_one_file = request["file"].as_str().is_some_and(|path| !path.is_empty());
            request["max_bytes"] = if is_one_file { FILE_BYTES } else { DIFF_BYTES }.into();
        }
        let session = Session::open(&self.setting)?;
        let mut reply = match schema.field("limit") {
            Some(_) => self.page(&session, &endpoint, request)?,
            None => endpoint.call(&session, self.role, request)?,
        };
        if endpoint.name == "outcome.new" {
            reply["plan_id"] = reply["plan"]["id"].clone();
        }
        if !is_full {
            lean::trim(endpoint.name, &mut reply);
            hints::name_tools(&mut reply, self.role);
        }
        // The operation has succeeded, so a failure to read mail is not reported. The mail stays unread.
        if self.role == Role::Write && deliver_mail(&session).is_ok() {
            add_notices(&mut reply, session.take_notices());
        }
        Ok(reply)
    }

    /// Asks for fewer entries until they fit, so that the reply's `next_offset` skips none.
    fn page(&self, session: &Session, endpoint: &Endpoint, mut request: Value) -> Result<Value> {
        let mut limit = request["limit"].as_u64().filter(|limit| *limit > 0).unwrap_or(USUAL_LIMIT).min(HIGHEST_LIMIT);
        loop {
            request["limit"] = limit.into();
            let reply = endpoint.call(session, self.role, request.clone())?;
            if limit == 1 || endpoint.role != Role::Read || long_replies::fits(&reply) {
                return Ok(reply);
            }
            limit /= 2;
        }
    }

    fn overflow(&self) -> MutexGuard<'_, CutReplies> {
        self.overflow.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn add_notices(reply: &mut Value, notices: Vec<String>) {
    match reply.get_mut("notices") {
        Some(Value::Array(earlier)) => earlier.extend(notices.into_iter().map(Value::from)),
        _ if notices.is_empty() => {}
        _ => reply["notices"] = notices.into(),
    }
}

/// No tool destroys anything: a write adds a record, and what that replaces stays in the map's history.
/// A hint that the protocol assumes anyway is left out, to save bytes.
fn annotations(only_reads: bool, starts_agents: bool) -> ToolAnnotations {
    match ToolAnnotations::new() {
        hints if only_reads => hints.read_only(true).open_world(false),
        hints if starts_agents => hints.destructive(false),
        hints => hints.destructive(false).open_world(false),
    }
}
