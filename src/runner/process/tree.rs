//! A command with all its descendants. Dropping the value ends them.

#[cfg(windows)]
use std::any::Any;
use std::fs::File;
use std::io;
use std::process::Command;
#[cfg(windows)]
use std::process::ExitStatus;
#[cfg(unix)]
use std::process::{Child, Stdio};

#[cfg(unix)]
use process_wrap::std::ProcessSession;
use process_wrap::std::{ChildWrapper, CommandWrap};
#[cfg(windows)]
use process_wrap::std::{JobObject, JobObjectChild, JobObjectHandle, KillOnDrop};

/// The ending is left to `watchdog.sh`, so that it goes the same way when this process is killed.
#[cfg(unix)]
pub struct ProcessTree {
    watchdog: Child,
}

#[cfg(unix)]
impl ProcessTree {
    pub fn start(mut command: Command, lock: Option<&File>) -> io::Result<(Self, Box<dyn ChildWrapper>)> {
        use std::os::unix::process::CommandExt;

        // The watchdog holds the lock as its output, since safe Rust hands a child three descriptors only.
        let lock = lock.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
        let watchdog = Command::new("sh")
            .args(["-c", include_str!("watchdog.sh"), "planr-watchdog"])
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(lock)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let mut tree = Self { watchdog };

        // The random part is in the name, so that a runner inside a check adds its mark to ours.
        let mark =
            format!("PLANR_FAMILY_{:016X}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?);
        tree.tell(&mark)?;
        command.env(mark, "1");
        // In a session of its own it has no terminal, so a password prompt fails at once and stalls nothing.
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn()?.into_inner();
        tree.tell(&child.id().to_string())?;
        Ok((tree, child))
    }

    fn tell(&mut self, line: &str) -> io::Result<()> {
        let pipe = self.watchdog.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        io::Write::write_all(pipe, format!("{line}\n").as_bytes())
    }
}

#[cfg(unix)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        // `wait` closes the watchdog's input first, which is its cue.
        let _ = self.watchdog.wait();
    }
}

/// A job object. Windows also ends its processes when the last handle closes, so it needs no watchdog.
#[cfg(windows)]
pub struct ProcessTree {
    job: JobObjectHandle,
}

/// The command itself, without its descendants.
#[cfg(windows)]
pub struct Leader(Box<JobObjectChild>);

#[cfg(windows)]
impl ProcessTree {
    pub fn start(command: Command, _lock: Option<&File>) -> io::Result<(Self, Leader)> {
        // `KillOnDrop` is wanted only for the flag that it sets on the job, so its own layer is taken off.
        let child: Box<dyn Any> = CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn()?.into_inner();
        let child = child.downcast::<JobObjectChild>().map_err(|_| io::Error::other("it is in no job object"))?;
        Ok((Self { job: child.job_handle().clone() }, Leader(child)))
    }
}

#[cfg(windows)]
impl Leader {
    /// The job's own `wait` would also wait for a server that the command left running.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait()
    }
}

#[cfg(windows)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        let _ = self.job.terminate(1);
    }
}
