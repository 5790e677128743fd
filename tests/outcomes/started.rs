//! A running `git-planr`.

use std::fs;
use std::path::PathBuf;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::world::eventually;

/// A process that the test started, and ends if it is still there.
pub struct Started {
    pub child: Child,
    pub log: PathBuf,
}

impl Started {
    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        // Patience lasts for as long as it prints news, however slow the machine.
        while !self.has_ended() {
            let printed = self.output().len();
            eventually("the runner to move on or end", || self.has_ended() || self.output().len() > printed);
        }
        self.child.wait().unwrap().code()
    }

    #[track_caller]
    pub fn finish(mut self) -> String {
        assert_eq!(self.exit_code(), Some(0), "{}", self.output());
        self.output()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// As a terminal does: to the whole foreground group.
    pub fn press_ctrl_c(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }
}

/// Dropping it is `kill -9`.
impl Drop for Started {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the runner printed:\n{}", self.output());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
