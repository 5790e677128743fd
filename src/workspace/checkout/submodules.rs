//! Submodules, each a checkout of its own, filled from the user's copy or else from its URL.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::leftovers::is_in_cache;
use super::{Checkout, Keep, Refs, url_of};
use crate::error::Result;
use crate::git::{Mode, Oid, Repo};
use crate::model::Key;
use crate::model::outcome::Commit;
use crate::workspace::origin::PATIENT;
use crate::workspace::{Saved, StateDirs, commit, folders, oid};

const GITMODULES: &str = ".gitmodules";
const KEYS: &str = r"^submodule\..*\.(path|url|update)$";

#[derive(Default)]
struct Module {
    name: String,
    path: PathBuf,
    url: String,
    /// The URL is from the user's own config, and so may use any protocol that they may.
    is_users: bool,
    is_off: bool,
}

/// What the runner last put in a submodule's folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Filled {
    link: Commit,
    source: PathBuf,
    url: String,
}

/// The submodules, at any depth, that the runner has filled in the checkout at `dir`.
pub fn submodule_folders(state_dirs: &StateDirs, dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut open = Vec::from_iter(dir.file_name().map(|name| (dir.to_owned(), state_dirs.checkouts().join(name))));
    while let Some((dir, side)) = open.pop() {
        for path in filled_in(&side).into_keys().filter(|path| super::is_inside(&dir, &path.join(".git"))) {
            found.push(dir.join(&path));
            open.push((dir.join(&path), side_of(&side, &path)));
        }
    }
    found
}

fn side_of(parents_side: &Path, path: &Path) -> PathBuf {
    parents_side.join(Key::derived(&[&path.to_string_lossy()]).to_string())
}

fn filled_in(side: &Path) -> BTreeMap<PathBuf, Filled> {
    let noted = fs::read(side.join("submodules.json")).ok();
    noted.and_then(|noted| serde_json::from_slice(&noted).ok()).unwrap_or_default()
}

impl Checkout {
    /// One that cannot be had stays empty, as after a plain `git clone`.
    pub(super) fn fill_submodules(&self, head: Oid, keep: Keep) -> Result<()> {
        let (mut before, mut filled) = (self.filled_submodules(), BTreeMap::new());
        let modules = modules_at(&self.source, &self.url, head)?;
        if modules.is_empty() && before.is_empty() {
            return Ok(());
        }
        for link in self.files().entries()?.into_iter().filter(|entry| entry.mode == Mode::SUBMODULE) {
            let Some(module) = modules.iter().find(|module| module.path == link.path) else { continue };
            let (dir, last) = (self.dir.join(&link.path), before.remove(&link.path));
            let is_at_link = || self.submodule(&link.path, self.source.clone(), "").head() == Some(link.id);
            // What is in a maker's submodule has yet to be published, or taken back.
            if keep == Keep::Everything && is_at_link() {
                filled.extend(last.map(|last| (link.path, Filled { link: commit(link.id), ..last })));
                continue;
            }
            let Some(source) = self.source_of(module, link.id)? else {
                if keep != Keep::Everything {
                    folders::clear_except(&dir, &[])?;
                }
                continue;
            };
            let (url, git_dir) = (module.url.clone(), source.common_dir().to_owned());
            let submodule = self.submodule(&link.path, source, &url);
            if keep == Keep::Everything && submodule.holds_work(last.as_ref())? {
                self.set_aside(&link.path)?;
            }
            submodule.fill(link.id, keep)?;
            submodule.lay_repository(&Refs::detached(link.id), keep)?;
            filled.insert(link.path, Filled { link: commit(link.id), source: git_dir, url });
        }
        // Git leaves the folder of a submodule that is gone, and it would be read back as new files.
        for path in before.keys().filter(|path| keep == Keep::Everything && self.dir.join(path).join(".git").exists()) {
            self.set_aside(path)?;
        }
        Ok(fs::write(self.side.join("submodules.json"), serde_json::to_vec(&filled)?)?)
    }

    fn holds_work(&self, last: Option<&Filled>) -> Result<bool> {
        let Some(last) = last else { return Ok(folders::entries(&self.dir).next().is_some()) };
        Ok(self.head().is_none_or(|head| head != oid(&last.link) && !self.source.has_object(head))
            || !self.source.has_object(oid(&last.link))
            || self.read(&is_in_cache)? != self.source.tree_of(oid(&last.link))?)
    }

