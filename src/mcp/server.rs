//! The protocol, on standard input and output.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::toolbox::Toolbox;
use crate::error::{Error, Result};
use crate::ops::clients::MCP_GUIDE;
use crate::ops::{Role, Setting};

/// Serves until the client closes its end. A missing map is each call's error, so that a client can always connect.
pub fn serve(setting: Setting, role: Role) -> Result<()> {
    let server = Server(Arc::new(Toolbox::new(setting, role)));
    // Dropping the runtime waits for an operation that is still under way.
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| Error::internal(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::bad_request(format!("the client does not speak MCP: {error}"))),
        }
    })
}

struct Server(Arc<Toolbox>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("git-planr", env!("CARGO_PKG_VERSION")))
            .with_instructions(MCP_GUIDE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.0.list().map(ListToolsResult::with_all_items).map_err(internal)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let toolbox = self.0.clone();
        let call = move || toolbox.call(&request.name, request.arguments.unwrap_or_default());
        let result = match tokio::task::spawn_blocking(call).await.map_err(internal)? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }
}

fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
