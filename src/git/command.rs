//! Runs the `git` program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::command_line::subcommand;
use super::prompts::spawn_unattended;
use super::time_limits::{TimeLimits, is_progress};
use crate::error::{Error, Result};

/// What git sets for a hook. A child that kept them would act on the hook's repository, wherever it runs.
pub const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_SHALLOW_FILE",
];

pub struct Git {
    command: Command,
    input: Option<Vec<u8>>,
    may_prompt: bool,
    limits: TimeLimits,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// Standard output without its last line break.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').to_owned()
    }

    /// Git's complaint on one line, without its advice and its progress meters.
    pub fn cause(&self) -> String {
        let said = self.stderr.split(['\n', '\r']).map(str::trim);
        let said = said.filter(|line| !line.starts_with("hint:") && !is_progress(line));
        let said = said.map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: "));
        said.filter(|line| !line.is_empty()).take(3).collect::<Vec<_>>().join("; ")
    }
}

impl Git {
    pub fn in_dir(dir: impl AsRef<Path>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(dir);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        Self { command, input: None, may_prompt: true, limits: TimeLimits::default() }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// `git diff` that runs no helper, and whose layout is the same whatever the user has configured.
    pub fn plain_diff(self) -> Self {
        let diff = self.args(["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color"]);
        diff.args(["--src-prefix=a/", "--dst-prefix=b/"])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives git these variables in place of this process's.
    pub fn only_env(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.env_clear().envs(variables);
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Neither git nor ssh asks for anything, on the terminal or in a dialog.
    pub fn without_prompts(self) -> Self {
        Self { may_prompt: false, ..self }
    }

    /// Past this, git is ended and the call fails as `unreachable`.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.limits.total = Some(limit);
        self
    }

    /// Git is also ended once it has printed nothing, and received nothing of a pack, for this long. `objects` is
    /// the repository's object directory.
    pub(super) fn idle_timeout(mut self, limit: Duration, objects: &Path) -> Self {
        // `git gc` clears away files of this name that a crash has left.
        if let Ok(copy) = tempfile::Builder::new().prefix("tmp_planr_").tempfile_in(objects) {
            self.command.env("GIT_TRACE_PACKFILE", copy.path());
            self.limits.pack_copy = Some(copy);
        }
        self.limits.silence = Some(limit);
        // The meters are read, so they must be there and in English.
        self.env("GIT_LFS_FORCE_PROGRESS", "1").env("LANGUAGE", "en")
    }

    /// Standard output of a call that must succeed.
    pub fn run(self) -> Result<String> {
        Ok(self.checked()?.text())
    }

    /// The output of a call that must succeed.
    pub fn checked(self) -> Result<Output> {
        let output = self.output()?;
        if output.succeeded() { Ok(output) } else { Err(Error::internal(format!("git failed: {}", output.cause()))) }
    }

    /// The output, whatever the exit status.
    pub fn output(self) -> Result<Output> {
        let (_span, began) = (self.span().entered(), Instant::now());
        let output = self.wait();
        let ms = began.elapsed().as_millis();
        match &output {
            Ok(Output { status: Some(status), .. }) => tracing::debug!(ms, status, "exited"),
            Ok(_) => tracing::warn!(ms, "ended by a signal"),
            Err(error) => tracing::warn!(ms, code = ?error.code, "failed"),
        }
        output
    }

    /// It names only the subcommand. Arguments and output can hold a credential or a user's text.
    fn span(&self) -> tracing::Span {
        let words = || Vec::from_iter(self.command.get_args().map(|word| word.to_string_lossy().into_owned()));
        tracing::warn_span!("git", command = subcommand(&words()).map_or("", |(name, _)| name))
    }

    fn wait(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawned = match self.may_prompt {
            true => self.command.spawn().map(|child| (child, None)),
            false => spawn_unattended(self.command),
        };
        let (mut child, relay) = spawned.map_err(not_started)?;
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(self.input) {
            // A git that stops reading says why on standard error.
            thread::spawn(move || pipe.write_all(&bytes));
        }
        let (stdout, stderr) = match self.limits.read_output(&mut child) {
            Ok(said) => said,
            Err(error) => {
                end(child, relay.is_some());
                return Err(error);
            }
        };
        let status = child.wait()?.code();
        Ok(Output { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }

    /// Starts git and lets it outlive this process.
    pub fn detach(mut self) -> Result<()> {
        let _span = self.span().entered();
        self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        let mut child = self.command.spawn().map_err(not_started)?;
        tracing::debug!(pid = child.id(), "detached");
        thread::spawn(move || child.wait());
        Ok(())
    }
}

fn not_started(error: std::io::Error) -> Error {
    Error::from(error).during("cannot run git")
}

/// Sends SIGTERM where there is one, so that git removes its lock files.
#[cfg_attr(not(unix), expect(unused_variables))]
fn end(mut child: Child, has_own_group: bool) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let kill = if has_own_group { kill_process_group } else { kill_process };
        let _ = kill(Pid::from_child(&child), Signal::TERM);
    }
    #[cfg(not(unix))]
    let _ = child.kill();
    thread::spawn(move || child.wait());
}

/// The major and minor version of the git program, and how it names itself.
pub fn version() -> Result<([u32; 2], String)> {
    let said = Git::in_dir(".").arg("--version").run()?;
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    Ok(([(); 2].map(|()| numbers.next().unwrap_or(0)), said))
}
