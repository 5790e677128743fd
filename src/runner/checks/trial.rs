//! Testing a commit in a clean checkout, and telling whose fault a failure is.

use std::fs;
use std::path::PathBuf;

use super::{RepoCommands, Verdict};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::model::outcome::{Change, Check, Rules, gist};
use crate::model::{Key, Timestamp};
use crate::runner::RunnerConfig;
use crate::runner::process::Stop;
use crate::store::now;
use crate::workspace::{PooledCheckout, Purpose, StateDirs, Target, oid};

pub enum Trial {
    Passed,
    /// A sentence, and then the end of the output.
    Failed(String),
    /// The same command fails without the change.
    FailsOnTarget(String),
    Stopped,
}

pub struct Tester<'a> {
    pub config: &'a RunnerConfig,
    pub repo: &'a Repo,
    pub target: &'a Target,
    pub key: Key,
    pub change: &'a Change,
    pub stop: &'a Stop,
}

fn have_passed(rules: &Rules, state_dirs: &StateDirs, tree: Oid) -> bool {
    rules.checks.iter().all(|check| result(rules, state_dirs, Some(check), tree).exists())
}

/// The file whose existence remembers a pass of `check`, or of the setup alone.
fn result(rules: &Rules, state_dirs: &StateDirs, check: Option<&Check>, tree: Oid) -> PathBuf {
    let command = Key::derived(&[check.map_or("", |check| &check.run), rules.setup.as_deref().unwrap_or_default()]);
    state_dirs.results().join(format!("{tree}-{command}"))
}

impl<'a> Tester<'a> {
    /// Runs the checks that have yet to pass on `commit`. What fails is also tried on `base`, which lacks the change.
    pub fn test(&self, heading: &str, commit: Oid, base: Option<Oid>) -> Result<Trial> {
        let rules = &self.target.rules;
        if have_passed(rules, &self.config.state_dirs, self.repo.tree_of(commit)?) {
            return Ok(Trial::Passed);
        }
        let commands = RepoCommands::new(self.config, rules, self.stop, self.key)?;
        commands.heading(&format!("{heading}, as {}", commit.to_hex_with_len(8)));
        let (why, failed) = match self.run(&commands, commit, &rules.checks)? {
            (Verdict::Passed, _) => return Ok(Trial::Passed),
            (Verdict::Stopped, _) => return Ok(Trial::Stopped),
            (Verdict::Failed(why), failed) => (why, failed),
        };
        let Some(base) = base.filter(|_| !self.change.mends_target) else { return Ok(Trial::Failed(why)) };
        Ok(match self.baseline(&commands, base, failed)? {
            Verdict::Passed => Trial::Failed(why),
            Verdict::Stopped => Trial::Stopped,
            Verdict::Failed(there) => {
                let (branch, output) = (&self.target.branch, there.split_once('\n').unwrap_or_default().1);
                let is_stacked =
                    self.change.made.as_ref().is_some_and(|it| it.stack.is_some() && oid(&it.base) == base);
                let with = if is_stacked { " with its prerequisites" } else { "" };
                let first = format!("{} It fails on {branch}{with} too, without this change.", gist(&there));
                let first = self.config.confinement.with_advice(first);
                Trial::FailsOnTarget(format!(
                    "{first} Mend {branch} and this goes on, or have its maker do so with revise.\n{output}"
                ))
            }
        })
    }

    /// Also tells the check that did not pass, unless the setup did not.
    fn run(&self, commands: &RepoCommands, commit: Oid, checks: &'a [Check]) -> Result<(Verdict, Option<&'a Check>)> {
        let (state_dirs, tree) = (&self.config.state_dirs, self.repo.tree_of(commit)?);
        let _alone = commands.wait_for(&state_dirs.tree_lock(tree))?;
        let has_passed = |check| result(commands.rules, state_dirs, Some(check), tree).exists();
        if !checks.is_empty() && checks.iter().all(has_passed) {
            return Ok((Verdict::Passed, None));
        }
        let pooled = PooledCheckout::at(self.repo, state_dirs, self.target, Purpose::Testing, commit)?;
        let mut ended = (commands.set_up(pooled.dir(), &pooled.lock)?, None);
        for check in checks {
            let pass = result(commands.rules, state_dirs, Some(check), tree);
            if ended.0 == Verdict::Passed && !pass.exists() {
                ended = (commands.check(check, pooled.dir(), &pooled.lock)?, Some(check));
                if ended.0 == Verdict::Passed {
                    fs::create_dir_all(state_dirs.results()).and_then(|()| fs::write(pass, ""))?;
                }
            }
        }
        commands.tear_down(pooled.dir(), &pooled.lock);
        Ok(ended)
    }

    /// It runs once for all changes that fail alike, and again when a person asks for another try.
    fn baseline(&self, commands: &RepoCommands, base: Oid, check: Option<&'a Check>) -> Result<Verdict> {
        let state_dirs = &self.config.state_dirs;
        let pass = result(commands.rules, state_dirs, check, self.repo.tree_of(base)?);
        let (failure, _alone) = (pass.with_extension("failed"), commands.wait_for(&state_dirs.lock("baseline"))?);
        if pass.exists() {
            return Ok(Verdict::Passed);
        }
        let known = fs::read(&failure).ok().and_then(|text| serde_json::from_slice::<(Timestamp, String)>(&text).ok());
        if let Some((_, why)) = known.filter(|(at, _)| Some(*at) >= self.change.retried_at) {
            return Ok(Verdict::Failed(why));
        }
        commands.heading(&format!("{} without the change, as {}", self.target.branch, base.to_hex_with_len(8)));
        let (began, (verdict, _)) = (now(), self.run(commands, base, check.map_or(&[], std::slice::from_ref))?);
        if let Verdict::Failed(why) = &verdict {
            fs::create_dir_all(state_dirs.results())?;
            fs::write(failure, serde_json::to_vec(&(began, why))?)?;
        }
        Ok(verdict)
    }
}
