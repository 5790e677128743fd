//! A checkout's own repository. It is written anew for each use, and has no remote.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Checkout, Keep};
use crate::error::{Error, Result};
use crate::git::{Folder, IndexEntry, Mode, Oid, Repo, config_value, parse_oid};
use crate::workspace::folders;

/// Names the repository that a checkout came from, where the map is.
const REPOSITORY_SETTING: &str = "planr.repository";
/// The user's settings that decide who commits, and what a file looks like in a folder.
const INHERITED: &str = r"^(user\.(name|email)$|filter\.|merge\.|diff\.|core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|longpaths|excludesfile|attributesfile)$)";
const STASH: &str = "refs/stash";

/// What the repository of a checkout starts with, besides the user's tags.
pub struct Refs<'a> {
    pub head: Oid,
    /// The full name of the branch that is at `head`. Without one, `HEAD` is detached.
    pub branch: Option<String>,
    pub others: Vec<(String, Oid)>,
    /// The name under which commits are made there, if not the user's.
    pub committer: Option<&'a str>,
}

impl Refs<'_> {
    pub fn detached(head: Oid) -> Self {
        Self { head, branch: None, others: Vec::new(), committer: None }
    }
}

/// The repository that a runner made `checkout` from, or `None` if it is no runner's.
pub fn made_from(checkout: &Repo) -> Result<Option<Repo>> {
    let open = |git_dir: String| {
        Repo::open(Path::new(&git_dir)).map_err(|_| {
            Error::not_found(format!(
                "this checkout was made from {git_dir}, which is gone; run this where that is now"
            ))
        })
    };
    checkout.config(REPOSITORY_SETTING).map(open).transpose()
}

