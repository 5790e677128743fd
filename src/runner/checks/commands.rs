//! Running the repository's own commands in a checkout: setup, checks and teardown.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::script;
use crate::error::{Error, Result};
use crate::model::Key;
use crate::model::outcome::{Check, Rules, gist};
use crate::runner::process::{Confinement, Exit, Finished, Process, Stop};
use crate::workspace::{LockFile, StateDirs};

const LOCK_POLL: Duration = Duration::from_millis(25);

pub struct RepoCommands<'a> {
    pub rules: &'a Rules,
    pub state_dirs: &'a StateDirs,
    /// The user's checkout, which has the files to copy.
    pub origin: Option<&'a Path>,
    pub confinement: &'a Confinement,
    pub stop: &'a Stop,
    pub log: PathBuf,
    /// No other running agent or check on this machine has this number.
    pub slot: usize,
    _slot_lock: File,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// A sentence, and then the end of the output.
    Failed(String),
    Stopped,
}

impl<'a> RepoCommands<'a> {
    pub fn new(
        config: &'a crate::runner::RunnerConfig,
        rules: &'a Rules,
        stop: &'a Stop,
        subject: Key,
    ) -> Result<Self> {
        let state_dirs = &config.state_dirs;
        let mut slot = 0;
        let _slot_lock = loop {
            match state_dirs.machine_lock(format!("slot-{slot}")).try_take()? {
                Some(lock) => break lock,
                None => slot += 1,
            }
        };
        let (origin, confinement) = (config.checkout.as_deref(), &config.confinement);
        Ok(Self { rules, state_dirs, origin, confinement, stop, log: state_dirs.log(subject), slot, _slot_lock })
    }

    /// Starts a part of the log.
    pub fn heading(&self, text: &str) {
        let _ = self.log.parent().map(fs::create_dir_all);
        if let Ok(mut log) = File::options().create(true).append(true).open(&self.log) {
            let _ = log.write_all(format!("== {text}\n").as_bytes());
        }
    }

    pub fn set_up(&self, dir: &Path, lock: &File) -> Result<Verdict> {
        if let Some(origin) = self.origin {
            for path in &self.rules.copy {
                copy(origin, dir, Path::new(path))
                    .map_err(|error| Error::from(error).during(format!("cannot copy {path}")))?;
            }
        }
        let Some(setup) = &self.rules.setup else { return Ok(Verdict::Passed) };
        let finished = self.run("setup", setup, dir, self.rules.agent_timeout_seconds, lock, self.stop)?;
        Ok(judge("The setup", setup, &finished, |sentence| self.confinement.with_advice(sentence)))
    }

    /// It runs after a stop too, since it may free what the setup took. Its failure is only logged.
    pub fn tear_down(&self, dir: &Path, lock: &File) {
        if let Some(teardown) = &self.rules.teardown
            && let Err(error) = self.run("teardown", teardown, dir, 120, lock, &Stop::new())
        {
            self.heading(&error.message);
        }
    }

    pub fn check(&self, check: &Check, dir: &Path, lock: &File) -> Result<Verdict> {
        let _alone = self.take_turn(check)?;
        let mut retries = 0;
        loop {
            let finished =
                self.run(&format!("check {}", check.name), &check.run, dir, check.timeout_seconds, lock, self.stop)?;
            let advise = |sentence| self.confinement.with_advice_on(&finished.tail, sentence);
            match judge(&format!("The check {}", check.name), &check.run, &finished, advise) {
                Verdict::Failed(_) if retries < check.retries => retries += 1,
                verdict => return Ok(verdict),
            }
        }
    }

    /// Runs a verifier's command. It may well run any check, so it keeps the terms of them all.
    pub fn prove(&self, line: &str, dir: &Path, lock: &File) -> Result<Finished> {
        let mut checks = Vec::from_iter(&self.rules.checks);
        checks.sort_by_key(|check| &check.name);
        let _alone = checks.iter().map(|check| self.take_turn(check)).collect::<Result<Vec<_>>>()?;
        let seconds = checks.iter().map(|check| check.timeout_seconds).max();
        self.run(
            &format!("$ {}", gist(line)),
            line,
            dir,
            seconds.unwrap_or(Check::USUAL_TIMEOUT_SECONDS),
            lock,
            self.stop,
        )
    }

    fn take_turn(&self, check: &Check) -> Result<Option<File>> {
        let lock = self.state_dirs.machine_lock(format!("check-{}", Key::derived(&[&check.name])));
        if check.exclusive { self.wait_for(&lock) } else { Ok(None) }
    }

    /// `None` after a stop, when nothing will run anyway.
    pub(super) fn wait_for(&self, lock: &LockFile) -> Result<Option<File>> {
        while !self.stop.is_raised() {
            if let Some(file) = lock.try_take()? {
                return Ok(Some(file));
            }
            std::thread::sleep(LOCK_POLL);
        }
        Ok(None)
    }

    fn run(&self, title: &str, line: &str, dir: &Path, seconds: u64, lock: &File, stop: &Stop) -> Result<Finished> {
        self.heading(title);
        let process = Process::shell(&script::strict(line), dir).env("PLANR_SLOT", self.slot.to_string());
        let process = process.confined(self.confinement);
        Ok(process
            .timeout(Duration::from_secs(seconds))
            .stop(stop)
            .log(&self.log)
            .titled(title)
            .lock(Some(lock))
            .run()?)
    }
}

fn judge(name: &str, line: &str, finished: &Finished, advise: impl Fn(String) -> String) -> Verdict {
    match finished.exit {
        Exit::Stopped => Verdict::Stopped,
        _ if finished.passed() => Verdict::Passed,
        exit => {
            let sentence = advise(format!("{name} {exit}."));
            Verdict::Failed(format!("{sentence}\n\n$ {line}\n{}", finished.tail.trim_end()))
        }
    }
}

/// Copies a file or a folder that the checkout lacks, and never through a link that a change put in the way.
fn copy(from: &Path, to: &Path, path: &Path) -> std::io::Result<()> {
    let (source, copy_path) = (from.join(path), to.join(path));
    if !source.exists() || path.ancestors().any(|part| !part.as_os_str().is_empty() && to.join(part).is_symlink()) {
        return Ok(());
    }
    if source.is_dir() {
        return source.read_dir()?.try_for_each(|entry| copy(from, to, &path.join(entry?.file_name())));
    }
    if !copy_path.exists() {
        copy_path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(source, copy_path)?;
    }
    Ok(())
}
