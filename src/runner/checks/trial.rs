//! Testing a commit in a clean checkout, and telling whose fault a failure is.

use std::fs;
use std::path::PathBuf;

use super::{Tools, Verdict};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::model::outcome::{Change, Check, Rules, gist};
use crate::model::{Key, Timestamp};
use crate::runner::Site;
use crate::runner::process::Stop;
use crate::store::now;
use crate::workspace::{Bench, Places, Purpose, Target};

pub enum Trial {
    Passed,
    /// A sentence, and then the end of the output.
    Failed(String),
    /// The same command fails without the change.
    FailsOnTarget(String),
    Stopped,
}

pub struct Tester<'a> {
    pub site: &'a Site,
    pub repo: &'a Repo,
    pub target: &'a Target,
    pub key: Key,
    pub change: &'a Change,
    pub stop: &'a Stop,
}

pub fn have_passed(rules: &Rules, places: &Places, tree: Oid) -> bool {
    rules.checks.iter().all(|check| result(rules, places, Some(check), tree).exists())
}

/// The file whose existence remembers a pass of `check`, or of the setup alone.
fn result(rules: &Rules, places: &Places, check: Option<&Check>, tree: Oid) -> PathBuf {
    let command = Key::derived(&[check.map_or("", |check| &check.run), rules.setup.as_deref().unwrap_or_default()]);
    places.results().join(format!("{tree}-{command}"))
}

impl<'a> Tester<'a> {
    /// Runs the checks that have yet to pass on `commit`. What fails is also tried on `base`, a commit of the target.
    pub fn test(&self, heading: &str, commit: Oid, base: Option<Oid>) -> Result<Trial> {
        let rules = &self.target.rules;
        if have_passed(rules, &self.site.places, self.repo.tree_of(commit)?) {
            return Ok(Trial::Passed);
        }
        let tools = Tools::new(self.site, rules, self.stop, self.key)?;
        tools.heading(&format!("{heading}, as {}", commit.to_hex_with_len(8)));
        let (why, failed) = match self.run(&tools, commit, &rules.checks)? {
            (Verdict::Passed, _) => return Ok(Trial::Passed),
            (Verdict::Stopped, _) => return Ok(Trial::Stopped),
            (Verdict::Failed(why), failed) => (why, failed),
        };
        let Some(base) = base.filter(|_| !self.change.mends_target) else { return Ok(Trial::Failed(why)) };
        Ok(match self.baseline(&tools, base, failed)? {
            Verdict::Passed => Trial::Failed(why),
            Verdict::Stopped => Trial::Stopped,
            Verdict::Failed(there) => {
                let (branch, output) = (&self.target.branch, there.split_once('\n').unwrap_or_default().1);
                let first = format!("{} It fails on {branch} too, without this change.", gist(&there));
                Trial::FailsOnTarget(format!(
                    "{first} Mend {branch} and this goes on, or have its maker do so with revise.\n{output}"
                ))
            }
        })
    }

    /// Also tells the check that did not pass, unless the setup did not.
    fn run(&self, tools: &Tools, commit: Oid, checks: &'a [Check]) -> Result<(Verdict, Option<&'a Check>)> {
        let (places, tree) = (&self.site.places, self.repo.tree_of(commit)?);
        let bench = Bench::at(self.repo, places, self.target, Purpose::Testing, commit)?;
        let mut ended = (tools.set_up(bench.dir(), &bench.lock)?, None);
        for check in checks {
            let pass = result(tools.rules, places, Some(check), tree);
            if ended.0 == Verdict::Passed && !pass.exists() {
                ended = (tools.check(check, bench.dir(), &bench.lock)?, Some(check));
                if ended.0 == Verdict::Passed {
                    fs::create_dir_all(places.results()).and_then(|()| fs::write(pass, ""))?;
                }
            }
        }
        tools.tear_down(bench.dir(), &bench.lock);
        Ok(ended)
    }

    /// It runs once for all changes that fail alike, and again when a person asks for another try.
    fn baseline(&self, tools: &Tools, base: Oid, check: Option<&'a Check>) -> Result<Verdict> {
        let places = &self.site.places;
        let pass = result(tools.rules, places, check, self.repo.tree_of(base)?);
        let (failure, _alone) = (pass.with_extension("failed"), tools.wait_for(&places.lock("baseline"))?);
        if pass.exists() {
            return Ok(Verdict::Passed);
        }
        let known = fs::read(&failure).ok().and_then(|text| serde_json::from_slice::<(Timestamp, String)>(&text).ok());
        if let Some((_, why)) = known.filter(|(at, _)| Some(*at) >= self.change.retried_at) {
            return Ok(Verdict::Failed(why));
        }
        tools.heading(&format!("{} without the change, as {}", self.target.branch, base.to_hex_with_len(8)));
        let (began, (verdict, _)) = (now(), self.run(tools, base, check.map_or(&[], std::slice::from_ref))?);
        if let Verdict::Failed(why) = &verdict {
            fs::create_dir_all(places.results())?;
            fs::write(failure, serde_json::to_vec(&(began, why))?)?;
        }
        Ok(verdict)
    }
}
