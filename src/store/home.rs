//! The one remote that a map is shared through, and the names of its refs here and there.

use crate::git::Repo;
use crate::model::Key;

pub const MAP_REF: &str = "refs/planr/map";
pub const NOTES_REF: &str = "refs/notes/planr";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    pub remote: String,
    /// The remote's fetch URL, as configured. Pushes go there too: with another, one could succeed unseen.
    pub url: String,
    /// The map's ref on the remote.
    pub map_ref: String,
}

/// One of the two refs that are shared, under each of its names.
pub(super) struct Shared {
    pub remote: String,
    /// Written by the user's own fetches, and only read here.
    pub tracking: String,
    /// What the remote held at our last fetch or push.
    pub seen: String,
}

impl Home {
    /// `None` if `planr.share` is off or there is no such remote.
    pub fn of(repo: &Repo) -> Option<Self> {
        let remote = Self::remote_name(repo)?;
        let url = repo.config_values(&format!("remote.{remote}.url")).into_iter().next()?;
        let map_ref = match repo.config("planr.remoteRef") {
            Some(name) if name.starts_with("refs/") => name,
            Some(branch) => format!("refs/heads/{branch}"),
            None => MAP_REF.to_owned(),
        };
        Some(Self { remote, url, map_ref })
    }

    /// The remote that the map is for, which need not exist. `None` if `planr.share` is off.
    pub fn remote_name(repo: &Repo) -> Option<String> {
        let remote = repo.config("planr.remote").unwrap_or_else(|| "origin".to_owned());
        (repo.config_flag("planr.share") != Some(false)).then_some(remote)
    }

    /// The notes' ref on the remote. A host that takes only branches gets them as one too.
    pub fn notes_ref(&self) -> String {
        if self.map_ref == MAP_REF { NOTES_REF.to_owned() } else { format!("{}-notes", self.map_ref) }
    }

    /// What makes the user's own fetches bring the map. Each is a glob, or git fails while the remote lacks it.
    pub fn refspecs(&self) -> [String; 2] {
        let (map, notes) = (self.map(), self.notes());
        let of_map = match self.map_ref.as_str() {
            MAP_REF => format!("+refs/planr/*:refs/planr-remotes/{}/*", self.remote),
            _ => format!("+{}*:{}*", map.remote, map.tracking),
        };
        [of_map, format!("+{}*:{}*", notes.remote, notes.tracking)]
    }

    /// Where the user's fetches put the map as well, if it is a branch on the remote.
    pub(super) fn branch_tracking(&self) -> Option<String> {
        Some(format!("refs/remotes/{}/{}", self.remote, self.map_ref.strip_prefix("refs/heads/")?))
    }

    /// Changes with the URL or the ref. It is a hash, since a URL may hold a password.
    pub(super) fn address(&self) -> String {
        Key::derived(&[&self.url, &self.map_ref]).to_string()
    }

    pub(super) fn map(&self) -> Shared {
        self.shared(self.map_ref.clone(), "", "map")
    }

    pub(super) fn notes(&self) -> Shared {
        self.shared(self.notes_ref(), "-notes", "notes")
    }

    /// Notes are tracked in a folder of their own, where pruning by the map's refspec does not reach.
    fn shared(&self, remote: String, folder: &str, name: &str) -> Shared {
        Shared {
            remote,
            tracking: format!("refs/planr-remotes{folder}/{}/{name}", self.remote),
            seen: format!("refs/planr-seen/{}/{name}", self.remote),
        }
    }
}
