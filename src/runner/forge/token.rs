//! Finding the token that is meant for a host.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::address::{Address, Kind, Origin, is_over_ssh};
use super::{Error, Result, Settings};
use crate::git::Credential;

/// Not `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq)]
pub struct Token {
    secret: String,
    scheme: &'static str,
    /// The secret as it is sent.
    encoded: String,
    pub found_in: &'static str,
}

impl Token {
    pub fn find(address: &Address, settings: &Settings) -> Result<Self> {
        let token = from_environment(address, settings).or_else(|| from_git(address, settings));
        let token = token.ok_or_else(|| Error::NoToken { host: address.site.to_string(), advice: advice(address) })?;
        if !token.encoded.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Settings(format!("the token from {} has characters that no token has", token.found_in)));
        }
        Ok(token)
    }

    /// Whether git pushes with it too. A credential that no helper has, as in Actions, is taken to be this one.
    pub fn is_gits(&self, address: &Address, settings: &Settings) -> bool {
        !is_over_ssh(&settings.of_git().rewritten(&settings.remote_url))
            && from_git(address, settings).is_none_or(|stored| stored.secret == self.secret)
    }

    fn bearer(secret: &str, found_in: &'static str) -> Self {
        Self { secret: secret.into(), scheme: "Bearer", encoded: secret.into(), found_in }
    }

    pub fn header(&self) -> String {
        format!("{} {}", self.scheme, self.encoded)
    }

    /// Servers and proxies quote requests in their errors.
    pub fn scrub(&self, text: &str) -> String {
        text.replace(&self.encoded, "***").replace(&self.secret, "***")
    }
}

fn advice(address: &Address) -> &'static str {
    match address.kind {
        Kind::GitHub if address.site.is_run_by_github() => "set GH_TOKEN, or run `gh auth setup-git`",
        Kind::GitHub => "set GH_ENTERPRISE_TOKEN and GH_HOST, or store one with a git credential helper",
        Kind::Gitea => "set GITEA_TOKEN and GITEA_SERVER_URL, or store one with a git credential helper",
    }
}

/// A token's variable goes with another that names its server. Where that is unset, `GH_TOKEN` and `GITHUB_TOKEN`
/// are for GitHub's own hosts, and the rest are for a server that the user has declared with `planr.forge`.
fn from_environment(address: &Address, settings: &Settings) -> Option<Token> {
    let site = &address.site;
    let declared = |kind| settings.forge.is_some() && address.kind == kind && !site.is_run_by_github();
    let variables = [
        ("GH_ENTERPRISE_TOKEN", "GH_HOST", declared(Kind::GitHub)),
        ("GITHUB_ENTERPRISE_TOKEN", "GH_HOST", declared(Kind::GitHub)),
        ("GITEA_TOKEN", "GITEA_SERVER_URL", declared(Kind::Gitea)),
        ("FORGEJO_TOKEN", "FORGEJO_SERVER_URL", declared(Kind::Gitea)),
        ("GH_TOKEN", "GITHUB_SERVER_URL", site.is_run_by_github()),
        ("GITHUB_TOKEN", "GITHUB_SERVER_URL", site.is_run_by_github()),
    ];
    variables.into_iter().find_map(|(name, server, by_default)| {
        // `gh` never sends an Enterprise token to github.com, even where `GH_HOST` names that.
        let barred = server == "GH_HOST" && site.is_run_by_github();
        let meant = settings.variable(server).map_or(by_default, |url| Origin::named(url).as_ref() == Some(site));
        settings.variable(name).filter(|_| meant && !barred).map(|secret| Token::bearer(secret, name))
    })
}

fn from_git(address: &Address, settings: &Settings) -> Option<Token> {
    const SOURCE: &str = "git's credentials";
    // The remote's own URL may carry the user's name or the token itself.
    let remote = settings.remote_url.trim();
    let url = match Origin::split(remote) {
        Some((origin, _)) if origin == address.site => remote.into(),
        _ => format!("{}{}/{}.git", address.site, address.prefix, address.repository),
    };
    let Credential { username, password } = Credential::stored_for(&url, &settings.directory, &settings.environment)?;
    let secret = password.as_str();
    Some(match (address.kind, username) {
        // This form takes a real password as well as a token.
        (Kind::Gitea, Some(user)) => Token {
            scheme: "Basic",
            encoded: BASE64_STANDARD.encode(format!("{user}:{secret}")),
            ..Token::bearer(secret, SOURCE)
        },
        _ => Token::bearer(secret, SOURCE),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(host: &str, forge: Option<&str>, servers: &[(&str, &str)]) -> Option<&'static str> {
        let tokens = [("GH_TOKEN", " "), ("GITHUB_TOKEN", "a"), ("GH_ENTERPRISE_TOKEN", "b"), ("GITEA_TOKEN", "c")];
        let environment = tokens.iter().chain(servers).map(|(name, value)| (name.into(), value.into())).collect();
        let settings =
            Settings { forge: forge.map(Into::into), environment, ..Settings::new(format!("{host}/a/b"), ".") };
        from_environment(&Address::locate(&settings).unwrap(), &settings).map(|token| token.found_in)
    }

    #[test]
    fn each_kind_of_host_gets_its_own_variable() {
        assert_eq!(chosen("https://github.com", None, &[]), Some("GITHUB_TOKEN"));
        assert_eq!(chosen("https://github.com", Some("github"), &[("GH_HOST", "github.com")]), Some("GITHUB_TOKEN"));
        assert_eq!(chosen("https://git.example", Some("github"), &[]), Some("GH_ENTERPRISE_TOKEN"));
        assert_eq!(chosen("https://git.example", Some("gitea"), &[]), Some("GITEA_TOKEN"));
        assert_eq!(chosen("https://codeberg.org", None, &[]), None);
    }

    #[test]
    fn a_token_with_a_named_server_goes_nowhere_else() {
        let job = [("GITHUB_SERVER_URL", "https://git.example"), ("GH_HOST", "other.example")];
        assert_eq!(chosen("https://git.example", Some("github"), &job), Some("GITHUB_TOKEN"));
        assert_eq!(chosen("https://github.com", None, &job), None);
        assert_eq!(chosen("http://git.example", Some("github"), &job), None);
        assert_eq!(chosen("https://git.example:8443", Some("github"), &job), None);
        assert_eq!(chosen("https://git.example", Some("gitea"), &[("GITEA_SERVER_URL", "codeberg.org")]), None);
    }
}
