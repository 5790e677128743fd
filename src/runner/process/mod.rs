//! One supervised command: an agent, a check or a setup step.
//!
//! Whatever way the command or its caller ends, nothing that the command started stays behind.

mod access;
#[cfg(target_os = "linux")]
mod bubblewrap;
mod confinement;
mod log;
mod stop;
mod streams;
mod tree;

use std::any::Any;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::io::{self, PipeReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::git::{NO_PROMPTS, REPOSITORY_VARIABLES};
pub use access::Access;
#[cfg(target_os = "linux")]
pub use bubblewrap::relay::call as call_runner;
pub use confinement::{Confinement, Sandbox};
pub use log::LOG_LIMIT;
use log::Log;
pub use stop::Stop;
pub use streams::{Listener, Stream};
use streams::{Output, forward};
use tree::ProcessTree;

/// The rest of what ties git to one repository, by `git rev-parse --local-env-vars`, less the user's own `-c` settings.
const REPOSITORY_OVERRIDES: [&str; 4] =
    ["GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE"];

/// In the runner's sandbox this variable names the socket through which `git planr` reaches the map.
pub const SOCKET_VARIABLE: &str = "PLANR_SOCKET";
pub const SOCKET_PATH: &str = "/run/git-planr.sock";
/// The runner's first argument to this program when it passes such a call on.
pub const RELAYED: &str = "--relayed";

#[cfg(not(target_os = "linux"))]
pub fn call_runner(_socket: &Path, _arguments: &[OsString], _with_input: bool) -> io::Result<u8> {
    Err(io::ErrorKind::Unsupported.into())
}

/// How long to wait for the end of the output, should a process beyond our reach still hold the pipe.
const DRAIN: Duration = Duration::from_secs(2);

/// A command and the terms on which it runs.
pub struct Process<'a> {
    argv: Vec<OsString>,
    dir: PathBuf,
    env: Vec<(OsString, OsString)>,
    stdin: &'a str,
    input: Option<PipeReader>,
    confinement: Option<&'a Confinement>,
    timeout: Option<Duration>,
    stop: Stop,
    log: Option<&'a Path>,
    title: Option<String>,
    lock: Option<&'a File>,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(ExitStatus),
    TimedOut,
    /// By its [`Stop`], or because its [`Listener`] had heard enough.
    Stopped,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub exit: Exit,
    /// The last few kilobytes of output, without colour codes.
    pub tail: String,
    pub took: Duration,
}

enum Event {
    Output(Stream, Vec<u8>),
    Closed(Stream),
    Exited(io::Result<ExitStatus>),
    /// The stop flag was raised, or the family is gone: look again.
    Wake,
}

impl<'a> Process<'a> {
    /// A program and its arguments, run in `dir`.
    pub fn argv(argv: impl IntoIterator<Item = impl AsRef<OsStr>>, dir: impl Into<PathBuf>) -> Self {
        Self {
            argv: argv.into_iter().map(|word| word.as_ref().to_owned()).collect(),
            dir: dir.into(),
            env: Vec::new(),
            stdin: "",
            input: None,
            confinement: None,
            timeout: None,
            stop: Stop::new(),
            log: None,
            title: None,
            lock: None,
        }
    }

