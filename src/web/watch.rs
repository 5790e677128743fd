//! Noticing that the map has changed, whoever changed it, and telling open pages.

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

use super::context::{Context, Routes, Shared};
use super::guard::Caller;
use crate::git::Oid;
use crate::ops::{Session, Setting};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// Every so many glances, what the user's own git has fetched is merged in.
const GLANCES_PER_MERGE: u64 = 10;
/// How long a quiet stream may outlive its token.
const RECHECK: Duration = Duration::from_secs(1);

/// The map's commit, which one thread reads for as long as anyone listens.
pub struct Watch(Arc<watch::Sender<Option<Oid>>>);

pub struct Listener {
    pub context: Arc<Context>,
    caller: Caller,
    tips: watch::Receiver<Option<Oid>>,
}

impl Watch {
    pub fn start(setting: Setting) -> Self {
        let sender = Arc::new(watch::Sender::new(None));
        let weak = Arc::downgrade(&sender);
        std::thread::spawn(move || {
            let mut session = None;
            for glance in 0.. {
                std::thread::sleep(POLL_INTERVAL);
                let Some(sender) = weak.upgrade() else { return };
                if sender.is_closed() {
                    session = None;
                    continue;
                }
                session = session.or_else(|| Session::open(&setting).ok());
                let Some(Session { store, .. }) = &session else { continue };
                if glance % GLANCES_PER_MERGE == 0 {
                    // The next request meets the same failure, and reports it.
                    let _ = store.absorb_fetched();
                }
                if let Ok(tip) = store.tip() {
                    sender.send_if_modified(|known| std::mem::replace(known, tip) != tip);
                }
            }
        });
        Self(sender)
    }
}

impl Listener {
    pub fn new(context: Arc<Context>, caller: Caller) -> Self {
        Self { tips: context.watch.0.subscribe(), context, caller }
    }

    /// Waits for the map to change. `None` once the caller's token has ended.
    pub async fn changed(&mut self) -> Option<()> {
        loop {
            let waited = tokio::time::timeout(RECHECK, self.tips.changed()).await;
            self.caller.is_still_welcome(&self.context).then_some(())?;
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
