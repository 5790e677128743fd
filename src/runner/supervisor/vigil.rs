//! Ends the agents of a runner whose claims are about to run out, even while its loop hangs on the network.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::model::Timestamp;
use crate::runner::process::Stop;
use crate::store::now;

/// The wall clock is read at least this often, since a laptop's timers stand still while it sleeps.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

type Watch = Option<(Timestamp, Vec<Stop>)>;

pub struct Vigil(Sender<Watch>);

impl Vigil {
    pub fn start() -> Self {
        let (sender, orders) = mpsc::channel::<Watch>();
        thread::spawn(move || {
            let mut watch: Watch = None;
            loop {
                match orders.recv_timeout(if watch.is_some() { POLL_INTERVAL } else { Duration::MAX }) {
                    Ok(next) => watch = next,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {}
                }
                if let Some((_, stops)) = watch.take_if(|(deadline, _)| now() >= *deadline) {
                    stops.iter().for_each(Stop::raise);
                }
            }
        });
        Self(sender)
    }

    /// Raises `stops` at `deadline`, in place of whatever was asked before.
    pub fn set(&self, deadline: Timestamp, stops: Vec<Stop>) {
        let _ = self.0.send((!stops.is_empty()).then_some((deadline, stops)));
    }
}
