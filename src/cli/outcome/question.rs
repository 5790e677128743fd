//! Asking the person at the terminal.

use std::io::{self, IsTerminal};
use std::time::Duration;

use super::{INTERRUPTED, interruption};
use crate::cli::app::App;
use crate::error::Result;

/// Whether somebody would see a question, and could answer it.
pub fn can_ask(app: &App) -> bool {
    !app.wants_json() && io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// One line, trimmed. `None` at the end of the input, and after Ctrl-C, which also sets the exit status.
pub fn line(app: &App, question: &str) -> Result<Option<String>> {
    let stop = interruption();
    app.remark(|screen| {
        screen.text(question).text(" ");
    });
    // Another thread reads, since our handler keeps Ctrl-C from ending a read.
    let reading = std::thread::spawn(|| io::stdin().lines().next());
    while !reading.is_finished() {
        if stop.is_raised() {
            app.set_exit_status(INTERRUPTED);
            return Ok(None);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(reading.join().ok().flatten().transpose()?.map(|answer| answer.trim().to_owned()))
}

/// `None` if there is no answer. An empty line means `usual`.
pub fn yes_or_no(app: &App, question: &str, usual: bool) -> Result<Option<bool>> {
    let question = format!("{question} {}", if usual { "[Y/n]" } else { "[y/N]" });
    while let Some(answer) = line(app, &question)? {
        match answer.to_lowercase().as_str() {
            "" => return Ok(Some(usual)),
            "y" | "yes" => return Ok(Some(true)),
            "n" | "no" => return Ok(Some(false)),
            _ => {}
        }
    }
    Ok(None)
}
