//! The branch that changes land on, and the rules that it holds.

use std::fs;
use std::path::PathBuf;

use super::{Origin, Saved, StateDirs};
use crate::error::{Code, Error, Result, quoted};
use crate::git::{Oid, Repo, parse_oid};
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    LastFetched,
    FetchNow,
}

struct Search<'a> {
    repo: &'a Repo,
    origin: Option<Origin>,
    freshness: Freshness,
}

impl Target {
    /// Worked out anew each time, since a branch can be renamed and a map published while a runner is at work.
    pub fn find(repo: &Repo, is_shared: bool, freshness: Freshness) -> Result<Self> {
        let personal = repo.config("planr.land").map(|word| word.parse()).transpose().map_err(|error| {
            Error::bad_request(format!("planr.land is wrong: {error}")).hint_command("git config planr.land local")
        })?;
        let (search, usual) = (
            Search { repo, origin: Origin::of(repo), freshness },
            if is_shared { Landing::Push } else { Landing::Local },
        );
        let mut target = search.read_default(personal.unwrap_or(usual))?;
        if let Some(branch) = target.rules.branch.clone().filter(|branch| *branch != target.branch) {
            target = search.read(&branch, personal.or(target.rules.land).unwrap_or(usual))?;
        }
        let landing = personal.or(target.rules.land).unwrap_or(target.landing);
        if (landing == Landing::Local) != (target.landing == Landing::Local) {
            return search.read(&target.branch, landing);
        }
        Ok(Self { landing, ..target })
    }

    /// The branch as people name it, with its remote where that is what counts.
    pub fn full_name(&self) -> String {
        self.origin.as_ref().map_or(self.branch.clone(), |origin| format!("{}/{}", origin.name, self.branch))
    }

    /// Where the branch is now, as far as this clone knows. `None` if it is gone.
    pub fn current_tip(&self, repo: &Repo) -> Result<Option<Oid>> {
        match &self.origin {
            Some(origin) => origin.mirrored(repo, &self.branch),
            None => repo.read_ref(&format!("refs/heads/{}", self.branch)),
        }
    }

    /// The values of the trailer `key` that a force push has taken off the branch since this clone last looked, and
    /// those that may have come back. The commits that it lost are saved.
    pub fn dropped_and_restored(
        &self,
        repo: &Repo,
        state_dirs: &StateDirs,
        key: &str,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let (file, saved) =
            (state_dirs.last_tip(&self.branch, self.origin.is_some()), Saved::of(state_dirs, "force-pushed"));
        let last = fs::read_to_string(&file).ok().and_then(|text| parse_oid(&text));
        let (mut dropped, mut added) = (Vec::new(), Vec::new());
        if last == Some(self.tip) {
            return Ok((dropped, added));
        }
        if let Some(last) = last.filter(|last| repo.has_object(*last) && !repo.is_shallow()) {
            let is_rewritten = !repo.contains(self.tip, last)?;
            if is_rewritten || saved.dir.exists() {
                added = repo.trailers(key, Some(last), self.tip)?;
            }
            if is_rewritten {
                dropped =
                    repo.trailers(key, Some(self.tip), last)?.into_iter().filter(|id| !added.contains(id)).collect();
            }
            if !dropped.is_empty() {
                saved.bundle(repo, last, self.tip)?;
            }
        }
        Ok(fs::write(file, self.tip.to_string()).map(|()| (dropped, added))?)
    }

    /// The refs by which build tools look for the target in a checkout.
    pub(super) fn refs_at(&self, commit: Oid) -> Vec<(String, Oid)> {
        let remote = self.origin.as_ref().map_or("origin", |origin| &origin.name);
        ["refs/heads".to_owned(), format!("refs/remotes/{remote}")]
            .map(|folder| (format!("{folder}/{}", self.branch), commit))
            .into()
    }
}

impl Search<'_> {
    fn read_default(&self, landing: Landing) -> Result<Target> {
        let (repo, note) = (self.repo, self.repo.common_dir().join("planr/default-branch"));
        let tracked = self.origin.as_ref().and_then(|origin| tracked_default(repo, origin));
        let Some(origin) = self.origin.as_ref().filter(|_| landing != Landing::Local) else {
            return self.read(&local_default(repo, tracked)?, landing);
        };
        // Git does not update what it tracks when the remote renames its default branch, so we note the new name.
        let heading = format!("{}\n", tracked.as_deref().unwrap_or_default());
        let noted = fs::read_to_string(&note).ok().and_then(|text| text.strip_prefix(&heading).map(String::from));
        match noted.or(tracked).map(|branch| self.read(&branch, landing)) {
            Some(Err(error)) if error.code == Code::NotFound && self.freshness == Freshness::FetchNow => {}
            Some(found) => return found,
            None => {}
        }
        let asked = if self.freshness == Freshness::FetchNow { origin.default_branch(repo)? } else { None };
        let Some(branch) = asked else { return self.read(&local_default(repo, None)?, landing) };
        // Without the note, the remote is asked again.
        let _ = fs::write(note, heading + &branch);
        self.read(&branch, landing)
    }

    fn read(&self, branch: &str, landing: Landing) -> Result<Target> {
        let repo = self.repo;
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
                let tracked = match self.freshness {
                    Freshness::FetchNow => origin.fetch(repo, branch).map(|()| None)?,
                    Freshness::LastFetched => repo.read_ref(&format!("refs/remotes/{}/{branch}", origin.name))?,
                };
                origin.mirrored(repo, branch)?.or(tracked).ok_or_else(|| {
                    Error::not_found(format!("{} has no branch {branch} to land on", origin.name))
                        .hint_command(format!("git push {} HEAD:refs/heads/{}", quoted(&origin.name), quoted(branch)))
                })?
            }
        };
        Ok(Target { rules: rules_at(repo, tip, branch)?, branch: branch.to_owned(), tip, landing, origin })
    }
}

fn local_default(repo: &Repo, tracked: Option<String>) -> Result<String> {
    let exists = |name: &String| repo.read_ref(&format!("refs/heads/{name}")).is_ok_and(|tip| tip.is_some());
    if let Some(name) = tracked.clone().or_else(|| fs::read_to_string(first_branch_file(repo)).ok()) {
        if exists(&name) {
            return Ok(name);
        }
        let renamed = repo.renamed_branch(&name)?;
        if let Some(name) = renamed.filter(exists).or(tracked) {
            return Ok(name);
        }
    }
    let usual = ["main", "master"].map(String::from).into_iter().find(exists);
    Ok(usual.or_else(|| repo.branch()).unwrap_or_else(|| "main".into()))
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
    Rules::parse(&String::from_utf8_lossy(&repo.file(file)?)).map_err(|cause| {
        Error::new(Code::ParseError, format!("{RULES_FILE} on {branch} is wrong: {cause}"))
            .hint_command(format!("git show {}:{RULES_FILE}", commit.to_hex_with_len(12)))
    })
}

fn tracked_default(repo: &Repo, origin: &Origin) -> Option<String> {
    let folder = format!("refs/remotes/{}/", origin.name);
    Some(repo.symbolic_ref(&format!("{folder}HEAD"))?.strip_prefix(&folder)?.to_owned())
}
