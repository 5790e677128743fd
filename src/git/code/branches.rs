//! Moving, following and saving branches of code, here and on a remote.

use std::fs;
use std::path::Path;

use crate::error::{Code, Error, Result};
use crate::git::{Git, Network, Oid, Output, Repo};

impl Repo {
    /// Moves a ref and adds to its reflog. With `old`, only if the ref is there, or absent for `Some(None)`.
    pub fn update_ref_logged(&self, name: &str, old: Option<Option<Oid>>, new: Oid, why: &str) -> Result<Output> {
        let git = self.git().args(self.unattended()).args(["-c", "core.fsync=reference", "update-ref"]);
        let git = git.args(["--create-reflog", "-m", why, name, &new.to_string()]);
        git.args(old.map(|old| old.map(|id| id.to_string()).unwrap_or_default())).output()
    }

    /// Moves `branch` forward in the checkout that has it, and overwrites no file of the user's there.
    pub fn fast_forward(&self, checkout: &Path, branch: &str, to: Oid) -> Result<Output> {
        let git = Git::in_dir(checkout).args(self.unattended()).args(["-c", &format!("branch.{branch}.mergeOptions=")]);
        let git = git.args(["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash"]);
        git.args(["--no-verify-signatures", &to.to_string()]).output()
    }

    /// All that could be in the way of a merge in `checkout`. Nothing is written.
    pub fn status_of(&self, checkout: &Path) -> Result<Vec<u8>> {
        let git = Git::in_dir(checkout).args(self.unattended()).args(["--no-optional-locks", "status", "--porcelain"]);
        Ok(git.args(["--untracked-files=all", "--ignored=matching"]).output()?.stdout)
    }

    /// What a local branch is called now. Its reflog goes along when it is renamed, and says so.
    pub fn renamed_branch(&self, old: &str) -> Result<Option<String>> {
        let git = self.git().args(["log", "--walk-reflogs", "--branches", "--format=%gD", "--fixed-strings"]);
        let logged = git.arg(format!("--grep-reflog=renamed refs/heads/{old} to ")).output()?.text();
        Ok(logged.split_once("@{").map(|(new, _)| new.trim_start_matches("refs/heads/").to_owned()))
    }

    /// The tags, as lines of a `packed-refs` file.
    pub fn packed_tags(&self) -> Result<Vec<u8>> {
        Ok(self.git().args(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]).checked()?.stdout)
    }

    /// Writes a bundle of the commits of `commit` that `known` lacks, which `git pull` can read.
    pub fn write_bundle(&self, file: &Path, commit: Oid, known: Oid) -> Result<()> {
        // `git pull` looks for the bundle's `HEAD`, and a bundle takes only what a ref names.
        let borrower = tempfile::tempdir()?;
        fs::create_dir(borrower.path().join("refs"))?;
        fs::write(borrower.path().join("HEAD"), format!("{commit}\n"))?;
        let config = format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {}\n", commit.kind());
        fs::write(borrower.path().join("config"), config)?;
        let git = Git::in_dir(borrower.path())
            .env("GIT_DIR", ".")
            .env("GIT_OBJECT_DIRECTORY", self.common_dir().join("objects"));
        let git = git.env("GIT_SHALLOW_FILE", self.common_dir().join("shallow")).args(["bundle", "create", "--quiet"]);
        git.arg(file).args(["HEAD", &format!("^{known}"), "--"]).checked()?;
        Ok(fs::File::open(file)?.sync_all()?)
    }

    pub fn default_branch_of(&self, remote: &str, network: Network) -> Result<Option<String>> {
        let listed = self.ask(remote, &["ls-remote", "--symref"], "HEAD", network)?;
        Ok(listed
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"))
            .map(Into::into))
    }

    pub fn unshallow(&self, remote: &str, network: Network) -> Result<()> {
        let fetch = ["fetch", "--quiet", "--unshallow", "--no-tags", "--no-write-fetch-head", "--refmap="];
        self.ask(remote, &fetch, "HEAD", network).map(drop)
    }

    /// Fails if this user may not push at all. Nothing is sent.
    pub fn try_push(&self, remote: &str, commit: Oid, network: Network) -> Result<()> {
        let dry_run = ["push", "--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        self.ask(remote, &dry_run, &format!("+{commit}:refs/heads/planr.0/trial"), network).map(drop)
    }

    /// Tries to fetch from a submodule's URL. One that is not from the user's own config may use only safe protocols.
    pub fn fetch_submodule(&self, url: &str, is_users: bool, refspecs: &[&str], network: Network) {
        let git = self.networked(network).env("GIT_PROTOCOL_FROM_USER", if is_users { "1" } else { "0" });
        let git = git.args(self.unattended()).args(["fetch", "--progress", "--no-write-fetch-head"]);
        // The caller looks at what has arrived.
        let _ = git.args(["--end-of-options", url]).args(refspecs).output();
    }

    fn ask(&self, remote: &str, command: &[&str], refspec: &str, network: Network) -> Result<String> {
        let output = self.networked(network).args(command).args(["--end-of-options", remote, refspec]).output()?;
        if output.succeeded() {
            return Ok(output.text());
        }
        Err(Error::new(Code::Unreachable, format!("cannot reach {remote}: {}", output.cause())))
    }
}
