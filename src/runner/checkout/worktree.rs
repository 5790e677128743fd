//! The worktree and branch of one change. Whatever is about to be dropped from either is first saved to a ref.

use std::fs;

use super::{Checkout, printed_oid};
use crate::error::{Error, Result};
use crate::git::{Git, Oid, Repo};
use crate::model::outcome::Branch;
use crate::workspace::Places;

pub const SAVED_REFS: &str = "refs/planr-saved";
const SET_UP: &str = "planr-set-up";
const BY_HAND: &str = "planr-by-hand";

pub struct Worktree<'a> {
    pub checkout: Checkout,
    repo: &'a Repo,
    branch: Branch,
    /// Files that were copied in, and are never committed.
    private: &'a [String],
}

impl<'a> Worktree<'a> {
    pub fn find(repo: &'a Repo, places: &Places, branch: &Branch, private: &'a [String]) -> Option<Self> {
        let checkout = Checkout::find(repo, &places.worktrees().join(branch.word()))?;
        Some(Self { checkout, repo, branch: branch.clone(), private })
    }

    /// Finds the worktree or makes it. A branch that does not exist here begins at `start`.
    pub fn open(repo: &'a Repo, places: &Places, branch: &Branch, private: &'a [String], start: Oid) -> Result<Self> {
        repo.clear_abandoned_lock(&branch.full());
        if repo.read_ref(&branch.full())?.is_none() {
            repo.set_ref(&branch.full(), Some(start))?;
        }
        if let Some(worktree) = Self::find(repo, places, branch, private) {
            worktree.checkout.unjam();
            worktree.return_to_branch()?;
            return Ok(worktree);
        }
        let dir = places.worktrees().join(branch.word());
        if Checkout::linked(repo, &dir).is_some() {
            fs::remove_dir_all(&dir)?;
        } else if dir.exists() {
            // Git has lost track of it, but it may hold work.
            fs::rename(&dir, dir.with_extension(format!("lost-{}", fastrand::u16(..))))?;
        }
        let checkout = Checkout::create(repo, places, &dir, &branch.to_string())?;
        Ok(Self { checkout, repo, branch: branch.clone(), private })
    }

    fn git(&self) -> Git {
        self.checkout.git()
    }

    pub fn head(&self) -> Result<Oid> {
        self.repo.read_ref(&self.branch.full())?.ok_or_else(|| Error::internal(format!("{} is gone", self.branch)))
    }

    pub fn is_set_up(&self) -> bool {
        self.checkout.git_dir.join(SET_UP).exists()
    }

    pub fn mark_set_up(&self) -> Result<()> {
        self.checkout.mark(SET_UP)
    }

    /// From now on, whatever is here is a person's work.
    pub fn lend(&self) -> Result<()> {
        self.checkout.mark(BY_HAND)
    }

    pub fn is_lent(&self) -> bool {
        self.checkout.git_dir.join(BY_HAND).exists()
    }

    /// Commits a person's work, if it was lent to one, on top of `since`.
    pub fn take_back(&self, message: &str, since: Option<Oid>) -> Result<()> {
        if self.is_lent() {
            self.commit(message, since.map_or_else(|| self.head(), Ok)?)?;
            fs::remove_file(self.checkout.git_dir.join(BY_HAND))?;
        }
        Ok(())
    }

    /// The commit that is being merged in.
    pub fn merge_head(&self) -> Option<Oid> {
        crate::git::parse_oid(fs::read_to_string(self.checkout.git_dir.join("MERGE_HEAD")).ok()?.lines().next()?)
    }

    pub fn is_merging(&self) -> bool {
        self.checkout.git_dir.join("MERGE_HEAD").exists()
    }

    pub fn is_dirty(&self) -> Result<bool> {
        let git = self.git().args(["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--"]);
        let others = self.private.iter().map(|path| format!(":(exclude,literal){path}"));
        Ok(self.is_merging() || !git.args(others).run()?.is_empty())
    }

    /// Commits all that is here on top of `since`, which stays an ancestor even if the agent rewrote it.
    pub fn commit(&self, message: &str, since: Oid) -> Result<Oid> {
        self.return_to_branch()?;
        let head = self.head()?;
        if !self.is_merging() && (!self.repo.contains(head, since)? || self.leaks_between(since, head)?) {
            self.save(head)?;
            self.git().args(["reset", "--quiet", "--soft", &since.to_string()]).run()?;
        }
        self.stage(since)?;
        let git = self.git().args(["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--cleanup=whitespace"]);
        let committed = git.arg("--file=-").input(message).output()?;
        if !committed.succeeded() && !self.git().args(["diff", "--cached", "--quiet"]).output()?.succeeded() {
            return Err(Error::internal(format!("cannot commit in {}: {}", self.branch, committed.cause())));
        }
        self.head()
    }

    fn stage(&self, since: Oid) -> Result<()> {
        self.git().args(["add", "--all"]).run()?;
        if !self.private.is_empty() {
            let git = self.git().args(["--literal-pathspecs", "reset", "--quiet", &since.to_string(), "--"]);
            git.args(self.private).run()?;
        }
        Ok(())
    }

