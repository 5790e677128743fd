//! Finding a repository, and what its configuration and HEAD say.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::config::Source;

use super::reftable::Reftable;
use super::{Git, Oid, Transport, parse_oid};
use crate::error::{Error, Result, quoted};

const OVERRIDES: [&str; 3] = [
    // gix calls fsync only if told to. A ref that outlives its objects in a power cut breaks the user's own git.
    "core.fsync=committed,reference",
    "core.fsyncMethod=fsync",
    // It would overlook for a second the pack that a fetch, a bulk write or a repack has just made.
    "gitoxide.objects.refreshAfter=0",
];

#[derive(Clone)]
pub struct Repo {
    pub(super) inner: gix::Repository,
    pub(super) transport: OnceCell<Rc<dyn Transport>>,
    /// `None` where refs are files.
    pub(super) reftable: Option<Reftable>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    workdir: Option<PathBuf>,
}

impl Repo {
    /// The repository that git would use in `dir`, heeding `GIT_DIR` and its kin.
    pub fn discover(dir: &Path) -> Result<Self> {
        let upwards = gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(dir, upwards, |options, _| {
            options.config_overrides(overrides())
        });
        match found {
            Ok(found) => Self::checked(found.into()),
            Err(error) => Err(explain(dir, error)),
        }
    }

    /// The repository at exactly `dir`, a checkout or a git directory.
    pub fn open(dir: &Path) -> Result<Self> {
        let options = gix::open::Options::default().config_overrides(overrides());
        Self::checked(gix::open_opts(dir, options).map_err(|error| explain(dir, error))?)
    }

    /// Opens the bare repository at `dir`, making it where there is nothing yet.
    pub fn open_or_create_bare(dir: &Path) -> Result<Self> {
        let is_free = !dir.exists() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if is_free {
            // It is made in a temporary folder and renamed, so that no other command sees half a repository.
            let dir = std::path::absolute(dir)?;
            let beside = dir.parent().unwrap_or(&dir);
            std::fs::create_dir_all(beside)?;
            let draft = tempfile::tempdir_in(beside)?;
            // Refs that are files are the faster to read and move.
            let git = Git::in_dir(draft.path()).env("GIT_DEFAULT_REF_FORMAT", "files");
            git.args(["init", "--quiet", "--bare", "--template=", "new"]).run()?;
            let moved = std::fs::rename(draft.path().join("new"), &dir);
            if !dir.join("HEAD").exists() {
                moved?;
            }
        } else if !dir.join("HEAD").exists() {
            let cause = format!("{} exists and is no bare repository; name one, or a free path", dir.display());
            return Err(Error::bad_request(cause));
        }
        Self::open(dir)
    }

    fn checked(inner: gix::Repository) -> Result<Self> {
        let storage = inner.config_snapshot().string("extensions.refStorage");
        let repo = Self {
            reftable: storage.is_some_and(|storage| storage != "files").then(Reftable::default),
            git_dir: dunce::canonicalize(inner.git_dir())?,
            common_dir: dunce::canonicalize(inner.common_dir())?,
            workdir: inner.workdir().map(dunce::canonicalize).transpose()?,
            transport: OnceCell::new(),
            inner,
        };
        repo.trusted()
    }

    /// The git program, aimed at this repository.
    pub fn git(&self) -> Git {
        Git::in_dir(self.workdir().unwrap_or(&self.git_dir)).arg("--git-dir").arg(&self.git_dir)
    }

    /// Starts `git planr <command>` in this repository, and lets it outlive this process.
    pub fn detach_planr(&self, command: &str) -> Result<()> {
        self.git().args(["planr", command]).detach()
    }

    /// This worktree's git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The top of the checkout; `None` in a bare repository.
    pub fn workdir(&self) -> Option<&Path> {
        self.workdir.as_deref()
    }

    /// A setting as it was when the repository was opened.
    pub fn config(&self, key: &str) -> Option<String> {
        self.inner.config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn config_flag(&self, key: &str) -> Option<bool> {
        self.inner.config_snapshot().boolean(key)
    }

    pub fn config_values(&self, key: &str) -> Vec<String> {
        let values = self.inner.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    /// Those of [`Self::config_values`] that this repository's own config file gives.
    pub fn local_config_values(&self, key: &str) -> Vec<String> {
        let is_local = |section: &gix::config::file::Metadata| section.source == Source::Local && section.level == 0;
        let values = self.inner.config_snapshot().plumbing().strings_filter(key, is_local).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    /// The files that its settings were read from.
    pub fn config_files(&self) -> Vec<PathBuf> {
        let config = self.inner.config_snapshot();
        let mut files: Vec<_> =
            config.plumbing().sections().filter_map(|section| section.meta().path.clone()).collect();
        files.dedup();
        files
    }

    /// The same repository with its configuration read anew.
    pub fn reopen(&self) -> Result<Self> {
        let options = gix::open::Options::default().config_overrides(overrides());
        let opened = gix::open_opts(&self.git_dir, options.with_enforced_trust(gix::sec::Trust::Full));
        Ok(Self { inner: opened.map_err(|error| explain(&self.git_dir, error))?, ..self.clone() })
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<Oid> {
        if self.reftable.is_some() {
            return self.commit_named("HEAD").ok().flatten();
        }
        self.inner.head_id().ok().map(gix::Id::detach)
    }

    /// `None` if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        self.symbolic_ref("HEAD").map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned())
    }

    /// The commit that a revision such as `HEAD~2` names.
    pub fn commit_named(&self, revision: &str) -> Result<Option<Oid>> {
        let asked = self.git().args(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        Ok(parse_oid(&asked.arg(format!("{revision}^{{commit}}")).output()?.text()))
    }
}

/// Asks git whether the repository is missing, or is one that only gix cannot open.
fn explain(dir: &Path, error: gix::Error) -> Error {
    match Git::in_dir(dir).args(["rev-parse", "--git-dir"]).output() {
        Ok(said) if said.succeeded() => Error::from(error).during("cannot open the repository"),
        Ok(said) => Error::not_found(format!("{}: {}", dir.display(), said.cause()))
            .hint_command(format!("git init {}", quoted(&dir.to_string_lossy()))),
        Err(_) => Error::from(error).during(dir.display()),
    }
}

/// Git hands its `-c` options down in a variable that gix does not read.
fn overrides() -> impl Iterator<Item = String> {
    let given = shlex::split(&std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default()).unwrap_or_default();
    let is_read_here = |setting: &String| ["planr.", "user."].iter().any(|it| setting.to_lowercase().starts_with(it));
    given.into_iter().filter(is_read_here).chain(OVERRIDES.map(String::from))
}
