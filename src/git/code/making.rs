//! Making trees and commits without a checkout.

use std::time::{Duration, SystemTime};

use super::entries::{IndexEntry, fields};
use crate::error::{Error, Result};
use crate::git::{Author, Git, Oid, Repo, parse_oid};

/// An older git cannot merge by a given base, or crashes when it is told whose attributes to merge by.
pub const OLDEST_FOR_LANDING: [u32; 2] = [2, 43];
/// A key that waits for a touch or a PIN gets this long.
const SIGNING: Duration = Duration::from_secs(60);

/// A difference, applied to another commit than its own base.
pub struct Replay {
    /// After a conflict it holds the markers.
    pub tree: Oid,
    /// The sides of each conflict. `None` if there is no conflict.
    pub conflict: Option<Vec<IndexEntry>>,
}

impl Git {
    /// The object id that a command prints.
    pub(super) fn oid(self) -> Result<Oid> {
        let text = self.run()?;
        parse_oid(&text).ok_or_else(|| Error::internal(format!("git printed {text:?} in place of an object id")))
    }
}

impl Repo {
    /// Options that keep git from running hooks, which a change can plant and which are written for people.
    pub fn unattended(&self) -> Vec<String> {
        let config = self.inner.config_snapshot();
        let hooks = config.plumbing().sections_by_name("hook").into_iter().flatten();
        let hooks = hooks.filter_map(|hook| Some(format!("hook.{}.enabled=false", hook.header().subsection_name()?)));
        let always = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0"];
        always.map(String::from).into_iter().chain(hooks).flat_map(|setting| ["-c".to_owned(), setting]).collect()
    }

    /// Applies the difference from `base` to `commit`, and nothing else, to `onto`.
    pub fn replay(&self, base: Oid, commit: Oid, onto: Oid) -> Result<Replay> {
        // The usual cases need no process.
        let [before, after, there] = [self.tree_of(base)?, self.tree_of(commit)?, self.tree_of(onto)?];
        if before == there || before == after {
            return Ok(Replay { tree: if before == there { after } else { there }, conflict: None });
        }
        let git = self.git().env("GIT_ATTR_SOURCE", onto.to_string());
        let git = git.args(["merge-tree", "--write-tree", "--no-messages", "-z", &format!("--merge-base={base}")]);
        let output = git.args([commit.to_string(), onto.to_string()]).output()?;
        let mut fields = fields(&output.stdout);
        match (output.status, fields.next().and_then(|tree| Oid::from_hex(tree).ok())) {
            (Some(0), Some(tree)) => Ok(Replay { tree, conflict: None }),
            (Some(1), Some(tree)) => {
                Ok(Replay { tree, conflict: Some(fields.map(IndexEntry::parse).collect::<Result<_>>()?) })
            }
            _ => Err(Error::internal(format!("cannot apply {commit} to {onto}: {}", output.cause()))),
        }
    }

    pub fn empty_blob(&self) -> Oid {
        Oid::empty_blob(self.inner.object_hash())
    }

    pub fn knows_committer(&self) -> Result<bool> {
        Ok(self.git().args(["var", "GIT_COMMITTER_IDENT"]).output()?.succeeded())
    }

    pub fn signs_commits(&self) -> bool {
        self.config_flag("commit.gpgSign") == Some(true)
    }

    /// A commit in the user's name, signed if they sign theirs.
    pub fn commit_tree(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        // The commit has to outlive a power cut if the ref that is about to name it does.
        let git = self.git().args(["-c", "core.fsync=committed", "commit-tree", &tree.to_string()]).input(message);
        let git = git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        if !self.signs_commits() {
            return git.oid();
        }
        git.arg("-S").without_prompts().timeout(SIGNING).oid().map_err(|error| {
            Error::bad_request(format!("commit.gpgSign is set, and git cannot sign without asking: {error}"))
        })
    }

    /// A commit that only carries `tree` from one step to the next, and never leaves the machine.
    pub fn scratch_commit(&self, tree: Oid, parent: Oid, name: &str, message: &str) -> Result<Oid> {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
        let mut batch = self.batch();
        let commit = batch.commit(tree, &[parent], Author { name, seconds }, message)?;
        batch.flush().map(|()| commit)
    }
}
