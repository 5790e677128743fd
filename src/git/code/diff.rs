//! Patches and lists of changed files, as `git diff` and `git status` print them.

use crate::error::Result;
use crate::git::{Git, Oid, Repo};

/// More paths than this might not fit on one command line.
const PATHS_PER_CALL: usize = 200;

/// The two sides of a diff. Either may also be a tree.
#[derive(Clone, Copy)]
pub struct Sides {
    pub from: Oid,
    /// `None` for the working tree.
    pub to: Option<Oid>,
}

#[derive(Clone, Copy)]
pub enum DiffLayout {
    Patch,
    Stat,
}

/// A file that differs from `HEAD`.
pub struct Uncommitted {
    pub path: String,
    pub is_untracked: bool,
}

impl DiffLayout {
    fn option(self) -> &'static str {
        match self {
            Self::Patch => "--patch",
            Self::Stat => "--stat",
        }
    }
}

impl Repo {
    /// The diff of `paths`, or else of every file. Only the latter finds renames.
    pub fn diff_text(&self, sides: Sides, paths: Option<&[&str]>, layout: DiffLayout) -> Result<String> {
        let diff = || self.diff_of(sides).arg(layout.option());
        let Some(paths) = paths else { return whole_output(diff().arg("--")) };
        paths.chunks(PATHS_PER_CALL).map(|some| whole_output(diff().args(["--no-renames", "--"]).args(some))).collect()
    }

    /// The diff that would add a file which git does not track.
    pub fn untracked_diff_text(&self, path: &str, layout: DiffLayout) -> Result<String> {
        // Git exits with 1 here, because the two sides differ.
        let output = self.read_only_diff().args([layout.option(), "--no-index", "--", "/dev/null", path]).output()?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn changed_paths(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        let names = self.diff_of(Sides { from, to: Some(to) }).args(["--name-only", "--no-renames", "-z", "--"]);
        Ok(names.run()?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn uncommitted_files(&self) -> Result<Vec<Uncommitted>> {
        let status = self.read_only().args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
        let file = |(state, path): (&str, &str)| Uncommitted { path: path.to_owned(), is_untracked: state == "?? " };
        Ok(status.run()?.split('\0').filter_map(|line| line.split_at_checked(3)).map(file).collect())
    }

    fn diff_of(&self, Sides { from, to }: Sides) -> Git {
        let diff = self.read_only_diff().arg(from.to_string());
        match to {
            // With its own attributes, a commit could mark its files as binary and so hide them.
            Some(to) => diff.arg(to.to_string()).env("GIT_ATTR_SOURCE", from.to_string()),
            None => diff,
        }
    }

    /// It gives every changed path a section, whatever the user has configured.
    fn read_only_diff(&self) -> Git {
        self.read_only().plain_diff().args(["--no-relative", "--submodule=short", "--ignore-submodules=dirty"])
    }

    /// Git that leaves the index alone, and takes paths literally.
    fn read_only(&self) -> Git {
        self.git().args(["--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false"])
    }
}

fn whole_output(git: Git) -> Result<String> {
    Ok(String::from_utf8_lossy(&git.checked()?.stdout).into_owned())
}
