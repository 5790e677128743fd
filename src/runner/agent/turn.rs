//! One call of an agent: where it works and on what terms.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Ending, Task};
use crate::git::config_value;
use crate::model::clip;
use crate::runner::process::{Confinement, Exit, Finished, Process, Stop};

/// All paths are absolute.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub task: &'a Task,
    /// A planner's or a reviewer's is thrown away, and may be changed for the turn.
    pub checkout: &'a Path,
    /// A folder outside any checkout that no other running turn uses. It is created if need be, and may be reused.
    pub scratch: &'a Path,
    pub log: &'a Path,
    /// The id of the plan. The item's id is in the task.
    pub plan: Option<&'a str>,
    pub worker: &'a str,
    pub slot: usize,
    pub timeout: Duration,
    pub stop: &'a Stop,
    /// See [`Process::lock`].
    pub lock: Option<&'a File>,
    pub confinement: &'a Confinement,
    /// What this turn may spend, for an agent that can be told.
    pub max_cost_usd: Option<f64>,
    /// The `git-planr` binary, which the agent runs as `git planr` and as its MCP server.
    pub planr: &'a Path,
    /// The runner's `--db`, which the agent's commands need too.
    pub db: Option<&'a Path>,
}

impl<'a> Turn<'a> {
    /// The path of one of this turn's own files.
    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.scratch.join("turn").join(name)
    }

    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.file(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    pub(super) fn result_file(&self) -> PathBuf {
        self.file("result.json")
    }

    /// Holds a reviewer's diff and nothing else, so that a reviewer may be let into it.
    pub(super) fn change_folder(&self) -> PathBuf {
        self.file("change")
    }

    /// Starts from an empty folder, so that nothing of an earlier turn passes for this one's.
    pub(super) fn prepare(&self) -> Result<()> {
        let folder = self.file("");
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => [self.file("bin"), self.change_folder()].iter().try_for_each(fs::create_dir_all),
        }
        .with_context(|| format!("cannot prepare {}", folder.display()))?;
        let _command = self.write("bin/git-planr", format!("#!/bin/sh\nexec {} \"$@\"\n", self.planr_command()?))?;
        #[cfg(unix)]
        fs::set_permissions(_command, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        self.write("gitconfig", users_git_config()?)?;
        self.write("task.json", serde_json::to_vec_pretty(self.task)?)?;
        Ok(())
    }

    /// Shell words that run this program on the runner's map.
    pub(super) fn planr_command(&self) -> Result<String> {
        let db = self.db.map(shell_word).transpose()?.map(|db| format!(" --db {db}"));
        Ok(shell_word(self.planr)? + &db.unwrap_or_default())
    }

    /// The variables of the agent contract. An id that does not apply is empty, never inherited.
    pub(super) fn variables(&self) -> [(&'static str, OsString); 7] {
        [
            ("PLANR_ROLE", self.task.role.as_str().into()),
            ("PLANR_TASK", self.file("task.json").into()),
            ("PLANR_RESULT", self.result_file().into()),
            ("PLANR_PLAN", self.plan.unwrap_or_default().into()),
            ("PLANR_ITEM", self.task.item.as_ref().map_or("", |item| &item.id).into()),
            ("PLANR_WORKER_ID", self.worker.into()),
            ("PLANR_SLOT", self.slot.to_string().into()),
        ]
    }

    /// Puts `process` under this turn's terms.
    pub(super) fn supervise(&self, process: Process<'a>) -> Result<Process<'a>> {
        // With our own binary first, `git planr` is the runner's version, installed or not.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.file("bin")].into_iter().chain(env::split_paths(&inherited)))?;
        let process = process.envs(self.variables()).env("PATH", path).env("GIT_CONFIG_GLOBAL", self.file("gitconfig"));
        let process = process.confined(self.confinement).lock(self.lock);
        Ok(process.timeout(self.timeout).stop(self.stop).log(self.log).titled(self.task.role.as_str()))
    }
}

/// A stand-in for the user's global git config that includes it, so that `git config --global` changes nothing of theirs.
fn users_git_config() -> Result<String> {
    let home = dirs::home_dir().unwrap_or_default();
    let folder = env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map_or(home.join(".config"), PathBuf::from);
    let usual = vec![folder.join("git/config"), home.join(".gitconfig")];
    let files = env::var_os("GIT_CONFIG_GLOBAL").map_or(usual, |file| vec![file.into()]);
    let include =
        |file: &PathBuf| Ok(format!("[include]\n\tpath = {}\n", config_value(&text(&path::absolute(file)?)?)));
    files.iter().filter(|file| file.is_file()).map(include).collect()
}

pub(super) fn shell_word(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&text(path)?)?.into_owned())
}

pub(super) fn text(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("agents need paths in UTF-8, unlike {}", path.display()));
    text.map(str::to_owned)
}

/// The ending of an agent that did not exit well, whatever it may have answered.
pub(super) fn failure(finished: &Finished) -> Option<Ending> {
    match finished.exit {
        Exit::Status(status) if status.success() => None,
        Exit::Status(_) => Some(Ending::Crashed { why: format!("it {}{}", finished.exit, last_words(&finished.tail)) }),
        Exit::TimedOut => Some(Ending::TimedOut),
        Exit::Stopped => Some(Ending::Stopped),
    }
}

pub(super) fn last_words(output: &str) -> String {
    let line = output.lines().map(str::trim).rfind(|line| !line.is_empty());
    line.map(|line| format!(": {}", clip(line, 300))).unwrap_or_default()
}