    /// A line for `sh`, run in `dir`.
    pub fn shell(line: &str, dir: impl Into<PathBuf>) -> Self {
        Self::argv(["sh", "-c", line], dir)
    }

    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.env.extend(variables.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into())));
        self
    }

    /// All of standard input. It is empty by default.
    pub fn stdin(self, stdin: &'a str) -> Self {
        Self { stdin, ..self }
    }

    /// Standard input that stays open, in place of [`stdin`](Self::stdin).
    pub fn input(self, input: PipeReader) -> Self {
        Self { input: Some(input), ..self }
    }

    pub fn confined(self, confinement: &'a Confinement) -> Self {
        Self { confinement: Some(confinement), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub fn stop(self, stop: &Stop) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// Appends the output to this file as it comes, up to [`LOG_LIMIT`] bytes and then the tail.
    pub fn log(self, log: &'a Path) -> Self {
        Self { log: Some(log), ..self }
    }

    /// The start of its heading in the log, which is repeated wherever another command has come between.
    pub fn titled(self, title: &str) -> Self {
        Self { title: Some(title.to_owned()), ..self }
    }

    /// Keeps this file's lock held until the descendants have been ended, even if the caller dies. They do not get it
    /// themselves, so a daemon that slips away holds nothing up.
    ///
    /// Release such a lock by dropping the file: `unlock` would release it too early.
    pub fn lock(self, lock: Option<&'a File>) -> Self {
        Self { lock, ..self }
    }

    /// Runs the command to its end. An error means that it could not be started or watched.
    pub fn run(self) -> Result<Finished> {
        self.supervise(None)
    }

    /// Like [`run`](Self::run), but logs what `listener` makes of each line.
    pub fn run_with(self, listener: &mut dyn Listener) -> Result<Finished> {
        self.supervise(Some(listener))
    }

    fn supervise(mut self, listener: Option<&mut dyn Listener>) -> Result<Finished> {
        let started = Instant::now();
        // Bounded, so that a command that prints without end waits for us.
        let (sender, events) = mpsc::sync_channel(16);
        let sender = Arc::new(sender);
        self.stop.wake_through(&sender);
        if self.stop.is_raised() {
            return Ok(Finished { exit: Exit::Stopped, tail: String::new(), took: Duration::ZERO });
        }

        let log = Log::open(self.log, self.title.clone())?;
        let (mut command, _enclosure) = self.command()?;
        if let Some(input) = self.input.take() {
            command.stdin(input);
        }
        let (out, out_writer) = io::pipe()?;
        let mut pipes = vec![(Stream::Out, out)];
        if listener.is_some() {
            let (err, err_writer) = io::pipe()?;
            pipes.push((Stream::Err, err));
            command.stderr(err_writer);
        } else {
            // One pipe keeps the two streams in the order in which they were written.
            command.stderr(out_writer.try_clone()?);
        }
        command.stdout(out_writer);

        let program = command.get_program().display().to_string();
        let (tree, mut child) = ProcessTree::start(command, self.lock)
            .with_context(|| format!("cannot start `{program}` in {}", self.dir.display()))?;
        let mut output = Output::new(log, listener, pipes.len());
        for (stream, pipe) in pipes {
            forward(stream, pipe, (*sender).clone());
        }
        let exited = sender.clone();
        thread::spawn(move || exited.send(Event::Exited(child.wait())));

        let exit = self.watch(&events, &mut output, started);
        // Keep reading while the family ends, or a process that prints as it cleans up would block.
        let gone = Stop::new();
        gone.wake_through(&sender);
        thread::scope(|scope| {
            scope.spawn(|| {
                drop(tree);
                gone.raise();
            });
            while !gone.is_raised()
                && let Ok(event) = events.recv()
            {
                output.take(event);
            }
        });
        let draining = Instant::now();
        while output.is_open()
            && let Some(left) = DRAIN.checked_sub(draining.elapsed())
            && let Ok(event) = events.recv_timeout(left)
        {
            output.take(event);
        }
        Ok(Finished { exit: exit?, tail: output.finish(), took: started.elapsed() })
    }

    fn watch(&self, events: &Receiver<Event>, output: &mut Output, started: Instant) -> io::Result<Exit> {
        loop {
            if self.stop.is_raised() || output.has_heard_enough() {
                return Ok(Exit::Stopped);
            }
            let Some(left) = self.timeout.unwrap_or(Duration::MAX).checked_sub(started.elapsed()) else {
                return Ok(Exit::TimedOut);
            };
            match events.recv_timeout(left) {
                Ok(Event::Exited(status)) => return status.map(Exit::Status),
                Ok(event) => output.take(event),
                Err(_) => return Ok(Exit::TimedOut),
            }
        }
    }

    /// The command, and what must be kept for as long as it runs.
    fn command(&self) -> Result<(Command, Box<dyn Any>)> {
        // A file, unlike a pipe, needs no writer and cannot block on a command that never reads.
        let mut input = tempfile::tempfile().context("cannot create a temporary file")?;
        input.write_all(self.stdin.as_bytes())?;
        input.rewind()?;

        let (mut argv, enclosure): (Vec<OsString>, Box<dyn Any>) = match self.confinement {
            Some(Confinement { sandbox: Sandbox::Wrapper(wrapper), .. }) => {
                let line = format!("{} \"$@\"", wrapper.trim());
                (["sh", "-c", &line, "planr.sandbox"].map(OsString::from).into(), Box::new(()))
            }
            #[cfg(target_os = "linux")]
            Some(Confinement { sandbox: Sandbox::Bubblewrap(bubblewrap), access, .. }) => {
                let enclosure = bubblewrap.enclose(&std::path::absolute(&self.dir)?, access, &self.env)?;
                (enclosure.argv.clone(), Box::new(enclosure))
            }
            _ => (Vec::new(), Box::new(())),
        };
        argv.extend(self.argv.iter().cloned());

        let (program, arguments) = argv.split_first().context("the command is empty")?;
        let mut command = Command::new(program);
        let withheld = self.confinement.into_iter().flat_map(Confinement::withheld);
        for name in REPOSITORY_VARIABLES.into_iter().chain(REPOSITORY_OVERRIDES).chain(withheld) {
            command.env_remove(name);
        }
        command.args(arguments).current_dir(&self.dir).env("PWD", std::path::absolute(&self.dir)?);
        command.envs(NO_PROMPTS).envs(self.env.iter().cloned()).stdin(input);
        Ok((command, enclosure))
    }
}

impl Finished {
    pub fn passed(&self) -> bool {
        matches!(self.exit, Exit::Status(status) if status.success())
    }
}

/// Completes a sentence such as "The check …".
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => match status.code() {
                Some(code) => write!(f, "exited with status {code}"),
                None => write!(f, "was ended by {status}"),
            },
            Self::TimedOut => f.write_str("ran out of time"),
            Self::Stopped => f.write_str("was stopped"),
        }
    }
}
