//! The folder in which one change is made, and what the runner remembers of it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ChangeRepo, Version, Work, newer};
use crate::error::Result;
use crate::git::{IndexEntry, Oid, Repo, nul_separated, paths};
use crate::model::outcome::Commit;
use crate::whole_file;
use crate::workspace::checkout::{Checkout, Keep, Refs};
use crate::workspace::{Saved, commit, folders, oid};

const STATE: &str = "state.json";
/// Lists the untracked files of `setup`. What is written after this file is the maker's.
const SET_UP: &str = "set-up";

pub struct ChangeCheckout {
    checkout: Checkout,
    repo: Repo,
    saved: Saved,
    /// Files that were copied in, and are never committed.
    copied: Vec<PathBuf>,
    /// `None` while there is no folder.
    state: Option<State>,
    last_read: Option<Version>,
    /// The earlier work that the last read found thrown away.
    dropped: Option<Oid>,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    phase: Phase,
    /// What the folder was filled with.
    given: Noted,
    /// The version outside the folder that this includes.
    given_from: Option<Noted>,
    /// The last commit that was made of the folder, and what the folder held then.
    offered: Option<(Commit, Noted)>,
    /// The target's commit when it was last searched for commits from this folder.
    target: Commit,
    conflicts: Vec<String>,
    is_lent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Filling,
    Filled,
    /// Someone may have worked in it.
    Open,
}

#[derive(Clone, Serialize, Deserialize)]
struct Noted {
    base: Commit,
    commit: Commit,
}

impl Noted {
    fn of(version: Version) -> Self {
        Self { base: commit(version.base), commit: commit(version.commit) }
    }

    fn version(&self) -> Version {
        Version { base: oid(&self.base), commit: oid(&self.commit) }
    }
}

impl ChangeCheckout {
    pub(super) fn open(change_repo: &ChangeRepo) -> Result<Self> {
        let checkout = Checkout::named(change_repo.repo, change_repo.state_dirs, change_repo.branch.word());
        let noted = fs::read(checkout.side.join(STATE)).ok().filter(|_| checkout.exists());
        let mut checkout = Self {
            state: noted.and_then(|noted| serde_json::from_slice(&noted).ok()),
            checkout,
            repo: change_repo.repo.clone(),
            saved: Saved::of(change_repo.state_dirs, change_repo.branch.word()),
            copied: change_repo.target.rules.copy.iter().map(PathBuf::from).collect(),
            last_read: None,
            dropped: None,
        };
        if checkout.state.is_none() {
            checkout.adopt_linked(change_repo)?;
        }
        Ok(checkout)
    }

    /// Takes in a worktree of version 0.1 as it is. It gets a repository of its own when it is next filled.
    fn adopt_linked(&mut self, change_repo: &ChangeRepo) -> Result<()> {
        let git_dir = self.checkout.linked_git_dir().filter(|git_dir| git_dir.join("planr-complete").exists());
        let (Some(git_dir), tip) = (git_dir, change_repo.target.tip) else { return Ok(()) };
        let Some(head) = self.checkout.head() else { return Ok(()) };
        let recorded =
            change_repo.recorded().ok().flatten().filter(|it| self.repo.contains(head, it.commit) == Ok(true));
        let base = recorded.map(|it| it.base).or_else(|| self.checkout.shared_with(tip)).unwrap_or(tip);
        self.checkout.expect(head)?;
        if git_dir.join("planr-set-up").exists() {
            fs::write(self.checkout.side.join(SET_UP), "")?;
        }
        self.store(State {
            phase: Phase::Open,
            given: Noted::of(Version { base, commit: head }),
            given_from: recorded.map(Noted::of),
            offered: None,
            target: commit(tip),
            conflicts: Vec::new(),
            is_lent: git_dir.join("planr-by-hand").exists(),
        })
    }

    fn store(&mut self, state: State) -> Result<()> {
        fs::create_dir_all(&self.checkout.side)?;
        whole_file::write(&self.checkout.side.join(STATE), &serde_json::to_string(&state)?)?;
        self.state = Some(state);
        Ok(())
    }

