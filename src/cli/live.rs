//! A picture that is redrawn in place in a terminal.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};

use super::app::unless_closed;
use super::screen::Screen;
use crate::error::Result;

/// With wrapping off, a line takes one row however wide it is, so the rows to go back up are known.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

#[derive(Default)]
pub struct Live {
    shown: Vec<String>,
}

impl Live {
    /// `None` where standard output is no terminal that can do this.
    pub fn open() -> Option<Self> {
        (io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")).then(Self::default)
    }

    /// Replaces the last picture. One that is taller than the terminal loses its end.
    pub fn draw(&mut self, picture: &Screen) -> Result<()> {
        let height = terminal_size::terminal_size().map_or(24, |(_, height)| usize::from(height.0));
        let lines: Vec<_> = picture.as_str().lines().take(height.saturating_sub(1).max(1)).map(String::from).collect();
        if lines == self.shown {
            return Ok(());
        }
        let has_color = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let mut out = self.back_to_top() + WRAP_OFF;
        for line in &lines {
            let line = if has_color { line.clone() } else { anstream::adapter::strip_str(line).to_string() };
            out += &format!("{CLEAR_LINE}{line}\n");
        }
        self.shown = lines;
        write(&(out + CLEAR_BELOW + WRAP_ON))
    }

    /// Makes room for text that is to stay.
    pub fn erase(&mut self) -> Result<()> {
        let out = self.back_to_top() + CLEAR_BELOW;
        self.shown.clear();
        write(&out)
    }

    fn back_to_top(&self) -> String {
        if self.shown.is_empty() { "\r".to_owned() } else { format!("\r\x1b[{}A", self.shown.len()) }
    }
}

fn write(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    unless_closed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}
