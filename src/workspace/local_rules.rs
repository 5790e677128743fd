//! The rules in the user's checkout beside those in force, and the commands that a project without any would want.

use std::path::Path;
use std::{fmt, fs};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Target, rules_file};
use crate::error::{Result, quoted};
use crate::formats::TextFile;
use crate::formats::toolchains::{FoundCommands, ProjectFiles};
use crate::git::{Oid, Repo};
use crate::model::outcome::RULES_FILE;

pub const RULES_COMMIT_MESSAGE: &str = "Set the rules for git-planr";

/// Why the checkout's rules are not the ones in force.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PendingRules {
    pub why: String,
    /// What puts them in force, where one command does.
    pub command: Option<String>,
    /// They are not committed, and one commit here would put them in force.
    #[serde(skip)]
    pub lacks_only_a_commit: bool,
}

impl PendingRules {
    /// `target` is `None` while there is no branch to land on.
    pub fn of(repo: &Repo, target: Option<&Target>) -> Result<Option<Self>> {
        let Some(written) = repo.workdir().and_then(|top| fs::read(top.join(RULES_FILE)).ok()) else { return Ok(None) };
        let plain = |bytes: &[u8]| TextFile::new(RULES_FILE, String::from_utf8_lossy(bytes)).text;
        let is_in = |commit: Option<Oid>| -> Result<bool> {
            let file = commit.map(|commit| rules_file(repo, commit)).transpose()?.flatten();
            Ok(file.map(|file| repo.file(file)).transpose()?.is_some_and(|bytes| plain(&bytes) == plain(&written)))
        };
        let is_committed = is_in(repo.head())?;
        let commit = format!(
            "git add --force :/{RULES_FILE} && git commit --message {} :/{RULES_FILE}",
            quoted(RULES_COMMIT_MESSAGE)
        );
        let not_yet = |cause: &str, command, lacks_only_a_commit| {
            let why = format!("Your {RULES_FILE} does not apply yet, because {cause}.");
            Some(Self { why, command, lacks_only_a_commit })
        };
        let Some(target @ Target { branch, tip, origin, .. }) = target else {
            return Ok(not_yet("it is not committed", Some(commit), false).filter(|_| !is_committed));
        };
        // The user's own push or fetch may be later than the runner's last look at the remote.
        let tracked = origin.as_ref().map(|origin| repo.read_ref(&format!("refs/remotes/{}/{branch}", origin.name)));
        let later = tracked.transpose()?.flatten().filter(|tracked| repo.contains(*tracked, *tip) == Ok(true));
        if is_in(later.or(Some(*tip)))? {
            return Ok(None);
        }
        let (source, is_on_target) = (target.full_name(), repo.branch().as_ref() == Some(branch));
        let push = origin.as_ref().map(|origin| format!("git push {} {}", quoted(&origin.name), quoted(branch)));
        if !is_committed {
            let command = push.as_ref().map_or(commit.clone(), |push| format!("{commit} && {push}"));
            let cause = format!("it is not committed, and the rules are read from {source}");
            return Ok(not_yet(&cause, is_on_target.then_some(command), is_on_target && push.is_none()));
        }
        let parted = repo.head().map(|head| repo.merge_base(head, *tip)).transpose()?.flatten();
        Ok(if is_in(parted)? {
            let why = format!("The rules come from {RULES_FILE} on {source}, which is newer than yours.");
            Some(Self { why, command: None, lacks_only_a_commit: false })
        } else if is_on_target {
            not_yet(&format!("it is not pushed, and the rules are read from {source}"), push, false)
        } else {
            not_yet(&format!("it is committed here, and the rules are read from {source}"), None, false)
        })
    }
}

impl fmt::Display for PendingRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.why)?;
        self.command.iter().try_for_each(|command| write!(f, " To change that: {command}"))
    }
}

/// What would test `commit`. Checks see only what is committed, so a lock file that is not does not count.
pub fn commands_at(repo: &Repo, commit: Oid) -> Result<Option<FoundCommands>> {
    Ok(FoundCommands::of(&Committed { repo, tree: repo.tree_of(commit)? }))
}

pub fn commands_in(folder: &Path) -> Option<FoundCommands> {
    FoundCommands::of(&Folder(folder))
}

struct Committed<'a> {
    repo: &'a Repo,
    tree: Oid,
}

impl ProjectFiles for Committed<'_> {
    fn has(&self, path: &str) -> bool {
        self.repo.entry(self.tree, path).is_ok_and(|entry| entry.is_some())
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.repo.file(self.repo.entry(self.tree, path).ok()??).ok()
    }
}

struct Folder<'a>(&'a Path);

impl ProjectFiles for Folder<'_> {
    fn has(&self, path: &str) -> bool {
        self.0.join(path).exists()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(Some(self.0.join(path)).filter(|path| path.is_file())?).ok()
    }
}
