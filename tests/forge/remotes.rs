//! Finding the forge behind a shorthand or an alias, with real git and ssh. Nothing is connected to.

use git_planr::runner::forge::{Error, Forge, Settings};
use tempfile::TempDir;

use crate::harness::{git, sealed_environment};

const SSH_CONFIG: &str = "
Host work github.com-work Hub
    HostName github.com
Host office git.example-office
    HostName git.example
Host git.example
    HostName 192.0.2.1
";

#[test]
#[ignore = "needs ssh"]
fn the_advice_is_for_the_host_that_git_would_reach() {
    let directory = TempDir::new().unwrap();
    let config = directory.path().join("ssh-config");
    std::fs::write(&config, SSH_CONFIG).unwrap();
    git(directory.path(), &["init"]);
    for (key, value) in [
        ("core.sshCommand", format!("ssh -F '{}'", config.display()).as_str()),
        ("url.https://github.com/.insteadOf", "gh:"),
        ("url.git@work:acme/.insteadOf", "acme:"),
        ("url.https://mirror.example/.insteadOf", "https://github.com/mirrored/"),
    ] {
        git(directory.path(), &["config", key, value]);
    }
    for (remote, forge, site) in [
        ("git@work:acme/app.git", None, "https://github.com"),
        ("Hub:acme/app", None, "https://github.com"),
        ("ssh://git@github.com-work/acme/app", Some("github"), "https://github.com"),
        ("gh:acme/app", None, "https://github.com"),
        ("acme:app", None, "https://github.com"),
        ("https://github.com/mirrored/app", None, "https://github.com"),
        ("office:acme/app", Some("github"), "https://git.example"),
        ("git@git.example-office:acme/app", Some("gitea"), "https://git.example"),
        ("git@git.example:acme/app", Some("gitea"), "https://git.example"),
    ] {
        let (forge, environment) = (forge.map(Into::into), sealed_environment());
        let found = Forge::new(Settings { forge, environment, ..Settings::new(remote, directory.path()) });
        let error = found.err().expect("there is no token");
        assert!(matches!(&error, Error::NoToken { host, .. } if host == site), "{remote}: {error}");
        assert_eq!(error.to_string().contains("set GH_TOKEN"), site == "https://github.com");
    }
}

#[test]
#[ignore = "needs ssh"]
fn a_push_through_an_alias_reaches_the_repository_that_is_fetched() {
    let directory = TempDir::new().unwrap();
    let config = directory.path().join("ssh-config");
    std::fs::write(&config, SSH_CONFIG).unwrap();
    git(directory.path(), &["init"]);
    git(directory.path(), &["config", "core.sshCommand", &format!("ssh -F '{}'", config.display())]);
    let repo = git_planr::git::Repo::discover(directory.path()).unwrap();
    let is_same = |other| repo.is_same_repository("https://github.com/acme/app", other);
    assert!(is_same("git@work:acme/app.git") && !is_same("git@work:me/app.git") && !is_same("git@office:acme/app.git"));
}
