//! Git on a folder of code that is no worktree of the repository, and on the untrusted `.git` inside that folder.

use std::path::{Path, PathBuf};

use super::entries::{Delta, IndexEntry, nul_separated, paths};
use crate::error::Result;
use crate::git::{Git, Oid, Repo, parse_oid};

/// The whole tree in one plain index, whatever the user has chosen for their own checkout.
const PLAIN: [&str; 9] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    "core.fsync=committed",
    "core.fsyncMethod=batch",
];

/// The files in `dir`, seen through `repo` and `index`. The settings and filters that apply are those of `repo`.
pub struct Folder<'a> {
    pub repo: &'a Repo,
    pub dir: &'a Path,
    pub index: PathBuf,
}

/// The repository in a folder, which may be broken or gone. Only refs, commits and the index are read, since that runs
/// nothing which is configured there.
pub struct UntrustedRepo<'a> {
    /// It lends its objects.
    pub trusted: &'a Repo,
    pub dir: &'a Path,
}

/// Which files a listing of untracked ones has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    /// Each file that is not ignored. A nested repository is listed as a folder.
    Files,
    /// Likewise, but a folder with nothing tracked in it is listed as one.
    Folded,
    FoldedWithIgnored,
}

impl Folder<'_> {
    fn git(&self) -> Git {
        let git = Git::in_dir(self.dir).env("GIT_DIR", self.repo.common_dir()).env("GIT_WORK_TREE", self.dir);
        let git = git.env("GIT_INDEX_FILE", &self.index).without_prompts().args(self.repo.unattended());
        git.args(PLAIN.iter().flat_map(|setting| ["-c", setting]))
    }

    pub fn check_out(&self, commit: Oid) -> Result<()> {
        self.git().args(["read-tree", "--reset", "-u", &commit.to_string()]).checked().map(drop)
    }

    /// Has the index hold `commit`, and leaves the files as they are.
    pub fn read_tree(&self, commit: Oid) -> Result<()> {
        self.git().args(["read-tree", "--reset", &commit.to_string()]).checked().map(drop)
    }

    /// Whether the index has a file that `commit` lacks.
    pub fn has_files_beyond(&self, commit: Oid) -> Result<bool> {
        let git = self.git().args(["diff-index", "--cached", "--quiet", "--no-renames", "--diff-filter=A"]);
        Ok(!git.args([&commit.to_string(), "--"]).output()?.succeeded())
    }

    /// Removes the untracked files at `paths`, or everywhere if there are none.
    pub fn clean(&self, with_ignored: bool, paths: &[String]) -> Result<()> {
        let git = self.git().args(["--literal-pathspecs", "clean", "-qffd"]).args(with_ignored.then_some("-x"));
        git.arg("--").args(paths).checked().map(drop)
    }

    pub fn untracked(&self, which: Untracked) -> Result<Vec<PathBuf>> {
        let git = self.git().args(["ls-files", "-z", "--others"]);
        let git = git.args((which != Untracked::FoldedWithIgnored).then_some("--exclude-standard"));
        let folding = (which != Untracked::Files).then_some(["--directory", "--no-empty-directory"]);
        let listed = paths(&git.args(folding.into_iter().flatten()).checked()?.stdout)?;
        // A folder's name comes with a slash.
        Ok(listed.iter().map(|path| path.components().collect()).collect())
    }

    pub fn entries(&self) -> Result<Vec<IndexEntry>> {
        self.git().index_entries()
    }

    pub fn put_entries(&self, entries: &[IndexEntry]) -> Result<()> {
        self.git().put_entries(entries)
    }

    /// The files that may differ from the index. No submodule is entered, since that would run its own filters.
    pub fn touched(&self) -> Result<Vec<Delta>> {
        self.git().args(["diff-files", "--ignore-submodules=all"]).deltas()
    }

    /// Has the index hold these files as they are now, and tells its tree.
    pub fn write_tree(&self, changed: &[PathBuf]) -> Result<Oid> {
        if !changed.is_empty() {
            let git = self.git().args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
            git.input(nul_separated(changed)).checked()?;
        }
        self.git().arg("write-tree").oid()
    }

    /// The settings in one of its files whose keys match `pattern`.
    pub fn settings_in(&self, file: &str, pattern: &str) -> Result<Vec<(String, String)>> {
        self.git().args(["config", "--no-includes", "--file", file]).settings(pattern)
    }
}

impl UntrustedRepo<'_> {
    fn git(&self) -> Git {
        let git = Git::in_dir(self.dir).env("GIT_DIR", self.dir.join(".git")).env("GIT_WORK_TREE", self.dir);
        let git = git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_NO_REPLACE_OBJECTS", "1");
        let lent = self.trusted.common_dir().join("objects");
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", lent).args(self.trusted.unattended())
    }

    pub fn head(&self) -> Option<Oid> {
        self.git().args(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).oid().ok()
    }

    /// The newest ancestor of `known` that `HEAD` or one of `others` has.
    pub fn merge_base(&self, known: Oid, others: &[Oid]) -> Option<Oid> {
        self.git().args(["merge-base", &known.to_string(), "HEAD"]).args(others.iter().map(Oid::to_string)).oid().ok()
    }

    pub fn entries(&self) -> Option<Vec<IndexEntry>> {
        self.git().index_entries().ok()
    }

    /// The refs under `prefixes` with commits that neither `HEAD` nor any of `others` has.
    pub fn unmerged_refs(&self, prefixes: &[&str], others: &[Oid]) -> Vec<(String, Oid)> {
        let git = self.git().args(["for-each-ref", "--format=%(objectname) %(refname)", "--no-merged=HEAD"]);
        let listed = git.args(others.iter().map(|id| format!("--no-merged={id}"))).args(prefixes).run();
        let parse = |line: &str| line.split_once(' ').and_then(|(id, name)| Some((name.to_owned(), parse_oid(id)?)));
        listed.unwrap_or_default().lines().filter_map(parse).collect()
    }
}
