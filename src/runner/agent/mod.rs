//! The agent contract: give an agent a [`Task`] for one [`Turn`], and get a [`TurnReport`].

mod command;
mod confined;
mod program;
mod prompt;
mod report;
mod task;
mod turn;

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use program::{Program, acp};
pub use report::{Ending, FollowUp, TurnReport, Verdict};
pub use task::{EarlierIssue, Item, Message, Reason, Related, Role, Task};
pub use turn::Turn;

use super::process::{Access, Confinement};

/// How long a question to a program, such as whether it is signed in, may take.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// The value of `planr.agent`, `planr.planner`, `planr.reviewer` or `planr.verifier`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    setting: String,
}

impl Agent {
    pub fn parse(setting: &str) -> Result<Self> {
        let setting = setting.trim();
        ensure!(
            !setting.is_empty(),
            "the agent is empty; set it to claude, codex, gemini, opencode, acp <command> or a shell command"
        );
        Ok(Self { setting: setting.to_owned() })
    }

    /// The known agent programs that are installed.
    pub fn on_path() -> Vec<Self> {
        let installed = program::names().filter(|name| which::which(name).is_ok());
        installed.map(|name| Self { setting: name.to_owned() }).collect()
    }

    /// A short name to show: the program, without its folder or arguments.
    pub fn name(&self) -> &str {
        let line = acp::command(&self.setting).unwrap_or(&self.setting);
        let program = line.split_whitespace().find(|word| !word.contains('=')).unwrap_or("agent");
        program.trim_matches(['\'', '"']).rsplit('/').next().unwrap_or(program)
    }

    /// Fails, naming the cause and the fix, if the agent is missing or signed out. It spends nothing.
    pub fn preflight(&self, confinement: &Confinement) -> Result<()> {
        let confinement = &confinement.with(Access::of_agent(&self.setting));
        let checked = match Program::parse(&self.setting) {
            Some(program) => program.preflight(confinement),
            None if let Some(line) = acp::command(&self.setting) => acp::preflight(line, confinement),
            None => command::preflight(&self.setting, confinement),
        };
        checked.map_err(|error| anyhow!(confinement.with_advice(format!("{error:#}"))))
    }

    /// Whether the program confines the commands of its model by itself.
    pub fn has_own_sandbox(&self) -> bool {
        Program::parse(&self.setting).is_some_and(|program| program.has_own_sandbox())
    }

    /// Whether this is a known program that reports tokens but no money, so that no limit on cost can hold for it.
    pub fn never_reports_cost(&self) -> bool {
        Program::parse(&self.setting).is_some_and(|program| !program.reports_cost())
    }

    /// Runs one turn to its end. An error is this machine's fault, such as a full disk, and never the agent's.
    pub fn run(&self, turn: &Turn) -> Result<TurnReport> {
        turn.prepare()?;
        let confinement = &confined::terms(&self.setting, turn)?;
        // The runner adds its `--db` to a confined agent's calls.
        let db = turn.db.filter(|_| !confinement.is_built_in());
        Ok(confined::advised(confinement, self.take_turn(&Turn { confinement, db, ..*turn })?))
    }

    fn take_turn(&self, turn: &Turn) -> Result<TurnReport> {
        match Program::parse(&self.setting) {
            Some(program) => program.run(turn),
            None if let Some(line) = acp::command(&self.setting) => acp::run(line, turn),
            None => command::run(&self.setting, turn),
        }
    }
}

/// The setting as the user wrote it.
impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.setting)
    }
}
