//! The diff of an item's work. `diff`, `review evidence` and the review page are all views of it.

use std::collections::BTreeSet;
use std::path::Path;

use super::outcome::{OutcomeChanges, WorkItem, find_outcome, plan_id};
use super::patch::{ChangedFile, Excerpt};
use super::prelude::*;
use super::work::{Work, logs_with_fixes};
use crate::git::{DiffLayout, Oid, Repo, Sides, Uncommitted, parse_oid};
use crate::workspace::{Origin, Version};

const DEFAULT_BYTES: usize = 60_000;
/// A diff of bounded size compares at most so many claimed files, since each untracked one costs a process.
const MAX_COMPARED: usize = 500;

/// Show the diff of an item's work, or of all of an outcome's
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowDiff {
    /// The item or the outcome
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
        let outcome = session.read(|map| match (map.find(&self.item), find_outcome(map, &self.item)) {
            (Err(_), Ok(outcome)) => Ok(Some((plan_id(map, outcome)?, OutcomeChanges::read(map, outcome)?))),
            _ => Ok(None),
        })?;
        if let Some((id, changes)) = outcome {
            let Version { base, commit } = changes.version(session)?.ok_or_else(|| nothing_committed(&id))?;
            return self.reply(id, &WorkDiff::between(session.code_repo()?, base, commit)?, base, commit);
        }
        let source = session.read(|map| DiffSource::read(map, map.find(&self.item)?))?;
        let (work_item, work) = (&source.work_item, &source.work);
        let (id, is_logged) = (work_item.entry.id(), work.commit().is_some() && !work_item.change.is_assigned());
        if !(work.is_change || is_logged || work_item.is_picked_by_hand()) {
            return Err(nothing_committed(&id));
        }
        let diff = WorkDiff::of(session, &source)?.ok_or_else(|| Error::not_found("there is no checkout here"))?;
        let is_in_reach =
            |commit: &Oid| work.is_change || work.commit().is_none_or(|it| parse_oid(it) == Some(*commit));
        let (sides, commit) = diff.sides.zip(diff.commit.filter(is_in_reach)).ok_or_else(|| lacking_commits(&id))?;
        if diff.claimed.len() < diff.changed.len() {
            session.notice(format!("{} An item claims the files that it names or logs.", diff.summary()));
        }
        self.reply(id, &diff, sides.from, commit)
    }
}

impl ShowDiff {
    fn reply(&self, item: String, diff: &WorkDiff, base: Oid, commit: Oid) -> Result<Diff> {
        let wanted = Wanted::new(self.file.as_deref(), self.max_bytes.unwrap_or(DEFAULT_BYTES));
        let (stat, patch) = (diff.text(wanted, DiffLayout::Stat)?, diff.text(wanted, DiffLayout::Patch)?);
        let Excerpt { text, files, truncated } =
            diff.excerpt(format!("{stat}\n{patch}").trim_end_matches('\n'), wanted)?;
        Ok(Diff { item, base: base.to_string(), commit: commit.to_string(), diff: text, truncated, files })
    }
}

/// What the map says of the work to compare. It is read first, so that no read of the map waits for git.
pub struct DiffSource {
    pub work_item: WorkItem,
    pub work: Work,
    pub logged_files: BTreeSet<String>,
    /// The logged files, and the files and folders that the item names.
    pub claims: BTreeSet<String>,
}

impl DiffSource {
    pub fn read(map: &Map, entry: MapItem) -> Result<Self> {
        let logged_files = BTreeSet::from_iter(logs_with_fixes(map, &entry)?.into_iter().flat_map(|log| log.files));
        let claims = logged_files.iter().chain(&entry.spec.files).cloned().collect();
        let work_item = WorkItem::of(map, entry)?;
        Ok(Self { work: Work::of(map, &work_item)?, work_item, logged_files, claims })
    }

    /// Until then this checkout has nothing to do with the item.
    pub fn awaits_a_runners_commit(&self) -> bool {
        self.work_item.change.is_assigned() && self.work.commit().is_none() && !self.work_item.is_picked_by_hand()
    }

    /// Paths from the map only choose among those that git named, and never reach git themselves.
    pub fn claims(&self, path: &str) -> bool {
        self.claims.iter().any(|claim| Path::new(path).starts_with(claim.trim_start_matches("./")))
    }
}

/// The part of a diff that a caller asks for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    file: Option<&'a str>,
    max_bytes: usize,
}

impl<'a> Wanted<'a> {
    pub fn new(file: Option<&'a str>, max_bytes: usize) -> Self {
        Self { file: file.filter(|path| !path.is_empty()), max_bytes }
    }
}

/// All of a runner's change is its item's work. In a person's checkout, only the files that the item claims are.
pub struct WorkDiff<'a> {
    repo: &'a Repo,
    is_change: bool,
    /// `None` in a repository without a commit.
    sides: Option<Sides>,
    pub branch: Option<String>,
    /// Where the work began, if that is known.
    pub base: Option<Oid>,
    pub commit: Option<Oid>,
    pub changed: Vec<String>,
    /// The changed files that belong to the item.
    pub claimed: Vec<String>,
    pub uncommitted: Vec<Uncommitted>,
}

impl<'a> WorkDiff<'a> {
    /// `None` for logged work where there is no checkout.
    pub fn of(session: &'a Session, source: &DiffSource) -> Result<Option<Self>> {
        if source.work.is_change {
            return Self::of_change(session.code_repo()?, &source.work_item).map(Some);
        }
        session.code().filter(|repo| repo.workdir().is_some()).map(|repo| Self::of_checkout(repo, source)).transpose()
    }