    fn set_aside(&self, path: &Path) -> Result<()> {
        let name = self.dir.strip_prefix(self.state_dirs.worktrees()).ok().and_then(|dir| dir.iter().next());
        Saved::of(&self.state_dirs, &name.unwrap_or_default().to_string_lossy()).take(&self.dir, path)
    }

    fn submodule(&self, path: &Path, source: Repo, url: &str) -> Self {
        let side = side_of(&self.side, path);
        Self { dir: self.dir.join(path), side, source, url: url.to_owned(), state_dirs: self.state_dirs.clone() }
    }

    pub(super) fn filled_submodules(&self) -> BTreeMap<PathBuf, Filled> {
        filled_in(&self.side)
    }

    pub(super) fn submodule_checkouts(&self) -> Vec<(PathBuf, Self)> {
        let open = |(path, filled): (PathBuf, Filled)| {
            let submodule = self.submodule(&path, Repo::open(&filled.source).ok()?, &filled.url);
            submodule.exists().then_some((path, submodule))
        };
        self.filled_submodules().into_iter().filter_map(open).collect()
    }

    /// The paths that the folder's own `.gitmodules` names.
    pub(super) fn declared_submodules(&self) -> Result<Vec<PathBuf>> {
        Ok(self.modules_in_folder()?.into_iter().map(|module| module.path).collect())
    }

    fn modules_in_folder(&self) -> Result<Vec<Module>> {
        if !self.dir.join(GITMODULES).is_file() {
            return Ok(Vec::new());
        }
        Ok(modules(&self.source, &self.url, self.files().settings_in(GITMODULES, KEYS)?))
    }

    /// The commit that the submodule at `path` is on, unless the runner put it there.
    pub(super) fn moved_submodule(&self, path: &Path) -> Option<Oid> {
        let given = self.filled_submodules().get(path).map(|filled| oid(&filled.link));
        let submodule = self.submodule(path, self.source.clone(), "");
        submodule.exists().then(|| submodule.head()).flatten().filter(|head| Some(*head) != given)
    }

    /// The submodules whose files are not those of their commit. Call it after a read.
    pub fn edited_submodules(&self, is_private: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        self.differing_submodules(is_private, false)
    }

    /// Also those that are on a commit which exists nowhere else.
    pub fn submodules_with_work(&self, is_private: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        self.differing_submodules(is_private, true)
    }

    fn differing_submodules(&self, is_private: &dyn Fn(&Path) -> bool, with_commits: bool) -> Result<Vec<PathBuf>> {
        let mut edited = Vec::new();
        let modules = self.modules_in_folder()?;
        let links = if modules.is_empty() { Vec::new() } else { self.files().entries()? };
        for link in links.into_iter().filter(|entry| entry.mode == Mode::SUBMODULE) {
            let (path, module) = (&link.path, modules.iter().find(|module| module.path == link.path));
            let unfilled = self.submodule(path, self.source.clone(), "");
            if folders::entries(&unfilled.dir).next().is_none() {
                continue;
            }
            let head = unfilled.head().unwrap_or(link.id);
            let Some(source) = module.map(|module| self.source_of(module, head)).transpose()?.flatten() else {
                edited.extend((with_commits || unfilled.head().is_none()).then(|| path.clone()));
                continue;
            };
            let submodule = self.submodule(path, source, module.map_or("", |module| &module.url));
            let is_private = |inner: &Path| is_in_cache(inner) || is_private(&path.join(inner));
            submodule.expect(head)?;
            if submodule.read(&is_private)? != submodule.source.tree_of(head)?
                || !submodule.submodules_with_work(&is_private)?.is_empty()
            {
                edited.push(link.path);
            }
        }
        Ok(edited)
    }

    fn source_of(&self, module: &Module, id: Oid) -> Result<Option<Repo>> {
        if module.is_off {
            return Ok(None);
        }
        let kept = [self.source.git_dir(), self.source.common_dir()].map(|dir| dir.join("modules").join(&module.name));
        let in_place = self.source.workdir().map(|top| top.join(&module.path).join(".git"));
        let mut copies = kept.into_iter().chain(in_place).filter(|dir| dir.is_dir()).flat_map(|dir| Repo::open(&dir));
        copies
            .find(|copy| copy.has_object(id))
            .map_or_else(|| fetched(&self.state_dirs, module, id), |copy| Ok(Some(copy)))
    }
}

