//! Notices that the map has changed, whoever changed it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use crate::git::Oid;
use crate::ops::{Session, Setting};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// What the user's own git has fetched is merged in once in this many polls.
const POLLS_PER_MERGE: u64 = 10;

/// One thread polls the map's commit for as long as anyone listens.
pub struct MapWatcher(Arc<watch::Sender<Option<Oid>>>);

impl MapWatcher {
    pub fn start(setting: Setting) -> Self {
        let sender = Arc::new(watch::Sender::new(None));
        let weak = Arc::downgrade(&sender);
        std::thread::spawn(move || {
            let mut session = None;
            for poll in 0.. {
                std::thread::sleep(POLL_INTERVAL);
                let Some(sender) = weak.upgrade() else { return };
                if sender.is_closed() {
                    session = None;
                    continue;
                }
                session = session.or_else(|| Session::open(&setting).ok());
                let Some(Session { store, .. }) = &session else { continue };
                if poll % POLLS_PER_MERGE == 0 {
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

    pub fn subscribe(&self) -> watch::Receiver<Option<Oid>> {
        self.0.subscribe()
    }
}
