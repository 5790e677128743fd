//! A command with all its descendants. Dropping the value ends them.

use std::fs::File;
use std::io;
use std::process::{Child, Command, Stdio};

#[cfg(unix)]
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};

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

/// Without process groups, only the tree of a command that still runs can be ended.
#[cfg(not(unix))]
pub struct ProcessTree {
    root: u32,
}

#[cfg(not(unix))]
impl ProcessTree {
    pub fn start(mut command: Command, _lock: Option<&File>) -> io::Result<(Self, Child)> {
        let child = command.spawn()?;
        Ok((Self { root: child.id() }, child))
    }
}

#[cfg(not(unix))]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        let arguments = ["/T", "/F", "/PID", &self.root.to_string()];
        let _ = Command::new("taskkill").args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).status();
    }
}
