//! From a remote's URL to the forge's API.

use std::fmt;

use ureq::http::Uri;

use super::{Error, Result, Settings};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    GitHub,
    Gitea,
}

/// The scheme, host and port of a web server: the unit that a token is meant for.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    secure: bool,
    pub host: String,
    port: Option<u16>,
}

impl Origin {
    /// Splits an HTTP or HTTPS URL into its origin and the rest, dropping any credentials.
    pub fn split(url: &str) -> Option<(Self, String)> {
        let uri: Uri = url.parse().ok()?;
        let (secure, usual_port) = match uri.scheme_str()? {
            "https" => (true, 443),
            "http" => (false, 80),
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?.to_ascii_lowercase();
        let origin = Self { secure, host, port: uri.port_u16().filter(|port| *port != usual_port) };
        Some((origin, uri.path_and_query()?.to_string()))
    }

    /// Reads a URL, or a bare host name as HTTPS.
    pub fn named(name: &str) -> Option<Self> {
        let url = if name.contains("://") { name.into() } else { format!("https://{name}") };
        Self::split(&url).map(|(origin, _)| origin)
    }

    pub fn is_run_by_github(&self) -> bool {
        self.secure && self.port.is_none() && (self.host == "github.com" || self.host.ends_with(".ghe.com"))
    }

    /// Whether what is fetched from `self` may come from `other` without being any easier to read on its way.
    pub fn may_lead_to(&self, other: &Self) -> bool {
        other.secure || !self.secure
    }

    pub fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}", if self.secure { "https" } else { "http" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

#[derive(Debug, Clone)]
pub struct Address {
    pub kind: Kind,
    /// Where people and git sign in.
    pub site: Origin,
    /// The site's path on its server: empty, or with a leading slash.
    pub prefix: String,
    /// `owner/name`.
    pub repository: String,
}

impl Address {
    /// Errors quote no URL, since one may hold a password.
    pub fn locate(settings: &Settings) -> Result<Self> {
        let invalid = |why: &str| Error::Settings(why.into());
        let (remote_site, path) = split_remote(settings.remote_url.trim());
        let (remote_prefix, repository) =
            split_repository(&path).ok_or_else(|| invalid("the remote's URL does not end in owner/name"))?;
        let (site, prefix) = match &settings.forge_url {
            Some(url) => Origin::split(url.trim())
                .map(|(site, path)| (site, path.trim_end_matches('/').to_string()))
                .ok_or_else(|| invalid("planr.forgeUrl must be an http or https URL"))?,
            None => match remote_site.ok_or_else(|| invalid("the remote is not on a forge; set planr.forgeUrl"))? {
                Remote::Web(site) => (site, remote_prefix),
                Remote::Shell(host) => {
                    (Origin::named(&host).ok_or_else(|| invalid("the remote's host has no valid name"))?, String::new())
                }
            },
        };
        let site = match site.host.as_str() {
            "github.com" | "www.github.com" | "ssh.github.com" | "api.github.com" => {
                Origin { secure: true, host: "github.com".into(), port: None }
            }
            _ => site,
        };
        let kind = kind(settings.forge.as_deref(), &site)?;
        // People also give the address of the API itself.
        let prefix = prefix.trim_end_matches("/api/v3").trim_end_matches("/api/v1").into();
        Ok(Self { kind, site, prefix, repository })
    }

    /// The API's server, and its path there.
    pub fn api(&self) -> (Origin, String) {
        match self.kind {
            Kind::GitHub if self.site.is_run_by_github() => {
                (Origin { host: format!("api.{}", self.site.host), ..self.site.clone() }, String::new())
            }
            Kind::GitHub => (self.site.clone(), format!("{}/api/v3", self.prefix)),
            Kind::Gitea => (self.site.clone(), format!("{}/api/v1", self.prefix)),
        }
    }

    /// The path of GitHub's GraphQL API, on the same server.
    pub fn graphql(&self) -> String {
        if self.site.is_run_by_github() { "/graphql".into() } else { format!("{}/api/graphql", self.prefix) }
    }

    /// GitHub's own hosts drop a version two years after the next. Enterprise Server has the newer only from 3.21.
    pub fn api_version(&self) -> Option<&'static str> {
        (self.kind == Kind::GitHub).then_some(if self.site.is_run_by_github() { "2026-03-10" } else { "2022-11-28" })
    }
}

/// The remote's URL as the forge would know it, without a shorthand of `insteadOf` or an alias of ssh.
pub fn resolve(settings: &Settings) -> String {
    let (git, given) = (settings.of_git(), settings.remote_url.trim());
    let located = |url: &str, forge: Option<String>| {
        Address::locate(&Settings { remote_url: url.into(), forge, forge_url: None, ..settings.clone() }).is_ok()
    };
    // Such a URL names the forge, also where `insteadOf` sends git to a mirror.
    if located(given, None) || Origin::split(given).is_some() && located(given, settings.forge.clone()) {
        return given.into();
    }
    let rewritten = git.rewritten(given);
    let url = if split_remote(&rewritten).0.is_some() { &rewritten } else { given };
    let (Some(Remote::Shell(alias)), path) = split_remote(url) else { return url.into() };
    let Some((host, _)) = git.ssh_host(&alias).filter(|_| !located(url, None)) else { return url.into() };
    let direct = format!("ssh://{host}/{}", path.trim_start_matches('/'));
    // A full name that ssh sends to an address or a gateway is still the forge's own.
    let is_alias = !alias.contains('.') || alias.starts_with(&host) || located(&direct, None);
    if is_alias { direct } else { url.into() }
}

