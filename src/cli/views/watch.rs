//! The map, drawn again whenever it changes.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use clap::Args;

use super::{Picture, ROOM, ViewOptions};
use crate::cli::app::App;
use crate::cli::groups::Run;
use crate::cli::screen::{Render, Screen};
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::map::ShowMap;

const POLL: Duration = Duration::from_millis(100);
const CLEAR: &str = "\x1b[H\x1b[2J";

/// Show the map, and again whenever it changes; with --json, a line for each state
#[derive(Args)]
pub struct Watch {
    #[command(flatten)]
    request: ShowMap,
    #[command(flatten)]
    look: ViewOptions,
    /// Fetch a shared map this often; 0 for never
    #[arg(long, value_name = "N", default_value_t = 30)]
    fetch_seconds: u64,
    /// End once every item is settled
    #[arg(long)]
    until_settled: bool,
}

impl Run for Watch {
    fn run(self, app: &App) -> Result<()> {
        let (session, mut drawn, mut fetched) = (app.session()?, None, Instant::now());
        loop {
            let is_due = self.fetch_seconds > 0 && fetched.elapsed().as_secs() >= self.fetch_seconds;
            if is_due && session.store.home().is_some() {
                // Out of reach, the local map is still worth watching.
                let _ = session.store.pull();
                fetched = Instant::now();
            }
            session.require_map()?;
            let rows = terminal_size::terminal_size().map(|(_, height)| usize::from(height.0));
            let state = Some((session.store.tip()?, rows));
            if state != drawn {
                let map = self.request.clone().run(session)?;
                let is_over = self.until_settled && map.counts.settled == map.counts.total;
                let room = rows.map_or(ROOM, |rows| rows.saturating_sub(6).max(1));
                if !draw(app, &Picture { map, look: self.look, room })? || is_over {
                    return Ok(());
                }
                drawn = state;
            }
            std::thread::sleep(POLL);
        }
    }
}

/// Returns whether anyone is still reading.
fn draw(app: &App, picture: &Picture) -> Result<bool> {
    let frame = if app.wants_json() {
        serde_json::to_string(picture)?
    } else {
        let mut screen = Screen::default();
        picture.render(&mut screen);
        if std::io::stdout().is_terminal() {
            write!(std::io::stdout(), "{CLEAR}")?;
        }
        screen.as_str().to_owned()
    };
    Ok(writeln!(anstream::stdout(), "{frame}").is_ok())
}
