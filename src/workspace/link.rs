//! How a checkout that a runner made names the repository that it came from, where the map is.

use std::path::Path;

use crate::error::Result;
use crate::git::Repo;

pub(super) const REPOSITORY_SETTING: &str = "planr.repository";

/// `None` unless a runner made `checkout`.
pub fn made_from(checkout: &Repo) -> Result<Option<Repo>> {
    checkout.config(REPOSITORY_SETTING).map(|git_dir| Repo::open(Path::new(&git_dir))).transpose()
}
