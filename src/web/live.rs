//! `/live`, the stream that tells open pages when the map has changed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use tokio::sync::watch;

use super::caller::Caller;
use super::context::{Context, Routes, Shared};
use crate::git::Oid;

/// How long a quiet stream may outlive its token.
const RECHECK: Duration = Duration::from_secs(1);

pub struct Listener {
    pub context: Arc<Context>,
    caller: Caller,
    tips: watch::Receiver<Option<Oid>>,
}

impl Listener {
    pub fn new(context: Arc<Context>, caller: Caller) -> Self {
        Self { tips: context.watcher.subscribe(), context, caller }
    }

    /// Waits for the map to change. `None` once the caller's token has ended.
    pub async fn changed(&mut self) -> Option<()> {
        loop {
            let waited = tokio::time::timeout(RECHECK, self.tips.changed()).await;
            self.caller.has_valid_token(&self.context).then_some(())?;
            if let Ok(changed) = waited {
                return changed.ok();
            }
        }
    }
}

pub fn routes() -> Routes {
    Routes::new().route("/live", get(live))
}

/// A page only needs to know when to fetch itself again.
async fn live(State(context): Shared, Extension(caller): Extension<Caller>) -> impl IntoResponse {
    let changes = stream::unfold(Listener::new(context, caller), async |mut listener| {
        listener.changed().await.map(|()| ((), listener))
    });
    let event = |()| Ok::<_, Infallible>(Event::default().data("changed"));
    Sse::new(stream::iter([()]).chain(changes).map(event)).keep_alive(KeepAlive::default())
}
