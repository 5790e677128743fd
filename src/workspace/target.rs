//! The branch that changes land on, and the rules that it holds.

use std::fs;
use std::path::PathBuf;

use super::Origin;
use crate::error::{Code, Error, Result, quoted};
use crate::git::{Oid, Repo};
use crate::model::outcome::{Landing, RULES_FILE, Rules};

#[derive(Clone, Debug)]
pub struct Target {
    pub branch: String,
    pub tip: Oid,
    pub landing: Landing,
    pub rules: Rules,
    /// Where changes' branches go and the target is read. `None` when landing is local.
    pub origin: Option<Origin>,
}

/// How to find the target. It is worked out once, and asked whenever the target may have moved.
#[derive(Clone, Debug)]
pub struct Compass {
    origin: Option<Origin>,
    default_branch: String,
    personal: Option<Landing>,
    is_shared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    AsLastFetched,
    Remote,
}

impl Compass {
    pub fn new(repo: &Repo, is_shared: bool, reach: Reach) -> Result<Self> {
        let origin = Origin::of(repo);
        let personal = repo.config("planr.land").map(|word| word.parse()).transpose().map_err(|error| {
            Error::bad_request(format!("planr.land is wrong: {error}")).hint_command("git config planr.land local")
        })?;
        let is_remote = personal.map_or(is_shared, |landing| landing != Landing::Local);
        let mut default_branch = origin.as_ref().and_then(|origin| tracked_default(repo, origin));
        if let Some(origin) =
            origin.as_ref().filter(|_| default_branch.is_none() && is_remote && reach == Reach::Remote)
        {
            default_branch = origin.default_branch(repo)?;
        }
        let exists = |name: &String| repo.read_ref(&format!("refs/heads/{name}")).is_ok_and(|tip| tip.is_some());
        let usual = fs::read_to_string(first_branch_file(repo))
            .into_iter()
            .chain(["main".into(), "master".into()])
            .find(exists);
        let default_branch = default_branch.or(usual).or_else(|| repo.branch()).unwrap_or_else(|| "main".into());
        Ok(Self { origin, default_branch, personal, is_shared })
    }

    pub fn target(&self, repo: &Repo, reach: Reach) -> Result<Target> {
        let usual = if self.is_shared { Landing::Push } else { Landing::Local };
        let mut target = self.read(repo, &self.default_branch, self.personal.unwrap_or(usual), reach)?;
        if let Some(branch) = target.rules.branch.clone().filter(|branch| *branch != target.branch) {
            target = self.read(repo, &branch, self.personal.or(target.rules.land).unwrap_or(usual), reach)?;
        }
        let landing = self.personal.or(target.rules.land).unwrap_or(target.landing);
        if (landing == Landing::Local) != (target.landing == Landing::Local) {
            return self.read(repo, &target.branch, landing, reach);
        }
        Ok(Target { landing, ..target })
    }

    fn read(&self, repo: &Repo, branch: &str, landing: Landing, reach: Reach) -> Result<Target> {
        if !crate::git::is_branch_name(branch) {
            return Err(Error::bad_request(format!("the target {branch:?} is no valid name for a branch")));
        }
        let origin = self.origin.clone().filter(|_| landing != Landing::Local);
        let tip = match &origin {
            None if landing == Landing::Local => repo.read_ref(&format!("refs/heads/{branch}"))?.ok_or_else(|| {
                let hint = match repo.head() {
                    Some(_) => format!("git branch {}", quoted(branch)),
                    None => "git commit --allow-empty --message Start".into(),
                };
                Error::not_found(format!("the target branch {branch} has no commit")).hint_command(hint)
            })?,
            None => {
                let cause = format!("land = \"{landing}\" needs a remote, and this repository has none");
                return Err(Error::bad_request(cause).hint_command("git config planr.land local"));
            }
            Some(origin) => {
                if reach == Reach::Remote {
                    origin.fetch(repo, branch)?;
                }
                origin.target(repo, branch)?.ok_or_else(|| {
                    Error::not_found(format!("{} has no branch {branch} to land on", origin.name))
                        .hint_command(format!("git push {} HEAD:refs/heads/{}", quoted(&origin.name), quoted(branch)))
                })?
            }
        };
        Ok(Target { rules: rules_at(repo, tip, branch)?, branch: branch.to_owned(), tip, landing, origin })
    }
}

impl Target {
    /// Where the branch is now, as far as this clone knows.
    pub fn current_tip(&self, repo: &Repo) -> Result<Option<Oid>> {
        match &self.origin {
            Some(origin) => origin.target(repo, &self.branch),
            None => repo.read_ref(&format!("refs/heads/{}", self.branch)),
        }
    }
}

/// Notes the branch that is checked out at `init`, which is the target where no remote names one.
pub fn remember_first_branch(repo: &Repo) {
    if let Some(branch) = repo.branch().filter(|_| !first_branch_file(repo).exists()) {
        // Without it, main or master is assumed.
        let _ = fs::write(first_branch_file(repo), branch);
    }
}

fn first_branch_file(repo: &Repo) -> PathBuf {
    repo.common_dir().join("planr/first-branch")
}

pub fn rules_file(repo: &Repo, commit: Oid) -> Result<Option<Oid>> {
    repo.entry(repo.tree_of(commit)?, RULES_FILE)
}

fn rules_at(repo: &Repo, commit: Oid, branch: &str) -> Result<Rules> {
    let Some(file) = rules_file(repo, commit)? else { return Ok(Rules::default()) };
    // In a partial clone only the git program can bring a missing file.
    let bytes = repo
        .blob(file)
        .or_else(|_| repo.git().args(["cat-file", "blob", &file.to_string()]).checked().map(|it| it.stdout))?;
    Rules::parse(&String::from_utf8_lossy(&bytes)).map_err(|cause| {
        Error::new(Code::ParseError, format!("{RULES_FILE} on {branch} is wrong: {cause}"))
            .hint_command(format!("git show {}:{RULES_FILE}", commit.to_hex_with_len(12)))
    })
}

fn tracked_default(repo: &Repo, origin: &Origin) -> Option<String> {
    let folder = format!("refs/remotes/{}/", origin.name);
    let head = fs::read_to_string(repo.common_dir().join(&folder).join("HEAD")).ok()?;
    Some(head.trim_end().strip_prefix("ref: ")?.strip_prefix(&folder)?.to_owned())
}
