//! The HTTP server: the operations as routes, and pages for people. It listens on loopback only.

mod api;
mod assets;
mod caller;
mod context;
mod failure;
mod fields;
mod forms;
mod guard;
mod live;
mod map_watcher;
mod pages;
mod paths;
mod request;
mod sign_in;
mod sign_in_keys;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::http::{Method, StatusCode, Uri};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::runtime::Runtime;

use self::context::Context;
use self::failure::Failure;
use crate::error::{Code, Error, Result};
use crate::ops::Session;

/// Each request at work holds a few open files, and some systems allow only 256.
const MAX_SESSIONS: usize = 24;

/// Serves from threads of its own until it is dropped.
pub struct Server {
    pub url: String,
    context: Arc<Context>,
    runtime: Option<Runtime>,
}

impl Server {
    /// Port 0 is any that is free.
    pub fn start(session: &Session, port: u16) -> Result<Self> {
        session.require_map()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let code = if error.kind() == ErrorKind::AddrInUse { Code::Locked } else { Code::Forbidden };
            Error::new(code, format!("cannot listen on port {port}: {error}")).hint("serve --port 0")
        })?;
        listener.set_nonblocking(true)?;
        let (url, context) = (format!("http://{}", listener.local_addr()?), Arc::new(Context::new(session)?));
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(2).max_blocking_threads(MAX_SESSIONS).enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, router(&context)).into_future());
        Ok(Self { url, context, runtime: Some(runtime) })
    }

    /// Signs a person in, until this server stops or a sign-in is revoked.
    pub fn sign_in_link(&self) -> String {
        format!("{}{}", self.url, self.context.keys.lasting_path())
    }

    /// For a command line, which other users of the machine can read.
    pub fn single_use_link(&self) -> String {
        format!("{}{}", self.url, self.context.keys.single_use_path())
    }

    /// The `owner/name` of the plan routes.
    pub fn repository(&self) -> &str {
        &self.context.names[0]
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Writes in progress get a moment to finish; streams would never end.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(std::time::Duration::from_secs(2));
        }
    }
}

fn router(context: &Arc<Context>) -> Router {
    let no_route = async |uri: Uri| Failure::from(Error::not_found(format!("there is nothing at {}", uri.path())));
    let no_method = async |method: Method, uri: Uri| {
        let error = Error::bad_request(format!("{} does not take {method}", uri.path()));
        Failure { status: StatusCode::METHOD_NOT_ALLOWED, error }
    };
    let private = api::routes().merge(pages::routes()).merge(forms::routes()).merge(live::routes());
    let private = private.merge(sign_in::private_routes()).fallback(no_route).method_not_allowed_fallback(no_method);
    private
        .layer(middleware::from_fn_with_state(context.clone(), guard::require_token))
        .merge(assets::routes())
        .merge(sign_in::routes())
        .layer(middleware::from_fn_with_state(context.clone(), guard::admit))
        .with_state(context.clone())
}
