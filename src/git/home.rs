//! The one remote that git-planr works with, and whether the user's own `git push` would reach it.

use std::path::PathBuf;

use super::{Network, Repo, UserSettings};
use crate::error::{Code, Error, Result, quoted};

/// The hint of each error that only a change of the remotes or their settings can end.
pub const LIST_REMOTES: &str = "git remote -v";

/// The remote that the map and the runner's code go to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HomeRemote {
    /// What git calls it today. Fetch by this.
    pub name: String,
    /// The URL that it is fetched from, as configured.
    pub url: String,
    /// The URL to push to, or why the user's own push goes somewhere else.
    pub push_url: Result<String>,
}

impl Repo {
    /// The remote that the user named, or `origin`. It need not exist, and stays the same when the remote is renamed.
    pub fn home_label(&self) -> String {
        self.config("planr.remote").unwrap_or_else(|| "origin".to_owned())
    }

    /// `None` if there is no such remote. It reads only git's config, and ssh's where that decides.
    pub fn home_remote(&self) -> Option<HomeRemote> {
        let (label, is_named) = (self.home_label(), self.config("planr.remote").is_some());
        // `git remote rename` takes our refspec along unchanged, so that marks the remote under any name.
        let mark = format!(":refs/planr-remotes/{label}/");
        let is_marked = |name: &String| self.remote_values(name, "fetch").iter().any(|it| it.contains(&mark));
        let renamed = || self.subsections("remote").into_iter().find(is_marked);
        let is_settled = is_marked(&label) || (is_named && !self.remote_values(&label, "url").is_empty());
        let name = if is_settled { label } else { renamed().unwrap_or(label) };

        let url = self.remote_values(&name, "url").into_iter().next()?;
        let fetched = self.rewritten(&url, "insteadOf").unwrap_or_else(|| url.clone());
        // The message gives the choices. A hint would choose for the user, since an agent would follow it.
        let elsewhere = |cause: String| Error::new(Code::Forbidden, cause).hint_command(LIST_REMOTES);
        let preferred = self.preferred_push_remote().filter(|other| !is_named && *other != name);
        let push_url = match preferred.filter(|other| self.push_url_reaching(other, &fetched).is_none()) {
            Some(_) => Err(elsewhere(format!(
                "your own pushes go to another remote than {name}; to share the map on {name} all the same, a person \
                 can run `git config planr.remote {}`",
                quoted(&name)
            ))),
            None => self.push_url_reaching(&name, &fetched).ok_or_else(|| {
                elsewhere(format!(
                    "your own pushes to {name} do not go to the repository that it fetches from; a person can give \
                     the map a remote of its own with `git remote add planr <url>` and `git config planr.remote planr`"
                ))
            }),
        };
        Some(HomeRemote { name, url, push_url })
    }

    /// Each remote that has a URL, once.
    pub fn remote_names(&self) -> Vec<String> {
        let names = std::collections::BTreeSet::from_iter(self.subsections("remote"));
        names.into_iter().filter(|name| !self.remote_values(name, "url").is_empty()).collect()
    }

    /// Whether two URLs lead to one repository.
    pub fn is_same_repository(&self, one: &str, other: &str) -> bool {
        one == other
            || self.location(one).zip(self.location(other)).is_some_and(|(one, other)| {
                one.is(&other) || one.has_path_of(&other) && self.past_ssh_alias(one).is(&self.past_ssh_alias(other))
            })
    }

