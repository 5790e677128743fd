//! Paths and URLs as other clones should see them: without this machine's folders, or anyone's password.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{Session, input};
use crate::git::Repo;
use crate::workspace::{Freshness, KnownSecrets, StateDirs, Target};

/// A token often stands alone as the user of an HTTP URL. Other schemes need their user, as in `ssh://git@host`.
static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u:(https?://))[^/?#\x00-\x20'"]+@|(://[^/?#:@\x00-\x20'"]*):[^/?#\x00-\x20'"]+(@)"#)
        .expect("the pattern is valid")
});

/// `text` without the credentials of the URLs in it. The caller is told if it had any.
pub fn without_credentials(session: &Session, text: &str) -> String {
    let bare = strip_credentials(text);
    if bare != text {
        session.notice("a URL's credentials were left out of the map");
    }
    bare.into_owned()
}

pub fn strip_credentials(text: &str) -> Cow<'_, str> {
    // Most text has none, and spares a daily command the making of the pattern.
    if text.contains('@') { CREDENTIALS.replace_all(text, "$1$2$3") } else { text.into() }
}

/// `text` without known secrets, and without the credentials of its URLs.
pub fn without_secrets(secrets: &KnownSecrets, text: &str) -> String {
    secrets.mask(&strip_credentials(text))
}

/// Does to what a runner's agent writes into the map what the runner does to its summaries. `repo` is the user's.
pub(super) fn agents_mask(repo: Repo, is_shared: bool) -> impl Fn(&str) -> String {
    // Most of an agent's calls write nothing, and need none of this.
    let known = LazyCell::new(move || {
        let target = Target::find(&repo, is_shared, Freshness::LastFetched);
        let copied = target.map(|target| target.rules.copy).unwrap_or_default();
        (StateDirs::of(&repo).ok(), KnownSecrets::here(repo.workdir(), &copied))
    });
    move |text| match &*known {
        (Some(state_dirs), secrets) => output(state_dirs, secrets, text),
        (None, secrets) => without_secrets(secrets, text),
    }
}

/// What an agent or a check printed, with paths from the top of its worktree or from `~`, and no secret.
pub fn output(state_dirs: &StateDirs, secrets: &KnownSecrets, text: &str) -> String {
    let in_worktree =
        shorten(&without_secrets(secrets, text), state_dirs.worktrees(), r"/[0-9A-Za-z_.-]*[0-9A-Za-z]", ".");
    match dirs::home_dir() {
        Some(home) => shorten(&in_worktree, &home, "", "~"),
        None => in_worktree,
    }
}

/// Puts `short` in place of each path that begins with `folder` and goes on with the pattern `rest`.
fn shorten(text: &str, folder: &Path, rest: &str, short: &str) -> String {
    let spellings = [dunce::canonicalize(folder).ok(), Some(folder.components().collect())];
    let spellings = spellings.iter().flatten().filter(|it| it.parent().is_some()).map(|it| it.to_string_lossy());
    spellings.filter(|spelled| text.contains(&**spelled)).fold(text.to_owned(), |text, spelled| {
        let whole = format!("(^|[^0-9A-Za-z_.-]){}{rest}($|[^0-9A-Za-z_-])", regex::escape(&spelled));
        let Ok(whole) = Regex::new(&whole) else { return text };
        // Two paths may share the one character between them.
        (0..2).fold(text, |text, _| whole.replace_all(&text, format!("${{1}}{short}${{2}}")).into_owned())
    })
}

/// Files given one by one or with commas between them, each as [`path`] has it.
pub fn paths(session: &Session, given: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    input::list(given).iter().map(|it| path(session, it)).filter(|it| seen.insert(it.clone())).collect()
}

/// A file of the checkout from its top, as git names it, and one elsewhere in the home folder from `~`.
pub fn path(session: &Session, given: &str) -> String {
    let real = |folder: &Path| dunce::canonicalize(folder).ok();
    let (top, from_here) = (session.checkout().and_then(real), session.setting().dir.join(given));
    // A relative name that is not found from here is taken to start at the top.
    let is_at_top = session.setting().is_confined || real(&session.setting().dir) == top;
    if Path::new(given).is_relative() && (is_at_top || !from_here.exists()) {
        return given.to_owned();
    }
    // The file may be gone, or a link, but some folder above it can be resolved.
    let resolve = |folder: &Path| Some(real(folder)?.join(from_here.strip_prefix(folder).ok()?));
    let whole = from_here.ancestors().skip(1).find_map(resolve).unwrap_or_else(|| from_here.clone());
    let below = |folder: Option<PathBuf>| {
        let parts = whole.strip_prefix(folder?).ok()?.components().filter(|part| *part != Component::CurDir);
        let parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    };
    let in_home = || below(dirs::home_dir().as_deref().and_then(real)).map(|rest| format!("~/{rest}"));
    below(top).or_else(in_home).unwrap_or_else(|| given.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folder_names_are_shortened() {
        let text = "/al /al:/al/x /alba src/al file:///al/y '/al'";
        assert_eq!(shorten(text, Path::new("/al/"), "", "~"), "~ ~:~/x /alba src/al file://~/y '~'");
        assert_eq!(shorten(text, Path::new("/"), "", "~"), text);
    }
}
