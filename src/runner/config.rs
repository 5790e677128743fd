//! What a runner or a planner works with on this machine: the repository, the user's agents and their folders.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::agent::{Agent, Role};
use super::forge::{Forge, Settings};
use super::process::{Confinement, Sandbox};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ops::Session;
use crate::workspace::{Origin, StateDirs};

/// All of it comes from the user's own configuration, and none from the map.
pub struct RunnerConfig {
    git_dir: PathBuf,
    pub checkout: Option<PathBuf>,
    pub state_dirs: StateDirs,
    pub confinement: Confinement,
    pub notify: Option<String>,
    pub db: Option<PathBuf>,
    agents: [Option<String>; 4],
}

impl RunnerConfig {
    pub fn of(session: &Session) -> Result<Self> {
        let repo = session.code_repo()?;
        let setting = |name: &str| repo.config(&format!("planr.{name}")).filter(|value| !value.trim().is_empty());
        let state_dirs = StateDirs::of(repo)?;
        state_dirs.settle()?;
        Ok(Self {
            git_dir: repo.git_dir().to_owned(),
            checkout: repo.workdir().map(PathBuf::from),
            state_dirs,
            confinement: Confinement::of(session)?,
            notify: setting("notify"),
            db: session.setting().db.as_ref().map(|db| session.setting().dir.join(db)),
            agents: ["planner", "agent", "reviewer", "verifier"].map(|role| setting(role).or_else(|| setting("agent"))),
        })
    }

    /// Each thread opens its own.
    pub fn repo(&self) -> Result<Repo> {
        Repo::open(&self.git_dir)
    }

    pub fn agent(&self, role: Role) -> Result<Agent> {
        let [planner, maker, reviewer, verifier] = &self.agents;
        let setting = match role {
            Role::Planner => planner,
            Role::Maker => maker,
            Role::Reviewer => reviewer,
            Role::Verifier => verifier,
        };
        Agent::parse(setting.as_ref().ok_or_else(no_agent)?).map_err(unusable)
    }

    /// Makes sure, at no cost, that the agents of `roles` are there and signed in.
    pub fn preflight(&self, roles: &[Role]) -> Result<()> {
        let mut agents = roles.iter().map(|role| self.agent(*role)).collect::<Result<Vec<_>>>()?;
        agents.dedup();
        agents.iter().try_for_each(|agent| agent.preflight(&self.confinement).map_err(unusable))
    }

    /// What a person should know before the work if there is no sandbox. A process gets it once.
    pub fn take_unconfined_warning(&self) -> Option<String> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        let Sandbox::Unavailable(why) = &self.confinement.sandbox else { return None };
        let has_own = |setting: &String| Agent::parse(setting).is_ok_and(|agent| agent.has_own_sandbox());
        let unconfined = match self.agents.iter().flatten().all(has_own) {
            true => "Checks and setup",
            false => "Agents, checks and setup",
        };
        (!IS_TAKEN.swap(true, Ordering::Relaxed)).then(|| {
            format!(
                "{unconfined} run with all of your rights, since {why}. To accept that: git config planr.sandbox none"
            )
        })
    }
}

fn no_agent() -> Error {
    let (cause, name) = match Agent::on_path().first() {
        Some(agent) => (format!("no agent is set, though {agent} is installed"), agent.to_string()),
        None => (
            "no agent is set; it can be claude, codex, gemini, opencode, acp <command> or any shell command".into(),
            "claude".into(),
        ),
    };
    Error::bad_request(cause).hint_command(format!("git config planr.agent {name}"))
}

fn unusable(error: anyhow::Error) -> Error {
    Error::bad_request(format!("{error:#}"))
}

pub fn forge(repo: &Repo, origin: &Origin) -> Result<Forge> {
    let settings = Settings::new(&origin.url, repo.workdir().unwrap_or(repo.git_dir()));
    Ok(Forge::new(Settings {
        forge: repo.config("planr.forge"),
        forge_url: repo.config("planr.forgeUrl"),
        ..settings
    })?)
}
