//! Remembering where the map lives, and telling a project that has moved from a mistaken URL.

use std::collections::BTreeSet;
use std::fs;

use super::{Home, Store};
use crate::error::{Code, Error, Result};
use crate::git::{LIST_REMOTES, Oid};
use crate::model::record::Area;

impl Store {
    /// Whether a remote has the last word on claims. It stays so while that remote is missing, and in any doubt.
    pub fn is_shared(&self) -> bool {
        let Some(label) = Home::remote_name(&self.repo) else { return false };
        self.repo.read_ref(&Home::seen_ref(&label, "map")) != Ok(None)
            || self.folder.join("shared").try_exists().unwrap_or(true)
    }

    /// Whether no other clone can have a say, so that the local ref has the last word.
    pub fn is_local(&self) -> bool {
        self.home.is_none() && !self.is_shared()
    }

    /// Why the remote's settings let nothing be sent: it is missing, or the user's own pushes go elsewhere.
    pub fn obstacle(&self) -> Option<Error> {
        self.require_home().and_then(|home| home.push_url.clone()).err().filter(|_| !self.is_local())
    }

    pub(super) fn require_home(&self) -> Result<&Home> {
        self.home.as_ref().ok_or_else(|| match Home::remote_name(&self.repo) {
            Some(remote) if self.is_shared() => {
                let advice = "add it again, name another in planr.remote, or turn planr.share off";
                Error::new(Code::Unreachable, format!("this map's remote, {remote}, is missing; {advice}"))
                    .hint_command(LIST_REMOTES)
            }
            Some(remote) => Error::bad_request(format!("this map is not shared: there is no remote called {remote}"))
                .hint_command(LIST_REMOTES),
            None => Error::bad_request("this map is not shared: planr.share is off")
                .hint_command("git config planr.share true"),
        })
    }

    /// A file records this, since the seen ref is deleted when the remote moves or loses its map.
    pub(super) fn remember_shared(&self) -> Result<()> {
        let stamp = self.folder.join("shared");
        if !stamp.exists() && self.remote_tip()?.is_some() {
            fs::write(stamp, "")?;
        }
        Ok(())
    }

    fn last_address(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("home")).ok()
    }

    /// Whether the home's URL or ref has changed since the last fetch or push.
    pub(super) fn has_moved(&self, home: &Home) -> bool {
        self.last_address().is_some_and(|last| last != home.address())
    }

    /// Takes a new address as the map's home, unless that needs a person. The caller holds the network lock.
    pub(super) fn settle(&self, home: &Home) -> Result<()> {
        self.remember_shared()?;
        let last = self.last_address();
        if last == Some(home.address()) {
            return Ok(());
        }
        if let Some(objection) = self.objection_to(home, last.as_deref())? {
            let cause = format!(
                "{objection}, so no records were exchanged; correct its URL, or have a person run `{}` to share this \
                 map there for good",
                crate::error::command("sync --adopt")
            );
            return Err(Error::new(Code::Forbidden, cause).hint_command(LIST_REMOTES));
        }
        self.move_to(home)
    }

    /// Takes the remote as the map's home, whatever it holds.
    pub fn adopt_home(&self) -> Result<()> {
        let (home, _turn) = (self.require_home()?, self.lock("network")?);
        self.remember_shared()?;
        self.move_to(home)
    }

    fn move_to(&self, home: &Home) -> Result<()> {
        if self.has_moved(home) {
            [home.map(), home.notes()].iter().try_for_each(|it| self.repo.set_ref(&it.seen, None))?;
        }
        fs::write(self.folder.join("home-url"), home.default_address())?;
        Ok(crate::whole_file::write(&self.folder.join("home"), &home.address())?)
    }

    /// Why the map may not go to the home's address unasked.
    fn objection_to(&self, home: &Home, last: Option<&str>) -> Result<Option<String>> {
        if last == Some(&home.default_address()) || self.tip()?.is_none() {
            return Ok(None);
        }
        let (remote, is_shared) = (&home.remote, self.is_shared());
        let is_own_project = match self.peek_at_map(home, |theirs| self.is_kin(theirs))? {
            Some(true) => true,
            Some(false) if is_shared => false,
            // Only planr.remoteRef has changed.
            None if fs::read_to_string(self.folder.join("home-url")).is_ok_and(|it| it == home.default_address()) => {
                true
            }
            // An empty repository or a fork may have other readers than the map has had so far.
            None if is_shared => {
                return Ok(Some(format!("the map's address has changed: {remote} does not have this map")));
            }
            // The user has just chosen this remote for a map that was never shared.
            None if last.is_none() || self.repo.config("planr.remote").is_some() => true,
            // Two clones of one project may each have started a map.
            _ => {
                let branches = self.repo.refs_on(remote, &["refs/heads/*"], self.network())?;
                let is_empty = branches.iter().all(|(name, _)| *name == home.map_ref || *name == home.notes_ref());
                is_empty || self.repo.has_code_in_common(remote, self.network())?
            }
        };
        Ok((!is_own_project).then(|| format!("{remote} now seems to be another project")))
    }

    /// Asks a question of the remote's map, if it has one. The map is fetched into a ref that nothing merges.
    pub(super) fn peek_at_map<T>(&self, home: &Home, ask: impl FnOnce(Oid) -> Result<T>) -> Result<Option<T>> {
        let (there, here) = (&home.map_ref, Home::seen_ref(&home.label, "offered"));
        self.repo.fetch(&home.remote, &[format!("+{there}*:{here}*")], self.network())?;
        let answer = self.repo.read_ref(&here)?.map(ask).transpose();
        self.repo.ref_names(&[&format!("{here}*")])?.iter().try_for_each(|name| self.repo.set_ref(name, None))?;
        answer
    }

    /// Whether the map at `theirs` and ours have a project record in common. Without a map here, any will do.
    pub(super) fn is_kin(&self, theirs: Oid) -> Result<bool> {
        let trees = [self.tree(self.tip()?)?, self.tree(Some(theirs))?];
        let [ours, theirs] = trees.map(|tree| tree.map_or(Ok(None), |it| self.repo.entry(it, Area::Project.word())));
        let Some(theirs) = theirs?.filter(|_| trees[0].is_some()) else { return Ok(true) };
        // A rewrite of history has moved or dropped ours, and may have made this another project.
        let Some(ours) = ours? else { return Ok(false) };
        if ours == theirs {
            return Ok(true);
        }
        let paths = |folder, tree| -> Result<BTreeSet<String>> {
            let prefix = format!("{}/", Area::Project);
            // A redaction renames a record, and its marker has the old name.
            self.complete(self.markers(tree)?.iter().filter_map(|marker| marker.new))?;
            let redacted = self.redacted([tree, None])?.into_iter().filter(|path| path.starts_with(&prefix));
            let present = self.repo.diff(None, Some(folder))?.into_iter().map(|it| format!("{prefix}{}", it.path));
            Ok(present.chain(redacted).collect())
        };
        Ok(!paths(ours, trees[0])?.is_disjoint(&paths(theirs, trees[1])?))
    }
}