impl Checkout {
    /// Call it after [`Self::fill`], which brings the objects that a partial clone lacks.
    pub fn lay_repository(&self, refs: &Refs, keep: Keep) -> Result<()> {
        let (git_dir, source) = (self.dir.join(".git"), self.source.common_dir());
        let stash_log = fs::read(git_dir.join("logs").join(STASH)).ok().filter(|_| keep == Keep::Everything);
        self.unlink()?;
        folders::ensure(&git_dir)?;
        folders::clear_except(&git_dir, &["objects", "lfs"])?;
        self.link_objects(&git_dir, keep)?;

        let write = |name: &str, content: &[u8]| {
            let path = git_dir.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content))
        };
        ["refs", "hooks"].iter().try_for_each(|name| fs::create_dir(git_dir.join(name)))?;
        for name in ["shallow", "info/exclude", "info/attributes"] {
            fs::read(source.join(name)).map_or(Ok(()), |content| write(name, &content))?;
        }
        folders::complete(&source.join("git-crypt"), &git_dir.join("git-crypt"), &|from, to| {
            fs::copy(from, to).map(drop)
        })?;
        stash_log.map_or(Ok(()), |log| write(&format!("logs/{STASH}"), &log))?;

        let mut packed = self.source.packed_tags()?;
        for (name, id) in
            refs.branch.iter().map(|name| (name, refs.head)).chain(refs.others.iter().map(|it| (&it.0, it.1)))
        {
            packed.extend(format!("{id} {name}\n").bytes());
        }
        write("packed-refs", &packed)?;
        write("config", self.config(refs)?.as_bytes())?;
        fs::copy(self.index(), git_dir.join("index"))?;
        let head = refs.branch.as_ref().map_or(refs.head.to_string(), |name| format!("ref: {name}"));
        Ok(write("HEAD", format!("{head}\n").as_bytes())?)
    }

    /// With alternates, the user's `git gc` would prune what the checkout has borrowed.
    fn link_objects(&self, git_dir: &Path, keep: Keep) -> io::Result<()> {
        let (from, to) = (self.source.common_dir().join("objects"), git_dir.join("objects"));
        let link = |source: &Path, copy: &Path| {
            let name = source.file_name().unwrap_or_default().to_string_lossy();
            let is_loose = name.len() > 30 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_packed = !name.starts_with(['.', 't']) && (name.ends_with(".pack") || name.ends_with(".idx"));
            if is_loose || is_packed { folders::link(source, copy) } else { Ok(()) }
        };
        folders::ensure(&to)?;
        folders::remove(&to.join("info"))?;
        if keep != Keep::Everything {
            folders::prune(&from, &to)?;
        }
        // A file that vanishes has gone into a new pack.
        for _ in 0..5 {
            if folders::complete(&from, &to, &link)? {
                break;
            }
        }
        if let Ok(borrowed) = fs::read_to_string(from.join("info/alternates")) {
            let lines = borrowed.lines().map(|line| format!("{}\n", from.join(line).display()));
            fs::create_dir_all(to.join("info"))?;
            fs::write(to.join("info/alternates"), lines.collect::<String>())?;
        }
        // With the user's own storage, `git lfs prune` here would delete their files.
        folders::complete(&self.source.lfs_objects(), &git_dir.join("lfs/objects"), &folders::link).map(drop)
    }

    fn config(&self, refs: &Refs) -> Result<String> {
        let mut settings = self.source.settings(None, INHERITED)?;
        let mut set = |key: &str, value: &str| settings.push((key.to_owned(), value.to_owned()));
        set("core.repositoryformatversion", "1");
        set("extensions.objectformat", &refs.head.kind().to_string());
        // The user's global settings must neither lead to their hooks, nor ask for their key.
        set("core.hooksPath", &self.dir.join(".git/hooks").to_string_lossy());
        set("lfs.storage", "lfs");
        for key in ["commit.gpgSign", "tag.gpgSign", "core.sparseCheckout", "core.fsmonitor", "maintenance.auto"] {
            set(key, "false");
        }
        set("gc.auto", "0");
        set("submodule.active", ".");
        set(REPOSITORY_SETTING, &self.state_dirs.repository().to_string_lossy());
        refs.committer.into_iter().for_each(|name| set("committer.name", name));

        Ok(settings.iter().fold(String::new(), |mut text, (key, value)| {
            let (header, name) = key.rsplit_once('.').unwrap_or_default();
            let header =
                header.split_once('.').map_or(header.to_owned(), |(one, sub)| format!("{one} {}", config_value(sub)));
            let _ = writeln!(text, "[{header}]\n\t{name} = {}", config_value(value));
            text
        }))
    }

    /// Has the repository show a merge of `theirs` that stopped at these conflicts.
    pub fn stage_conflict(&self, theirs: Oid, sides: &[IndexEntry]) -> Result<()> {
        let git_dir = self.dir.join(".git");
        let cleared = sides.iter().map(|side| IndexEntry::new(&side.path, Mode::ABSENT, side.id));
        let entries: Vec<_> = cleared.chain(sides.iter().cloned()).collect();
        Folder { index: git_dir.join("index"), ..self.files() }.put_entries(&entries)?;
        fs::write(git_dir.join("MERGE_MSG"), "Resolve the conflicts\n")?;
        Ok(fs::write(git_dir.join("MERGE_HEAD"), format!("{theirs}\n"))?)
    }

    pub fn head(&self) -> Option<Oid> {
        self.own_repo().head()
    }

    fn own_git_dir(&self) -> PathBuf {
        self.linked_git_dir().unwrap_or_else(|| self.dir.join(".git"))
    }

    /// The commits that it has yet to replay are not in the folder.
    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|folder| self.own_git_dir().join(folder).exists())
    }

    /// The newest ancestor of `known` that the folder's history has, counting a merge that is in progress.
    pub fn shared_with(&self, known: Oid) -> Option<Oid> {
        let merged = fs::read_to_string(self.own_git_dir().join("MERGE_HEAD")).unwrap_or_default();
        self.own_repo().merge_base(known, &Vec::from_iter(merged.lines().filter_map(parse_oid)))
    }

    /// The stash, and the branches with commits that neither `HEAD` nor any of `given` has.
    pub fn side_work(&self, given: &[Oid]) -> Vec<(String, Oid)> {
        if !folders::is_real_folder(&self.dir.join(".git")) {
            return Vec::new();
        }
        self.own_repo().unmerged_refs(&["refs/heads", STASH], given)
    }

    /// The git directory of a folder that version 0.1 made, as a linked worktree of the user's repository.
    pub fn linked_git_dir(&self) -> Option<PathBuf> {
        let follow = |from: &Path, path: &str| dunce::canonicalize(from.join(path.trim_end())).ok();
        let git_dir = follow(&self.dir, fs::read_to_string(self.dir.join(".git")).ok()?.strip_prefix("gitdir: ")?)?;
        let leads_back =
            follow(&git_dir, &fs::read_to_string(git_dir.join("gitdir")).ok()?)? == follow(&self.dir, ".git")?;
        (leads_back && git_dir.starts_with(self.source.common_dir().join("worktrees"))).then_some(git_dir)
    }

    pub(super) fn unlink(&self) -> io::Result<()> {
        self.linked_git_dir().map_or(Ok(()), |git_dir| folders::remove(&git_dir))
    }
}
