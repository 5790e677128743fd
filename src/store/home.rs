//! The one remote that a map is shared through, and the names of its refs here and there.

use crate::error::Result;
use crate::git::{HomeRemote, Repo};
use crate::model::Key;

pub const MAP_REF: &str = "refs/planr/map";
pub const NOTES_REF: &str = "refs/notes/planr";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    /// What git calls it today.
    pub remote: String,
    /// What our refs call it, which a rename does not change.
    pub(super) label: String,
    /// The remote's fetch URL, as configured.
    pub url: String,
    /// The URL to push to, or why nothing may be pushed.
    pub push_url: Result<String>,
    /// A fetch by the user overwrites the map's own ref, as in a mirror clone.
    pub(super) is_mirrored: bool,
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
        let label = Self::remote_name(repo)?;
        let HomeRemote { name: remote, url, push_url } = repo.home_remote()?;
        let is_mirrored = repo.remotes_overwriting(MAP_REF).contains(&remote);
        let map_ref = match repo.config("planr.remoteRef") {
            Some(name) if name.starts_with("refs/") => name,
            Some(branch) => format!("refs/heads/{branch}"),
            None => MAP_REF.to_owned(),
        };
        Some(Self { remote, label, url, push_url, is_mirrored, map_ref })
    }

    /// The remote that the map is for, which need not exist. `None` if `planr.share` is off.
    pub fn remote_name(repo: &Repo) -> Option<String> {
        (repo.config_flag("planr.share") != Some(false)).then(|| repo.home_label())
    }

    /// The notes' ref on the remote. A host that takes only branches gets them as one too.
    pub fn notes_ref(&self) -> String {
        if self.map_ref == MAP_REF { NOTES_REF.to_owned() } else { format!("{}-notes", self.map_ref) }
    }

    /// What makes the user's own fetches bring the map. Each is a glob, or git fails while the remote lacks it.
    pub fn refspecs(&self) -> impl Iterator<Item = String> + use<> {
        let (map, notes) = (self.map(), self.notes());
        let of_map = match self.map_ref.as_str() {
            MAP_REF => format!("+refs/planr/*:refs/planr-remotes/{}/*", self.label),
            _ => format!("+{}*:{}*", map.remote, map.tracking),
        };
        let both = [of_map, format!("+{}*:{}*", notes.remote, notes.tracking)];
        // A mirror brings them already, and its fetch would fail with two sources for one ref.
        (!self.is_mirrored).then_some(both).into_iter().flatten()
    }

    /// Where the user's fetches put the map as well, if it is a branch on the remote.
    pub(super) fn branch_tracking(&self) -> Option<String> {
        Some(format!("refs/remotes/{}/{}", self.remote, self.map_ref.strip_prefix("refs/heads/")?))
    }

    /// Changes with the URL or the ref. It is a hash, since a URL may hold a password.
    pub(super) fn address(&self) -> String {
        Key::derived(&[&self.url, &self.map_ref]).to_string()
    }

    /// The address that this URL has without `planr.remoteRef`.
    pub(super) fn default_address(&self) -> String {
        Key::derived(&[&self.url, MAP_REF]).to_string()
    }

    pub(super) fn seen_ref(label: &str, name: &str) -> String {
        format!("refs/planr-seen/{label}/{name}")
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
            tracking: format!("refs/planr-remotes{folder}/{}/{name}", self.label),
            seen: Self::seen_ref(&self.label, name),
        }
    }
}
