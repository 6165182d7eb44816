//! The protocol's side, on `rmcp`. The async runtime stays in this file.

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};
use std::task::{Context, Poll, ready};

use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    DiscoverRequestMethod, DiscoverResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncRead, ReadBuf, Stdin};

use super::{Cancel, Server};
use crate::failure::{self, Failure};

pub(super) fn serve(server: Server) -> failure::Result<()> {
    let failed = |error: &dyn std::fmt::Display| Failure::new(format!("cannot serve MCP: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|error| failed(&error))?;
    let service = Service { server: server.into(), closed: Arc::default(), calls: Arc::default() };
    let input = Input { stdin: tokio::io::stdin(), closed: service.closed.clone() };
    let outcome = runtime.block_on(async {
        match service.clone().serve((input, tokio::io::stdout())).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    });
    service.closed.store(true, Ordering::Relaxed);
    drop(service.calls.write());
    // Dropping the runtime would wait for a read of stdin, which may never return.
    runtime.shutdown_background();
    outcome
}

#[derive(Clone)]
struct Service {
    server: Arc<Server>,
    closed: Arc<AtomicBool>,
    /// Shared by the handlers at work, so that the program does not exit under one.
    calls: Arc<RwLock<()>>,
}

impl ServerHandler for Service {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(self.server.name, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.server.instructions)
    }

    /// Sends the client on to `initialize`, the handshake that every client speaks.
    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Err(ErrorData::method_not_found::<DiscoverRequestMethod>())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.server.tools.iter().map(|tool| {
            model::Tool::new(tool.name, tool.description.clone(), tool.schema())
                .with_annotations(ToolAnnotations::new().read_only(tool.read_only))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let index = self.server.tools.iter().position(|tool| tool.name == request.name);
        let index = index.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None)
        })?;
        let cancel = Cancel { connection: self.closed.clone(), ..Cancel::default() };
        let (service, withdrawn) = (self.clone(), cancel.call.clone());
        let mut call = tokio::task::spawn_blocking(move || {
            let _at_work = service.calls.read();
            service.server.tools[index].call(request.arguments.unwrap_or_default(), &cancel)
        });
        let answer = match context.ct.run_until_cancelled(&mut call).await {
            Some(answer) => answer,
            None => {
                withdrawn.store(true, Ordering::Relaxed);
                call.await
            }
        };
        let result = match answer.unwrap_or_else(|panic| Err(Failure::new(panic))) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(failure) => CallToolResult::error(vec![ContentBlock::text(failure.to_string())]),
        };
        Ok(result.into())
    }
}

/// Stdin that notes its end, of which `rmcp` does not tell the calls in progress.
struct Input {
    stdin: Stdin,
    closed: Arc<AtomicBool>,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let result = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.closed.store(true, Ordering::Relaxed);
        }
        Poll::Ready(result)
    }
}