    fn leaks_between(&self, since: Oid, head: Oid) -> Result<bool> {
        if self.private.is_empty() || since == head {
            return Ok(false);
        }
        let git = self.git().args(["--literal-pathspecs", "rev-list", "--full-history", &format!("{since}..{head}")]);
        Ok(!git.arg("--").args(self.private).run()?.is_empty())
    }

    /// An agent may have left for another branch, or for none. Its files count, wherever it went.
    fn return_to_branch(&self) -> Result<()> {
        let wanted = format!("ref: {}", self.branch.full());
        if fs::read_to_string(self.checkout.git_dir.join("HEAD"))?.trim_end() != wanted {
            for operation in ["rebase", "cherry-pick"] {
                self.git().args([operation, "--quit"]).output()?;
            }
            self.git().args(["symbolic-ref", "HEAD", &self.branch.full()]).run()?;
        }
        Ok(())
    }

    /// Merges `commit` in. `false` leaves the merge in progress, with its conflicts.
    pub fn merge(&self, commit: Oid, message: &str) -> Result<bool> {
        let git = self.git().args(["-c", "rerere.enabled=false", "merge", "--quiet", "--ff", "--commit", "--no-edit"]);
        let git = git.args(["--no-verify", "--no-gpg-sign", "--no-verify-signatures", "--no-autostash", "--no-squash"]);
        let merged = git.args(["--message", message, &commit.to_string()]).output()?;
        if merged.succeeded() || self.is_merging() {
            return Ok(merged.succeeded());
        }
        Err(Error::internal(format!("cannot merge into {}: {}", self.branch, merged.cause())))
    }

    /// The files that hold conflict markers which neither side of the merge has.
    pub fn unresolved(&self, ours: Oid, theirs: Oid) -> Result<Vec<String>> {
        let marked = |side: Oid| -> Result<Vec<String>> {
            let git = self.git().args(["diff", "--name-only", "-z", "--diff-filter=d", "-G^(<<<<<<<|>>>>>>>) "]);
            let names = git.arg(side.to_string()).run()?;
            Ok(names.split_terminator('\0').map(String::from).collect())
        };
        let against_theirs = marked(theirs)?;
        let is_marked = |name: &String| {
            let text = fs::read(self.checkout.dir.join(name)).unwrap_or_default();
            text.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
        };
        Ok(marked(ours)?.into_iter().filter(|name| against_theirs.contains(name) && is_marked(name)).collect())
    }

    pub fn conflicted(&self) -> Result<String> {
        self.git().args(["diff", "--name-only", "--diff-filter=U"]).run()
    }

    /// Goes to exactly `commit`, after saving whatever that would lose.
    pub fn move_to(&self, commit: Oid) -> Result<()> {
        let (head, shelved) = (self.head()?, self.shelve()?);
        if head == commit && !shelved {
            return Ok(());
        }
        if !self.repo.contains(commit, head)? {
            self.save(head)?;
        }
        self.restore(commit)
    }

    /// Throws away what a check left behind.
    pub fn tidy(&self, commit: Oid) -> Result<()> {
        self.return_to_branch()?;
        if self.head()? != commit || self.is_dirty()? { self.restore(commit) } else { Ok(()) }
    }

    fn restore(&self, commit: Oid) -> Result<()> {
        self.git().args(["reset", "--quiet", "--hard", &commit.to_string()]).run()?;
        let kept = self.private.iter().map(|path| format!("--exclude=/{path}"));
        self.git().args(["clean", "-qfd"]).args(kept).run().map(drop)
    }

    /// Saves uncommitted work to a ref, and tells whether there was any.
    pub fn shelve(&self) -> Result<bool> {
        if !self.is_dirty()? {
            return Ok(false);
        }
        let head = self.head()?;
        self.stage(head)?;
        let tree = printed_oid(self.git().arg("write-tree"))?;
        let git = self.git().args(["commit-tree", "--no-gpg-sign", "-m", "Save uncommitted work", "-p"]);
        self.save(printed_oid(git.args([head.to_string(), tree.to_string()]))?)?;
        Ok(true)
    }

    fn save(&self, commit: Oid) -> Result<()> {
        Self::save_in(self.repo, &self.branch, commit)
    }

    pub fn save_in(repo: &Repo, branch: &Branch, commit: Oid) -> Result<()> {
        repo.set_ref(&format!("{SAVED_REFS}/{}/{}", branch.word(), commit.to_hex_with_len(8)), Some(commit))
    }

    /// Removes the folder. The branch stays, and so does a commit that `HEAD` has left it for.
    pub fn remove(self, places: &Places) -> Result<()> {
        let head = fs::read_to_string(self.checkout.git_dir.join("HEAD"))?;
        if let Some(detached) = crate::git::parse_oid(head.trim_end()) {
            self.save(detached)?;
        }
        self.checkout.remove(places)
    }
}
