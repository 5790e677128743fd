//! Where `tracing` events go: to standard error under `PLANR_LOG`, and to a file for a runner or a detached planner.

use std::io::{self, Write};
use std::sync::{LazyLock, Once, OnceLock};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{fmt, registry};

use super::log_file::LogFile;
use crate::ops::{Session, shareable};
use crate::store::now;
use crate::workspace::KnownSecrets;

/// Only this crate's events are shown. A library's may quote whole requests.
const OWN_TARGET: &str = env!("CARGO_CRATE_NAME");
/// This holds the lines of about 35,000 calls of git.
const MAX_LOG_BYTES: u64 = 4 << 20;

static LOG_FILE: OnceLock<LogFile> = OnceLock::new();

/// Without `PLANR_LOG` there is no subscriber, and an event costs one atomic load.
pub fn start() {
    if let Some(wanted) = std::env::var_os("PLANR_LOG").filter(|wanted| !wanted.is_empty()) {
        subscribe(Some(parse(&wanted.to_string_lossy())));
    }
}

/// From now on, events also go to the runner's log. Work goes on without one where it cannot be written.
pub fn log_to_file(session: &Session, command: &str) {
    let Ok(state_dirs) = session.state_dirs() else { return };
    if LOG_FILE.set(LogFile { path: state_dirs.runner_log(), max_bytes: MAX_LOG_BYTES }).is_ok() {
        // This writes the folder's name where a user can look it up.
        let _ = state_dirs.settle();
        subscribe(None);
        tracing::info!(command, version = env!("CARGO_PKG_VERSION"), "started");
    }
}

fn parse(wanted: &str) -> Targets {
    let everything = Targets::new().with_default(LevelFilter::DEBUG);
    let is_ours = |targets: &Targets| targets.iter().all(|(target, _)| target.starts_with(OWN_TARGET));
    match wanted.parse().ok().filter(is_ours) {
        // The library would take this for its lowest level.
        _ if wanted == "1" => everything,
        Some(targets) => targets,
        None => {
            let advice = format!("PLANR_LOG takes a level, or a list such as info,{OWN_TARGET}::git=debug");
            let _ = writeln!(io::stderr(), "note: {advice}; using debug");
            everything
        }
    }
}

/// Only the first call has an effect.
fn subscribe(on_stderr: Option<Targets>) {
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        let to = |sink: Sink, targets: Targets| {
            let layer = fmt::layer().with_timer(TimeAndProcess).log_internal_errors(false).with_writer(move || sink);
            layer.with_filter(targets)
        };
        let file = to(Sink::File, Targets::new().with_default(LevelFilter::DEBUG));
        let sinks = file.and_then(on_stderr.map(|targets| to(Sink::Stderr, targets)));
        let own = filter_fn(|event| event.target().starts_with(OWN_TARGET));
        let _ = tracing::subscriber::set_global_default(registry().with(sinks).with(own));
    });
}

/// Several processes share one log, so each line names its own.
struct TimeAndProcess;

impl FormatTime for TimeAndProcess {
    fn format_time(&self, line: &mut Writer) -> std::fmt::Result {
        write!(line, "{} [{}]", now(), std::process::id())
    }
}

#[derive(Clone, Copy)]
enum Sink {
    Stderr,
    File,
}

impl Write for Sink {
    /// The subscriber hands over one whole event at a time.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        static SECRETS: LazyLock<KnownSecrets> = LazyLock::new(|| KnownSecrets::here(None, &[]));
        // An event may quote an error, and an error may quote a URL or a server.
        let masked = || shareable::without_secrets(&SECRETS, &String::from_utf8_lossy(event));
        match self {
            Self::Stderr => io::stderr().write_all(masked().as_bytes())?,
            Self::File => LOG_FILE.get().map_or(Ok(()), |file| file.append(&masked()))?,
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
