//! Our side of the protocol: one conversation for one turn, and the answers to an agent's requests for permission.

use std::io::{self, PipeWriter, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, Implementation, InitializeRequest, McpServer, McpServerStdio, NewSessionRequest,
    PermissionOptionKind, PromptRequest, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse,
    SelectedPermissionOutcome, StopReason, TextContent, ToolKind,
};
use agent_client_protocol::{Agent, Client, Error, Lines, UntypedMessage, on_receive_notification, on_receive_request};
use futures_util::{sink, stream};
use tokio::sync::mpsc::UnboundedReceiver;

use super::super::transcript::string;

pub const ONLY_READ: &str = "Use only tools that read: you may run no command and edit no file.";
const MOST_REMINDERS: usize = 5;

/// What to ask of the agent. Without a prompt it only opens a conversation, which costs nothing.
#[derive(Default)]
pub struct Request {
    pub folder: PathBuf,
    pub further_folders: Vec<PathBuf>,
    /// The script that `sh` runs as the MCP server.
    pub server: Option<String>,
    pub prompt: Option<String>,
    pub may_act: bool,
}

/// Speaks to the agent until its turn has ended. `heard` has the lines that it writes.
pub fn converse(request: Request, input: PipeWriter, heard: UnboundedReceiver<String>) -> Result<StopReason, Error> {
    let outgoing = sink::unfold(input, |mut input, line: String| async move {
        input.write_all((line + "\n").as_bytes()).map(|()| input)
    });
    let incoming = stream::unfold(heard, |mut heard| async { Some((io::Result::Ok(heard.recv().await?), heard)) });
    let may_act = request.may_act;
    // Set from a refusal until the agent has written what may be its result.
    let was_refused = AtomicBool::new(false);
    let conversation = Client
        .v1()
        .on_receive_request(
            async |asked: RequestPermissionRequest, responder, _| {
                let is_allowed = is_allowed(&asked, may_act);
                was_refused.fetch_or(!is_allowed, Ordering::Relaxed);
                responder.respond(RequestPermissionResponse::new(choice(&asked, is_allowed)))
            },
            on_receive_request!(),
        )
        // The library would hold back what names a conversation, and the agent would wait for an answer.
        .on_receive_request(
            async |_: UntypedMessage, responder, _| responder.respond_with_error(Error::method_not_found()),
            on_receive_request!(),
        )
        .on_receive_notification(
            async |told: UntypedMessage, _| {
                let update = &told.params["update"];
                if update["sessionUpdate"] == "agent_message_chunk" && string(&update["content"]["text"]).contains('}')
                {
                    was_refused.store(false, Ordering::Relaxed);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |agent: ConnectionTo<Agent>| {
            take_turn(&agent, request, &was_refused).await
        });
    tokio::runtime::Builder::new_current_thread().build().map_err(Error::into_internal_error)?.block_on(conversation)
}

async fn take_turn(
    agent: &ConnectionTo<Agent>,
    request: Request,
    was_refused: &AtomicBool,
) -> Result<StopReason, Error> {
    // In the draft of version 2, a prompt returns before its turn has ended.
    let greeting = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(Implementation::new("git-planr", env!("CARGO_PKG_VERSION")));
    let offer = agent.send_request(greeting).block_task().await?;
    if offer.protocol_version != ProtocolVersion::V1 {
        return Err(Error::invalid_request().data("it does not speak version 1 of the protocol"));
    }

    let server =
        request.server.map(|script| McpServer::Stdio(McpServerStdio::new("planr", shell()).args(vec![script])));
    let mut opening = NewSessionRequest::new(request.folder).mcp_servers(Vec::from_iter(server));
    if offer.agent_capabilities.session_capabilities.additional_directories.is_some() {
        opening = opening.additional_directories(request.further_folders);
    }
    let session = agent.send_request(opening).block_task().await?.session_id;
    let Some(prompt) = request.prompt else { return Ok(StopReason::EndTurn) };
    let say = |text: String| {
        let prompt = PromptRequest::new(session.clone(), vec![ContentBlock::Text(TextContent::new(text))]);
        agent.send_request(prompt).block_task()
    };
    let mut reason = say(prompt).await?.stop_reason;
    // Qwen Code and Copilot CLI take a refusal for their user's wish to speak, and end their turn.
    for _ in 0..MOST_REMINDERS {
        if was_refused.swap(false, Ordering::Relaxed) {
            reason =
                say(format!("That was refused. {ONLY_READ} Carry on, and end with your result.")).await?.stop_reason;
        }
    }
    Ok(reason)
}

/// The protocol wants an absolute path.
fn shell() -> PathBuf {
    which::which("sh").unwrap_or_else(|_| "/bin/sh".into())
}

fn is_allowed(asked: &RequestPermissionRequest, may_act: bool) -> bool {
    let call = &asked.tool_call.fields;
    match call.kind.unwrap_or_default() {
        ToolKind::Read | ToolKind::Search | ToolKind::Think => true,
        // Our own server keeps to the role by itself.
        ToolKind::Other => may_act || call.title.iter().chain(&call.name).any(|name| name.contains("planr")),
        _ => may_act,
    }
}

/// Never "always", which the agent might store in the user's settings.
fn choice(asked: &RequestPermissionRequest, is_allowed: bool) -> RequestPermissionOutcome {
    let wanted = if is_allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    match asked.options.iter().find(|option| option.kind == wanted) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    }
}
