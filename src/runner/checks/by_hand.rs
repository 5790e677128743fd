//! Running a command that a worker gave on their own command line.

use std::process::{Command, Stdio};

use super::script;
use crate::error::{Error, Result};

/// Runs it as the caller's shell would: in their folder, with their environment, and ended by their Ctrl-C. All that it
/// prints goes to standard error, so that a reply on standard output stays whole. A signal counts as 128 and its number.
pub fn run_by_hand(line: &str) -> Result<i32> {
    let mut shell = Command::new("sh");
    shell.args(["-c", "--", &script::strict(line)]).stdin(Stdio::null()).stdout(std::io::stderr());
    let status = shell.status().map_err(|error| Error::from(error).during("cannot start sh"))?;
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ok(128 + signal);
    }
    Ok(status.code().unwrap_or(1))
}
