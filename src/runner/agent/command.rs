//! An agent that is any shell command.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, ensure};

use super::prompt::{self, Reply};
use super::report::Answer;
use super::turn::failure;
use super::{Ending, PROBE_TIMEOUT, Turn, TurnReport};
use crate::runner::process::{Confinement, Process};

const RESULT_LIMIT: u64 = 1 << 20;

pub fn run(line: &str, turn: &Turn) -> Result<TurnReport> {
    let prompt = prompt::write(turn, Reply::File)?;
    let finished = turn.supervise(Process::shell(line, turn.checkout))?.stdin(&prompt).run()?;
    let answer = read_result(&turn.result_file());
    let ending = match (failure(&finished), &answer) {
        // Programs often exit with a failure at a rate limit.
        (Some(crashed @ Ending::Crashed { .. }), Ok(answer)) => answer.rate_limit().unwrap_or(crashed),
        (Some(failure), _) => failure,
        (None, Ok(answer)) => answer.ending(turn.task.role),
        (None, Err(why)) => Ending::Nonsense { why: why.clone() },
    };
    let answer = answer.unwrap_or_default();
    Ok(TurnReport { cost_usd: answer.cost_usd(), tokens: answer.tokens(), ending })
}

fn read_result(path: &Path) -> Result<Answer, String> {
    let unreadable = |error| format!("its result cannot be read: {error}");
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Answer::default()),
        Err(error) => Err(unreadable(error)),
        Ok(file) if !file.is_file() => Err("its result is not a regular file".into()),
        Ok(file) if file.len() > RESULT_LIMIT => Err("its result is larger than 1 MiB".into()),
        Ok(_) => Answer::parse(&fs::read_to_string(path).map_err(unreadable)?),
    }
}

/// Checks the line's syntax, and that its program exists where that can be told without running it.
pub fn preflight(line: &str, confinement: &Confinement) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let probe = |argv: &[&str]| Process::argv(argv, folder.path()).timeout(PROBE_TIMEOUT);
    let syntax = probe(&["sh", "-n", "-c", line]).run()?;
    ensure!(syntax.passed(), "the agent `{line}` is not a valid shell command: {}", syntax.tail.trim());

    let program = line.split_whitespace().next().unwrap_or_default();
    let is_literal = program.chars().all(|letter| letter.is_alphanumeric() || "/._-+".contains(letter));
    // A relative path is looked up in a checkout that does not exist yet.
    let is_in_checkout = program.contains('/') && !program.starts_with('/');
    if is_literal && !is_in_checkout {
        let found = probe(&["sh", "-c", r#"command -v "$1""#, "sh", program]).confined(confinement).run()?;
        ensure!(
            found.passed(),
            "the agent's program `{program}` was not found; install it, or choose another with `git config planr.agent`"
        );
    }
    Ok(())
}