    fn update(&mut self, change: impl FnOnce(State) -> State) -> Result<()> {
        self.state.clone().map_or(Ok(()), |state| self.store(change(state)))
    }

    pub fn dir(&self) -> &Path {
        &self.checkout.dir
    }

    pub fn is_lent(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.is_lent)
    }

    pub fn is_set_up(&self) -> bool {
        self.checkout.side.join(SET_UP).exists()
    }

    /// The files in which it was given a conflict that has not been handed in since.
    pub fn conflicts(&self) -> &[String] {
        self.state.as_ref().map_or(&[], |state| &state.conflicts)
    }

    pub(super) fn forget_conflicts(&mut self) {
        self.state.iter_mut().for_each(|state| state.conflicts.clear());
    }

    pub(super) fn given_from(&self) -> Option<Version> {
        self.state.as_ref()?.given_from.as_ref().map(Noted::version)
    }

    pub(super) fn offered(&self) -> Option<(Oid, Version)> {
        self.state.as_ref()?.offered.as_ref().map(|(made, folder)| (oid(made), folder.version()))
    }

    pub(super) fn note_offer(&mut self, made: Oid) -> Result<()> {
        let offered = self.last_read.map(|folder| (commit(made), Noted::of(folder)));
        self.update(|state| State { offered, ..state })
    }

    /// The name on the commits that are made in the folder, unless a person has it.
    fn committer(&self) -> String {
        format!("planr {}", self.dir().file_name().unwrap_or_default().display())
    }

    pub(super) fn give(
        &mut self,
        change_repo: &ChangeRepo,
        work: &Work,
        from: Option<Version>,
        is_lent: bool,
    ) -> Result<()> {
        let (Version { base, commit: content }, committer) = (work.version, self.committer());
        // On a commit of its own, an amend or a reset takes nothing of the target's.
        let name = if is_lent { "planr" } else { &committer };
        let head = self.repo.scratch_commit(self.repo.tree_of(content)?, base, name, change_repo.title)?;
        let (branch, mut others) = (change_repo.branch.first().full(), change_repo.target.refs_at(base));
        let mut conflicts: Vec<_> = work.conflict.iter().flatten().map(|it| it.path.display().to_string()).collect();
        conflicts.dedup();
        let sides = work.conflict.clone().map_or_else(|| self.untouched_conflicts(), Ok)?;
        self.save_dropped(change_repo.tip()?)?;
        match &self.state {
            None => self.set_aside()?,
            // Files that a fill had written when it was cut short would pass for new ones.
            Some(state) if state.phase == Phase::Filling => {
                self.checkout.fill(oid(&state.given.commit), Keep::Everything)?
            }
            Some(state) => {
                conflicts = if work.conflict.is_some() { conflicts } else { state.conflicts.clone() };
                let is_taken = |name: &String| *name == branch || others.iter().any(|(taken, _)| taken == name);
                let renamed = |(name, id): (String, Oid)| match is_taken(&name) {
                    true => (format!("refs/heads/left-{}", id.to_hex_with_len(8)), id),
                    false => (name, id),
                };
                let side_work: Vec<_> = self.side_work().into_iter().map(renamed).collect();
                others.extend(side_work);
            }
        }
        let (given, given_from) = (Noted::of(Version { base, commit: head }), from.map(Noted::of));
        let target = commit(change_repo.tip()?);
        self.dropped = None;
        self.store(State { phase: Phase::Filling, given, given_from, offered: None, target, conflicts, is_lent })?;
        self.checkout.fill(head, Keep::Everything)?;
        let refs = Refs { head, branch: Some(branch), others, committer: (!is_lent).then_some(&committer) };
        self.checkout.lay_repository(&refs, Keep::Everything)?;
        if !sides.is_empty() {
            self.checkout.stage_conflict(base, &sides)?;
        }
        // Until the setup has ended well, what is new in the folder is its doing.
        let phase = if self.is_set_up() { Phase::Open } else { Phase::Filled };
        self.update(|state| State { phase, ..state })
    }

    /// Notes what `setup` and `copy` have made, and undoes what they did to tracked files, such as a lock file.
    pub fn finish_setup(&mut self, has_run: bool) -> Result<()> {
        let made = if has_run { self.checkout.untracked()? } else { Vec::new() };
        if let Some(state) = self.state.as_ref().filter(|_| has_run) {
            self.checkout.fill(oid(&state.given.commit), Keep::Everything)?;
        }
        if has_run || !self.copied.is_empty() {
            // The clock of file times is coarse, and what was just written must be older than the list.
            std::thread::sleep(std::time::Duration::from_millis(12));
        }
        fs::write(self.checkout.side.join(SET_UP), nul_separated(made))?;
        self.update(|state| State { phase: Phase::Open, ..state })
    }

    pub fn end_loan(&mut self) -> Result<()> {
        self.update(|state| State { is_lent: false, ..state })
    }

    fn is_private(&self) -> Result<impl Fn(&Path) -> bool + use<>> {
        let made = paths(&fs::read(self.checkout.side.join(SET_UP)).unwrap_or_default())?;
        let private = std::collections::HashSet::<_>::from_iter(made.into_iter().chain(self.copied.clone()));
        Ok(move |path: &Path| path.ancestors().any(|part| private.contains(part)))
    }

    /// The difference that whoever worked here has made to the commit of the target that they built on.
    pub(super) fn read(&mut self, tip: Oid) -> Result<Option<Version>> {
        let Some(state) = &self.state else { return Ok(None) };
        let (repo, given) = (&self.repo, state.given.version());
        let mut found = given;
        if state.phase == Phase::Open {
            let of_tip = (tip != given.base).then(|| self.checkout.shared_with(tip)).flatten();
            let start = newer(repo, self.checkout.shared_with(given.base), of_tip)?.unwrap_or(given.base);
            found = Version::of_tree(repo, self.checkout.read(&self.is_private()?)?, start)?;
            if start != given.base && repo.contains(given.base, start)? {
                let replayed = found.on(repo, given.base)?;
                found = if replayed.conflict.is_none() { replayed.version } else { found };
            }
            (found, self.dropped) = self.with_earlier_work(given, found)?;
        }
        self.last_read = Some(found).filter(|found| repo.has_object(found.commit));
        Ok(self.last_read)
    }

    /// Whoever starts a branch from the target, and leaves the change's own branch behind, has not undone the earlier
    /// turns. Where they did undo all of them, that work's commit comes back too, to be saved.
    fn with_earlier_work(&self, given: Version, found: Version) -> Result<(Version, Option<Oid>)> {
        if given.is_empty(&self.repo)? || self.checkout.shared_with(given.commit) == Some(given.commit) {
            return Ok((found, None));
        }
        let (earlier, now) = (self.repo.deltas(given.base, given.commit)?, self.repo.deltas(found.base, found.commit)?);
        if earlier.iter().any(|before| now.iter().any(|delta| delta.path == before.path)) {
            return Ok((found, None));
        }
        if self.checkout.side_work(&[]).iter().any(|(_, tip)| *tip == given.commit) {
            let both = self.repo.replay(given.base, given.commit, found.commit)?;
            if both.conflict.is_none() {
                return Ok((Version::of_tree(&self.repo, both.tree, found.base)?, None));
            }
        }
        Ok((found, Some(given.commit)))
    }

    pub(super) fn save_dropped(&self, tip: Oid) -> Result<()> {
        self.dropped.map_or(Ok(()), |commit| self.saved.bundle(&self.repo, commit, tip))
    }

    fn untouched_conflicts(&self) -> Result<Vec<IndexEntry>> {
        match (&self.state, self.last_read) {
            (Some(state), Some(found)) if self.is_open() && !state.conflicts.is_empty() => {
                self.checkout.untouched_conflicts(oid(&state.given.commit), found.commit)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// What is unfinished in the folder, and would not show in its commit. Call it after a read.
    pub(super) fn unfinished(&self) -> Result<Vec<String>> {
        if !self.is_open() {
            return Ok(Vec::new());
        }
        let edited = self.checkout.edited_submodules(&self.is_private()?)?;
        let edited = edited
            .iter()
            .map(|path| format!("{} is a submodule with edits, which no commit here can hold.", path.display()));
        // A binary file, or one that the other side deleted, has no markers.
        let open = self.untouched_conflicts()?;
        let open = open
            .iter()
            .map(|it| format!("{} is still in conflict. Edit it, or choose by git add or git rm.", it.path.display()));
        let rebase = self.checkout.is_rebasing().then(|| "A rebase is in progress in its folder.".to_owned());
        let mut unfinished: Vec<_> = edited.chain(open).chain(rebase).collect();
        unfinished.dedup();
        Ok(unfinished)
    }

    /// A commit from this folder that has reached the target since the last look.
    pub fn pushed_to_target(&mut self, tip: Oid) -> Result<Option<Oid>> {
        let seen = self.state.as_ref().filter(|state| !state.is_lent).map(|state| oid(&state.target));
        let Some(seen) = seen.filter(|seen| *seen != tip && self.repo.has_object(*seen)) else { return Ok(None) };
        let pushed = self.repo.commits_by(&self.committer(), seen, tip)?;
        self.update(|state| State { target: commit(tip), ..state })?;
        Ok(pushed.first().copied())
    }

    fn is_open(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.phase == Phase::Open)
    }

    fn side_work(&self) -> Vec<(String, Oid)> {
        self.state.as_ref().map_or(Vec::new(), |state| self.checkout.side_work(&[oid(&state.given.commit)]))
    }

    fn leftovers(&self) -> Result<Vec<PathBuf>> {
        match self.checkout.side.join(SET_UP).metadata() {
            Ok(file) if self.is_open() => self.checkout.leftovers(file.modified()?),
            _ => Ok(Vec::new()),
        }
    }

    /// Names the work in the folder that the last read did not take.
    pub fn left_out(&self) -> Result<Vec<String>> {
        let side_work = self.side_work().into_iter().map(|(name, _)| match name.strip_prefix("refs/heads/") {
            Some(branch) => format!("the branch {branch}"),
            None => "a stash".to_owned(),
        });
        let side_work = side_work.chain(self.dropped.map(|_| "the work of earlier turns".to_owned()));
        Ok(side_work.chain(self.leftovers()?.iter().map(|path| path.display().to_string())).collect())
    }

    /// Whether it holds files that no commit has been made of.
    pub fn has_news(&mut self, tip: Oid) -> Result<bool> {
        let Some(found) = self.read(tip)? else { return Ok(false) };
        let known = self.offered().map(|(_, folder)| folder).or(self.given_from());
        let is_known = known.map(|known| known.is_like(found, &self.repo)).transpose()? == Some(true);
        Ok(!is_known && !found.is_empty(&self.repo)?)
    }

    /// Saves the whole folder, if there is one, and forgets it.
    pub(super) fn set_aside(&mut self) -> Result<()> {
        if let Some((parent, name)) = self.dir().parent().zip(self.dir().file_name())
            && folders::entries(self.dir()).next().is_some()
        {
            self.saved.take(parent, Path::new(name))?;
        }
        (self.state, self.last_read) = (None, None);
        self.checkout.remove()
    }

    /// What must outlive the folder. Call it after [`Self::has_news`].
    pub fn unlanded(&self) -> Result<Vec<PathBuf>> {
        if !self.is_open() {
            return Ok(Vec::new());
        }
        let history = (!self.side_work().is_empty()).then(|| PathBuf::from(".git"));
        let submodules = self.checkout.submodules_with_work(&self.is_private()?)?;
        Ok(self.leftovers()?.into_iter().chain(submodules).chain(history).collect())
    }

    /// Removes the folder, once those of `unlanded` that are still there are saved.
    pub fn remove(mut self, unlanded: &[PathBuf]) -> Result<()> {
        if self.state.is_none() {
            return self.set_aside();
        }
        let mut left = unlanded.iter().filter(|path| self.dir().join(path).symlink_metadata().is_ok());
        left.try_for_each(|path| self.saved.take(self.dir(), path))?;
        self.checkout.remove()
    }
}