    /// The remotes whose fetch would overwrite the ref `name`, as that of a mirror clone does.
    pub fn remotes_overwriting(&self, name: &str) -> Vec<String> {
        let covers = |pattern: &str| match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => pattern == name,
        };
        let overwrites = |remote: &String| {
            let refspecs = self.remote_values(remote, "fetch");
            let is_excluded = refspecs.iter().filter_map(|it| it.strip_prefix('^')).any(covers);
            let is_spared = |source: &str| is_excluded && covers(source.trim_start_matches('+'));
            refspecs.iter().filter_map(|it| it.split_once(':')).any(|(from, to)| covers(to) && !is_spared(from))
        };
        self.subsections("remote").into_iter().filter(overwrites).collect()
    }

    /// The refs of `remote` that match any of the globs, asked of the remote itself.
    pub fn refs_on(&self, remote: &str, globs: &[&str], network: Network) -> Result<Vec<(String, super::Oid)>> {
        let asked = self.networked(network).args(["ls-remote", "--refs", "--end-of-options", remote]);
        let output = asked.args(globs).output()?;
        if !output.succeeded() {
            return Err(Error::new(Code::Unreachable, format!("cannot reach {remote}: {}", output.cause())));
        }
        let listed = output.text();
        let pairs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs.filter_map(|(id, name)| Some((name.to_owned(), super::parse_oid(id)?))).collect())
    }

    /// Whether `remote` has any commit of this clone's branches. Nothing is downloaded.
    pub fn has_code_in_common(&self, remote: &str, network: Network) -> Result<bool> {
        let git = self.networked(network).args(["-c", "protocol.version=2", "fetch", "--no-recurse-submodules"]);
        let git = git.args(["--negotiate-only", "--negotiation-tip=refs/heads/*", "--end-of-options", remote]);
        // Git fails where there is nothing in common.
        Ok(git.output()?.text().lines().any(|line| super::parse_oid(line).is_some()))
    }

    fn preferred_push_remote(&self) -> Option<String> {
        let of = |branch: &String| self.config(&format!("branch.{branch}.pushRemote"));
        // Reading HEAD can take a process, and few clones have this setting.
        let is_any_set = self.subsections("branch").iter().any(|branch| of(branch).is_some());
        let of_branch = is_any_set.then(|| of(&self.branch()?)).flatten();
        of_branch.or_else(|| self.config("remote.pushDefault"))
    }

    /// The URL by which `git push <remote>` reaches the repository at `fetched`, if it does.
    fn push_url_reaching(&self, remote: &str, fetched: &str) -> Option<String> {
        let plain = |url: &str| self.rewritten(url, "insteadOf").unwrap_or_else(|| url.to_owned());
        let pushed = |url: &str| self.rewritten(url, "pushInsteadOf").unwrap_or_else(|| plain(url));
        let reaches = |url: &str| self.is_same_repository(url, fetched);
        let (explicit, urls) = (self.remote_values(remote, "pushurl"), self.remote_values(remote, "url"));
        if !explicit.is_empty() {
            // Git spares a pushurl from pushInsteadOf, but not the bare URL that we give it.
            return explicit.into_iter().find(|url| reaches(&plain(url)) && reaches(&pushed(url)));
        }
        // Once pushInsteadOf applies to one URL of a remote, git pushes to none of the others.
        let is_diverted = |url: &String| self.rewritten(url, "pushInsteadOf").is_some();
        let is_any_diverted = urls.iter().any(is_diverted);
        // A push remote may be a URL in place of a name.
        let urls = if urls.is_empty() { vec![remote.to_owned()] } else { urls };
        urls.into_iter().filter(|url| !is_any_diverted || is_diverted(url)).find(|url| reaches(&pushed(url)))
    }

    /// `url` after the longest `url.<base>.<rule>` that applies to it.
    fn rewritten(&self, url: &str, rule: &str) -> Option<String> {
        let rests = self.subsections("url").into_iter().flat_map(|base| {
            let prefixes = self.config_values(&format!("url.{base}.{rule}")).into_iter();
            prefixes.filter_map(move |prefix| Some((url.strip_prefix(&prefix)?, base.clone())))
        });
        rests.min_by_key(|(rest, _)| rest.len()).map(|(rest, base)| base + rest)
    }

    fn remote_values(&self, remote: &str, key: &str) -> Vec<String> {
        self.config_values(&format!("remote.{remote}.{key}"))
    }

    fn subsections(&self, section: &str) -> Vec<String> {
        let config = self.inner.config_snapshot();
        let sections = config.plumbing().sections_by_name(section).into_iter().flatten();
        sections.filter_map(|it| Some(it.header().subsection_name()?.to_string())).collect()
    }

    fn past_ssh_alias(&self, mut location: Location) -> Location {
        let settings =
            UserSettings { dir: self.workdir().unwrap_or(self.git_dir()), environment: &std::env::vars_os().collect() };
        if let Location::Hosted { alias: Some(alias), host, port, .. } = &mut location
            && let Some((real, usual_port)) = settings.ssh_host(alias)
        {
            (*host, *port) = (real, port.filter(|port| *port != 22).or(Some(usual_port)));
        }
        location
    }

    fn location(&self, url: &str) -> Option<Location> {
        let url = gix::url::parse(url).ok()?;
        let (path, port) = (url.path.to_string(), url.port_or_default());
        if url.scheme == gix::url::Scheme::File {
            let folder = dunce::canonicalize(self.workdir().unwrap_or(self.git_dir()).join(path)).ok()?;
            return Some(Location::Folder(
                folder.parent().filter(|_| folder.ends_with(".git")).unwrap_or(&folder).into(),
            ));
        }
        let path = path.trim_matches('/').trim_end_matches(".git").to_owned();
        let alias = url.host().filter(|_| url.scheme == gix::url::Scheme::Ssh).map(str::to_owned);
        Some(Location::Hosted { host: url.host()?.to_lowercase(), alias, path, scheme: url.scheme, port })
    }
}

/// A URL without the parts that only say how to get there.
enum Location {
    Folder(PathBuf),
    /// `alias` is the host as it is spelled for ssh.
    Hosted {
        host: String,
        alias: Option<String>,
        path: String,
        scheme: gix::url::Scheme,
        port: Option<u16>,
    },
}

impl Location {
    /// Many fetch over HTTPS and push over ssh. Two ports for one protocol, though, are two servers.
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder(one), Self::Folder(other)) => one == other,
            (Self::Hosted { host, scheme, port, .. }, Self::Hosted { host: h, scheme: s, port: n, .. }) => {
                self.has_path_of(other) && host == h && (scheme != s || port == n)
            }
            _ => false,
        }
    }

    fn has_path_of(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Hosted { path, .. }, Self::Hosted { path: other, .. }) if path == other)
    }
}