/// Whether the submodule at `path` in `head` can be cloned at the commit `id`.
pub fn is_published(repo: &Repo, state_dirs: &StateDirs, head: Oid, path: &Path, id: Oid) -> Result<bool> {
    let module = modules_at(repo, &url_of(repo), head)?.into_iter().find(|module| module.path == path);
    module.map_or(Ok(false), |module| Ok(fetched(state_dirs, &module, id)?.is_some()))
}

/// A mirror of the module's URL, if that has the commit. It holds nothing from anywhere else.
fn fetched(state_dirs: &StateDirs, module: &Module, id: Oid) -> Result<Option<Repo>> {
    let key = Key::derived(&[&module.url]);
    let _alone = state_dirs.lock(format!("submodule-{key}")).take()?;
    let mirror = Repo::open_or_create_bare(&state_dirs.submodules().join(key.to_string()))?;
    for refspecs in
        [&["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"][..], &[&format!("{id}:refs/kept/{id}")]]
    {
        if !mirror.has_object(id) {
            mirror.fetch_submodule(&module.url, module.is_users, refspecs, PATIENT);
        }
    }
    Ok(mirror.has_object(id).then_some(mirror))
}

fn modules_at(repo: &Repo, url: &str, head: Oid) -> Result<Vec<Module>> {
    let Some(file) = repo.entry(repo.tree_of(head)?, GITMODULES)? else { return Ok(Vec::new()) };
    Ok(modules(repo, url, repo.settings(Some(file), KEYS)?))
}

/// The modules that `listing` declares, with the user's own settings on top.
fn modules(repo: &Repo, parent_url: &str, listing: Vec<(String, String)>) -> Vec<Module> {
    let mut modules = BTreeMap::<String, Module>::new();
    for (key, value) in listing {
        let (name, field) = key["submodule.".len()..].rsplit_once('.').unwrap_or_default();
        let module = modules.entry(name.to_owned()).or_default();
        match field {
            "path" => module.path = value.into(),
            "url" => module.url = resolve(parent_url, &value),
            _ => module.is_off = value == "none",
        }
    }
    let is_safe = |name: &str| name.split(['/', '\\']).all(|part| !matches!(part, "" | ".."));
    let finish = |(name, module): (String, Module)| {
        let setting = |field: &str| format!("submodule.{name}.{field}");
        let (url, update) = (repo.config(&setting("url")), repo.config(&setting("update")));
        let is_off =
            update.map_or(module.is_off, |it| it == "none") || repo.config_flag(&setting("active")) == Some(false);
        Module { is_users: url.is_some(), url: url.unwrap_or(module.url), is_off, name, path: module.path }
    };
    modules.into_iter().filter(|(name, _)| is_safe(name)).map(finish).collect()
}

/// A URL that starts with `./` or `../` is relative to the parent's, which may be of the form `host:path`.
fn resolve(parent: &str, url: &str) -> String {
    let parent = parent.trim_end_matches('/');
    let join = |parent: &str, rest: &str| match rest.starts_with("./") || rest.starts_with("../") {
        true => resolve(parent, rest),
        false => format!("{parent}{}{rest}", if parent.ends_with(':') { "" } else { "/" }),
    };
    match (url.strip_prefix("./"), url.strip_prefix("../")) {
        (Some(rest), _) => join(parent, rest),
        (_, Some(rest)) => join(parent.rfind(['/', ':']).map_or(".", |end| parent[..=end].trim_end_matches('/')), rest),
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn a_relative_url_starts_at_the_parents() {
        for (parent, url, whole) in [
            ("https://host/team/app.git", "../lib.git", "https://host/team/lib.git"),
            ("https://host/team/app/", "../../other/lib", "https://host/other/lib"),
            ("git@host:app.git", "../lib.git", "git@host:lib.git"),
            ("/srv/app", "./lib", "/srv/app/lib"),
            ("/srv/app", "https://host/lib", "https://host/lib"),
        ] {
            assert_eq!(resolve(parent, url), whole);
        }
    }
}
