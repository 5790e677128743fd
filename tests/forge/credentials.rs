//! Tokens from real git credential helpers, on the GitHub stand-in.

use std::path::Path;

use git_planr::runner::forge::{Error, Forge, MergeMethod, Settings};
use tempfile::TempDir;

use crate::harness::{GitHubStandIn, RUNNER, TestForge, git, sealed_environment};

/// A repository with a credential store of its own, and no token in the environment.
fn repository(github: &GitHubStandIn) -> (TempDir, Settings) {
    let directory = TempDir::new().unwrap();
    git(directory.path(), &["init"]);
    git(directory.path(), &["config", "credential.helper", "store --file=stored"]);
    let settings =
        Settings { directory: directory.path().into(), environment: sealed_environment(), ..github.settings(RUNNER) };
    (directory, settings)
}

fn store(directory: &Path, url: &str, token: &str) {
    std::fs::write(directory.join("stored"), url.replace("//", &format!("//me:{token}@")) + "\n").unwrap();
}

#[test]
fn an_expired_token_is_replaced_by_the_helpers_new_one() {
    let github = GitHubStandIn::start();
    let (directory, settings) = repository(&github);
    store(directory.path(), &github.url(), "stale");
    let client = Forge::new(settings).unwrap();
    assert!(matches!(client.preflight("main", MergeMethod::Squash), Err(Error::Unauthorized { .. })));
    assert_eq!(github.model().requests.len(), 1);
    store(directory.path(), &github.url(), &github.token(RUNNER));
    client.preflight("main", MergeMethod::Squash).unwrap();
}

#[test]
fn tokens_for_other_hosts_are_left_alone_and_nobody_is_asked() {
    let (github, other) = (GitHubStandIn::start(), GitHubStandIn::start());
    let (directory, mut settings) = repository(&github);
    store(directory.path(), &other.url(), "stored-for-another");
    settings.remote_url = format!("{}/acme/greeter", other.url().replace("//", "//me:in-the-url@"));
    settings.forge_url = Some(github.url());
    // As a prompt, `echo` would answer with the question, and that would pass for a token.
    for (name, value) in [("GITHUB_TOKEN", "for-github.com"), ("GIT_ASKPASS", "echo"), ("SSH_ASKPASS", "echo")] {
        settings.environment.insert(name.into(), value.into());
    }
    assert!(matches!(Forge::new(settings), Err(Error::NoToken { .. })));
}