    fn of_change(repo: &'a Repo, work_item: &WorkItem) -> Result<Self> {
        let (base, commit) = fetch_commits(repo, work_item)?;
        Ok(Self { branch: Some(work_item.branch().to_string()), ..Self::between(repo, base, commit)? })
    }

    fn between(repo: &'a Repo, base: Oid, commit: Oid) -> Result<Self> {
        let changed = repo.changed_paths(base, commit)?;
        Ok(Self {
            repo,
            is_change: true,
            sides: Some(Sides { from: base, to: Some(commit) }),
            branch: None,
            base: Some(base),
            commit: Some(commit),
            claimed: changed.clone(),
            changed,
            uncommitted: Vec::new(),
        })
    }

    fn of_checkout(repo: &'a Repo, source: &DiffSource) -> Result<Self> {
        let known = |hex: Option<&str>| parse_oid(hex?).filter(|commit| repo.has_object(*commit));
        let base = known(source.work_item.entry.hold.as_ref().and_then(|hold| hold.head.as_deref()));
        let (head, uncommitted) = (repo.head(), repo.uncommitted_files()?);
        let commit = known(source.work.commit()).or(head);
        // Work that was logged on another commit is that commit, whatever is in this checkout.
        let is_checked_out = commit == head || commit == base;
        let mut changed = BTreeSet::new();
        if let Some((from, to)) = base.zip(if is_checked_out { head } else { commit }) {
            changed.extend(repo.changed_paths(from, to)?);
        }
        changed.extend(uncommitted.iter().filter(|_| is_checked_out).map(|file| file.path.clone()));
        Ok(Self {
            repo,
            is_change: false,
            sides: base.or(head).map(|from| Sides { from, to: commit.filter(|_| !is_checked_out) }),
            branch: repo.branch(),
            base,
            commit,
            claimed: changed.iter().filter(|path| source.claims(path)).cloned().collect(),
            changed: changed.into_iter().collect(),
            uncommitted,
        })
    }

    pub fn summary(&self) -> String {
        format!("{} of {} changed files belong to this item.", self.claimed.len(), self.changed.len())
    }

    pub fn text(&self, wanted: Wanted, layout: DiffLayout) -> Result<String> {
        let compared = self.compared(wanted);
        let paths = compared.as_ref().map(|paths| Vec::from_iter(paths.iter().copied()));
        let tracked = self.sides.map(|sides| self.repo.diff_text(sides, paths.as_deref(), layout));
        let is_compared = |file: &&Uncommitted| compared.as_ref().is_some_and(|paths| paths.contains(&*file.path));
        let untracked = self.uncommitted.iter().filter(|file| file.is_untracked).filter(is_compared);
        tracked.into_iter().chain(untracked.map(|file| self.repo.untracked_diff_text(&file.path, layout))).collect()
    }

    /// Cuts `patch` to what is wanted. The excerpt also lists the files that were not compared.
    pub fn excerpt(&self, patch: &str, wanted: Wanted) -> Result<Excerpt> {
        let mut excerpt = Excerpt::of(patch, wanted.file, wanted.max_bytes);
        if let Some(compared) = self.compared(wanted) {
            let others = self.claimed.iter().filter(|path| !compared.contains(path.as_str()));
            excerpt.files.extend(others.map(|path| ChangedFile::not_compared(path)));
            excerpt.truncated |= wanted.file.is_none() && compared.len() < self.claimed.len();
        }
        match wanted.file.filter(|path| excerpt.files.iter().all(|file| file.path != *path)) {
            Some(path) => Err(Error::not_found(format!("{path} is not among the changed files"))),
            None => Ok(excerpt),
        }
    }

    /// The paths to give git, or `None` to compare everything.
    fn compared(&self, Wanted { file, max_bytes }: Wanted) -> Option<BTreeSet<&str>> {
        let most = if max_bytes == usize::MAX { usize::MAX } else { MAX_COMPARED };
        let paths = self.claimed.iter().map(String::as_str).filter(|path| file.is_none_or(|it| it == *path));
        (!self.is_change).then(|| paths.take(most).collect())
    }
}

/// The base and the commit of a change, or those of its landing once they are gone.
pub fn fetch_commits(repo: &Repo, work_item: &WorkItem) -> Result<(Oid, Oid)> {
    let id = work_item.entry.id();
    let made = work_item.change.made.as_ref().and_then(|made| parse_oid(&made.base).zip(parse_oid(&made.commit)));
    let (base, head) = made.ok_or_else(|| nothing_committed(&id))?;
    let landed = work_item.entry.commit.as_deref().filter(|_| work_item.entry.has_landed()).and_then(parse_oid);
    if let Some(origin) = Origin::of(repo).filter(|_| landed.is_none() && !repo.has_object(head)) {
        origin.fetch_change(repo, &work_item.branch())?;
    }
    match landed.filter(|landed| repo.has_object(*landed)) {
        _ if repo.has_object(base) && repo.has_object(head) => Ok((base, head)),
        Some(landed) => Ok((repo.parents(landed)?.first().copied().unwrap_or(landed), landed)),
        None => Err(lacking_commits(&id)),
    }
}

fn nothing_committed(id: &str) -> Error {
    Error::not_found(format!("no agent has committed anything for {id}")).hint("inbox")
}

fn lacking_commits(id: &str) -> Error {
    Error::not_found(format!("this clone lacks the commits of {id}")).hint_command("git fetch")
}
