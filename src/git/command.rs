//! Runs the `git` program.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::error::{Code, Error, Result};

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
    timeout: Option<Duration>,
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

    /// Git's complaint on one line, without its advice.
    pub fn cause(&self) -> String {
        let said = self.stderr.lines().map(str::trim).filter(|line| !line.starts_with("hint:"));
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
        Self { command, input: None, timeout: None }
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

    /// For a call that nobody attends: git asks for no password.
    pub fn without_prompts(self) -> Self {
        self.env("GIT_TERMINAL_PROMPT", "0")
    }

    /// Past this, git is ended and the call fails as `unreachable`.
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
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
    pub fn output(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn()?;
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(self.input) {
            // A git that stops reading says why on standard error.
            thread::spawn(move || pipe.write_all(&bytes));
        }
        let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
        let limit = self.timeout.unwrap_or(Duration::MAX);
        let Ok(stdout) = stdout.recv_timeout(limit) else {
            end(child);
            return Err(Error::new(Code::Unreachable, format!("git got no answer in {:.0} s", limit.as_secs_f32())));
        };
        let status = child.wait()?.code();
        // An ssh that stays behind to share its connection keeps this pipe open.
        let stderr = stderr.recv_timeout(Duration::from_millis(500)).unwrap_or_default();
        Ok(Output { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }

    /// Starts git and lets it outlive this process.
    pub fn detach(mut self) -> Result<()> {
        self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        let mut child = self.spawn()?;
        thread::spawn(move || child.wait());
        Ok(())
    }

    fn spawn(&mut self) -> Result<Child> {
        self.command.spawn().map_err(|error| Error::from(error).during("cannot run git"))
    }
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        sender.send(bytes)
    });
    receiver
}

/// Asks politely where it can, so that git removes its lock files.
fn end(mut child: Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM);
    #[cfg(not(unix))]
    let _ = child.kill();
    thread::spawn(move || child.wait());
}
