//! What a change consists of, and what its agents and checks printed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::lookup::status;
use super::{WorkItem, draft, find_outcome};
use crate::git::{Oid, Repo, parse_oid};
use crate::ops::patch::{self, ChangedFile, Excerpt};
use crate::ops::prelude::*;
use crate::workspace::Origin;

const DEFAULT_BYTES: usize = 60_000;

/// Show the diff of an item's change
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowDiff {
    /// The item
    pub item: String,
    /// Only this one of its `files`
    pub file: Option<String>,
    /// Leave out the largest files until the diff fits in this many bytes [default: 60000]
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Diff {
    pub item: String,
    pub base: String,
    pub commit: String,
    /// A summary by file, and then the patch.
    pub diff: String,
    pub truncated: bool,
    /// Every changed file, also those that `diff` has no room for.
    pub files: Vec<ChangedFile>,
}

impl Operation for ShowDiff {
    type Reply = Diff;

    fn run(self, session: &Session) -> Result<Diff> {
        let (repo, work_item) = (session.code_repo()?, session.read(|map| WorkItem::find(map, &self.item))?);
        let (base, commit) = fetch_commits(repo, &work_item)?;
        let git = patch::diff(repo.git()).arg("--patch-with-stat");
        // With its own attributes, a change could mark its files as binary and so hide them.
        let whole = git
            .env("GIT_ATTR_SOURCE", base.to_string())
            .args([base.to_string(), commit.to_string()])
            .arg("--")
            .run()?;
        let only = self.file.as_deref().filter(|path| !path.is_empty());
        let Excerpt { text, files, truncated } = Excerpt::of(&whole, only, self.max_bytes.unwrap_or(DEFAULT_BYTES));
        patch::ensure_changed(&files, only)?;
        let (item, base, commit) = (work_item.entry.id(), base.to_string(), commit.to_string());
        Ok(Diff { item, base, commit, diff: text, truncated, files })
    }
}

/// The base and the commit of a change while they are to be had, and else those of its landing.
pub fn fetch_commits(repo: &Repo, work_item: &WorkItem) -> Result<(Oid, Oid)> {
    let id = work_item.entry.id();
    let made = work_item.change.made.as_ref().and_then(|made| parse_oid(&made.base).zip(parse_oid(&made.commit)));
    let (base, head) =
        made.ok_or_else(|| Error::not_found(format!("no agent has committed anything for {id}")).hint("inbox"))?;
    let landed = work_item.entry.commit.as_deref().filter(|_| work_item.entry.has_landed()).and_then(parse_oid);
    if let Some(origin) = Origin::of(repo).filter(|_| landed.is_none() && !repo.has_object(head)) {
        origin.fetch_change(repo, &work_item.branch())?;
    }
    match landed.filter(|landed| repo.has_object(*landed)) {
        _ if repo.has_object(base) && repo.has_object(head) => Ok((base, head)),
        Some(landed) => Ok((repo.parents(landed)?.first().copied().unwrap_or(landed), landed)),
        None => Err(Error::not_found(format!("this clone lacks the commits of {id}")).hint_command("git fetch")),
    }
}

/// Show what the agents and checks of an item, or the planner of an outcome, printed on this machine
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowLogs {
    /// The item or the outcome
    pub item: String,
    /// Start at this byte, such as the last reply's `next_offset` [default: so as to show the end]
    pub offset: Option<u64>,
    /// Read at most this many bytes [default: 60000]
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Logs {
    /// Without colour codes.
    pub log: String,
    pub offset: u64,
    pub next_offset: u64,
    /// Whether the item may print more.
    pub is_open: bool,
}

impl Operation for ShowLogs {
    type Reply = Logs;

    fn run(self, session: &Session) -> Result<Logs> {
        let state_dirs = session.state_dirs()?;
        let (key, is_open) = session.read(|map| match map.find(&self.item) {
            Ok(entry) => Ok((entry.key, !entry.status.is_settled())),
            Err(error) => {
                let key = find_outcome(map, &self.item).map_err(|_| error)?;
                let (status, _) = status(map, key, &draft(map, key)?, &state_dirs);
                Ok((key, status == crate::model::outcome::Status::Planning))
            }
        })?;
        let Ok(mut file) = File::open(state_dirs.log(key)) else {
            return Ok(Logs { log: String::new(), offset: 0, next_offset: 0, is_open });
        };
        let (size, most) = (file.metadata()?.len(), self.max_bytes.unwrap_or(DEFAULT_BYTES) as u64);
        let offset = file.seek(SeekFrom::Start(self.offset.unwrap_or(size.saturating_sub(most)).min(size)))?;
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes)?;
        if offset + most < size {
            bytes.truncate(whole_letters(&bytes));
        }
        let log = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        Ok(Logs { log, offset, next_offset: offset + bytes.len() as u64, is_open })
    }
}

/// How many of `bytes` to give, so that a letter that is cut in two comes whole with the next piece.
fn whole_letters(bytes: &[u8]) -> usize {
    let cut = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
    if cut == bytes.len() { cut } else { bytes.len() - cut }
}