fn kind(setting: Option<&str>, site: &Origin) -> Result<Kind> {
    match setting.map(|name| name.trim().to_ascii_lowercase()).as_deref() {
        Some("github") => Ok(Kind::GitHub),
        Some("gitea" | "forgejo") => Ok(Kind::Gitea),
        Some(other) => Err(Error::Settings(format!("planr.forge is {other:?}; it must be github, gitea or forgejo"))),
        None if site.is_run_by_github() => Ok(Kind::GitHub),
        None if matches!(site.host.as_str(), "codeberg.org" | "gitea.com") => Ok(Kind::Gitea),
        None => Err(Error::Settings(format!(
            "cannot tell which forge {site} is; run `git config planr.forge github` or `git config planr.forge gitea`"
        ))),
    }
}

enum Remote {
    Web(Origin),
    /// SSH or git's own protocol, whose port and path say nothing of the site's.
    Shell(String),
}

pub fn is_over_ssh(url: &str) -> bool {
    matches!(split_remote(url).0, Some(Remote::Shell(_)))
}

fn split_remote(url: &str) -> (Option<Remote>, String) {
    let shell = |host: &str| Origin::named(host).and(host.rsplit('@').next()).map(|host| Remote::Shell(host.into()));
    if let Some((site, path)) = Origin::split(url) {
        (Some(Remote::Web(site)), path)
    } else if url.starts_with("file://") {
        (None, url.into())
    } else if url.contains("://") {
        let uri = url.parse::<Uri>().ok();
        uri.map_or((None, String::new()), |uri| (uri.host().and_then(shell), uri.path().into()))
    } else {
        match url.split_once(':') {
            // One letter before the colon is a Windows drive.
            Some((host, path)) if host.len() > 1 && !host.contains('/') => (shell(host), path.into()),
            _ => (None, url.replace('\\', "/")),
        }
    }
}

/// Splits a path into what precedes `owner/name`, and that.
fn split_repository(path: &str) -> Option<(String, String)> {
    let path = path.trim_end_matches('/');
    let mut parts = path.strip_suffix(".git").unwrap_or(path).rsplitn(3, '/');
    let (name, owner) = (parts.next()?, parts.next()?);
    let plain = |part: &str| {
        !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    (plain(owner) && plain(name)).then(|| (parts.next().unwrap_or_default().into(), format!("{owner}/{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn api(remote: &str, forge: Option<&str>, forge_url: Option<&str>) -> Result<String> {
        let (forge, forge_url) = (forge.map(Into::into), forge_url.map(Into::into));
        let address = Address::locate(&Settings { forge, forge_url, ..Settings::new(remote, ".") })?;
        let (origin, root) = address.api();
        Ok(format!("{origin}{root} {}", address.repository))
    }

    #[test]
    fn every_form_of_a_github_remote_leads_to_one_api() {
        for remote in [
            "https://github.com/acme/app",
            "https://me:secret@GitHub.com:443/acme/app.git/",
            "http://www.github.com/acme/app.git",
            "git@github.com:acme/app.git",
            "ssh://git@ssh.github.com:443/acme/app.git\n",
        ] {
            assert_eq!(api(remote, None, None).unwrap(), "https://api.github.com acme/app", "{remote}");
        }
    }

    #[test]
    fn other_hosts_keep_their_port_and_path() {
        for (remote, forge, url, expected) in [
            ("git@acme.ghe.com:a/b", None, None, "https://api.acme.ghe.com a/b"),
            ("git@codeberg.org:a/b.git", None, None, "https://codeberg.org/api/v1 a/b"),
            ("https://git.example/a/b", Some("GitHub"), None, "https://git.example/api/v3 a/b"),
            ("http://git.example:3000/code/a/b", Some("forgejo"), None, "http://git.example:3000/code/api/v1 a/b"),
            ("ssh://git@git.example:2222/a/b", Some("gitea"), None, "https://git.example/api/v1 a/b"),
            ("work:a/b", Some("github"), Some("https://git.example/api/v3/"), "https://git.example/api/v3 a/b"),
            ("/srv/a/b.git", Some("gitea"), Some("http://[::1]:3000"), "http://[::1]:3000/api/v1 a/b"),
        ] {
            assert_eq!(api(remote, forge, url).unwrap(), expected);
        }
    }

    #[test]
    fn each_github_gets_a_version_that_it_has_and_its_own_graphql() {
        let of = |remote, forge: &str| {
            let address =
                Address::locate(&Settings { forge: Some(forge.into()), ..Settings::new(remote, ".") }).unwrap();
            (address.api_version(), address.graphql())
        };
        assert_eq!(of("git@github.com:a/b", "github"), (Some("2026-03-10"), "/graphql".into()));
        assert_eq!(of("git@git.example:a/b", "github"), (Some("2022-11-28"), "/api/graphql".into()));
        assert_eq!(of("git@git.example:a/b", "gitea").0, None);
    }

    #[test]
    fn a_bad_address_names_its_cause_and_no_password() {
        for (remote, forge, url, cause) in [
            ("https://me:secret@git.example/a/b", None, None, "git config planr.forge"),
            ("https://github.com.example/a/b", None, None, "git config planr.forge"),
            ("https://me:secret@github.com/a", None, None, "owner/name"),
            ("https://github.com/a/..", None, None, "owner/name"),
            ("https://github.com/a/b", Some("gitlab"), None, "\"gitlab\""),
            ("https://github.com/a/b", None, Some("ftp://me:secret@git.example"), "planr.forgeUrl"),
            ("C:\\repos\\a\\b", Some("gitea"), None, "not on a forge"),
        ] {
            let error = api(remote, forge, url).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("secret"), "{remote}: {error}");
        }
    }
}
