//! Both ends of a call from inside the runner's sandbox, and the warning where there is no sandbox.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::ArgMatches;

use super::app::App;
use super::screen::WARN;
use crate::error::{Code, Error, Result};
use crate::ops::confined;
use crate::runner::RunnerConfig;
use crate::runner::process::{RELAYED, SOCKET_VARIABLE};

/// Set where the runner started this process for a confined caller. It holds the runner's `--db`.
static RELAYED_DB: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Takes off the two words that the runner puts before a confined caller's arguments.
pub fn without_mark(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if let [_, mark, db, ..] = &arguments[..]
        && mark == RELAYED
    {
        RELAYED_DB.get_or_init(|| (!db.is_empty()).then(|| db.into()));
        arguments.drain(1..3);
    }
    arguments
}

pub fn is_relayed() -> bool {
    RELAYED_DB.get().is_some()
}

pub fn runners_db() -> Option<PathBuf> {
    RELAYED_DB.get().cloned().flatten()
}

/// The words of the command, joined by dots.
pub fn operation(matches: &ArgMatches) -> String {
    let levels = std::iter::successors(matches.subcommand(), |(_, matches)| matches.subcommand());
    levels.map(|(word, _)| word).collect::<Vec<_>>().join(".")
}

/// Whether the command is to run in this process. In the sandbox the runner has answered it instead.
pub fn runs_here(app: &App, operation: &str, arguments: &[OsString]) -> Result<bool> {
    if is_relayed() {
        let setting = app.setting()?;
        if setting.db != runners_db() {
            return Err(Error::new(Code::Forbidden, "a confined command reaches the runner's map only; drop --db"));
        }
        return confined::admit(setting.caller, operation).map(|()| true);
    }
    let Some(socket) = std::env::var_os(SOCKET_VARIABLE).filter(|it| !it.is_empty()) else { return Ok(true) };
    // Input that the command does not ask for is left for whatever reads it next.
    let names_input = |word: &OsString| word == "-" || word.as_encoded_bytes().ends_with(b"=-");
    let with_input = operation == "mcp" || arguments.iter().any(names_input);
    let status = crate::runner::process::call_runner(socket.as_ref(), &arguments[1..], with_input)
        .map_err(|error| Error::new(Code::Unreachable, format!("cannot reach the runner from its sandbox: {error}")))?;
    app.set_exit_status(status);
    Ok(false)
}

/// A path would be read outside the sandbox.
pub fn admit_file(path: &Path) -> Result<()> {
    if is_relayed() && path != "-" {
        return Err(Error::new(
            Code::Forbidden,
            "a confined command gives a file on standard input, as in --file - <FILE",
        ));
    }
    Ok(())
}

pub fn warn_if_unconfined(app: &App, config: &RunnerConfig) {
    if let Some(warning) = config.take_unconfined_warning() {
        app.remark(|screen| screen.styled(WARN, "note: ").text(warning).end());
    }
}
