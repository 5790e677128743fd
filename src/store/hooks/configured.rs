//! Hooks that are lines of the clone's config. They take no file, so nothing replaces them or is kept out by them.

use super::REFUSED_PUSH;
use super::script::HOOKS;
use crate::error::Result;
use crate::git::{self, Repo};

const FIRST_GIT: [u32; 2] = [2, 54];

pub(super) fn is_supported() -> Result<bool> {
    Ok(git::version()?.0 >= FIRST_GIT)
}

/// The command comes first, since git stops at an event that has none.
fn lines() -> impl Iterator<Item = (String, String)> {
    HOOKS.iter().flat_map(|hook| {
        let (name, call, condition) = (hook.name, hook.call, hook.condition);
        let command = format!(
            "run() {{ if {condition}command -v git-planr >/dev/null; then git-planr {call} || [ $? != {REFUSED_PUSH} ]; fi; }}; run"
        );
        [("command", command), ("event", name.to_owned())].map(|(key, it)| (format!("hook.planr-{name}.{key}"), it))
    })
}

pub(super) fn is_installed(repo: &Repo) -> bool {
    lines().all(|(key, value)| repo.config(&key) == Some(value))
}

pub(super) fn install(repo: &Repo) -> Result<()> {
    let mut missing = lines().filter(|(key, value)| repo.config(key).as_ref() != Some(value));
    missing.try_for_each(|(key, value)| repo.set_config(&key, &value))
}

/// The lines that this clone's config has.
pub(super) fn present(repo: &Repo) -> Vec<(String, String)> {
    let values = |key: String| repo.local_config_values(&key).into_iter().map(move |value| (key.clone(), value));
    lines().flat_map(|(key, _)| values(key)).collect()
}

pub(super) fn remove(repo: &Repo) -> Result<()> {
    present(repo).iter().rev().try_for_each(|(key, value)| repo.remove_config(key, value))
}
