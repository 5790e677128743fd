//! The templates' own steps, with real git and a stand-in for `git-planr` that reports how it was started.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use git_planr::runner::forge::{Forge, MergeMethod, Settings};
use tempfile::TempDir;

use crate::harness::templates::{manifest_script, workflow_script};
use crate::harness::{GitHubStandIn, Gitea, REPOSITORY, RUNNER, TestForge, git, sealed_environment};

const STAND_IN: &str = r#"#!/bin/sh
echo "$*: $(git config planr.agent), $(git rev-parse --abbrev-ref HEAD), shallow $(git rev-parse --is-shallow-repository)"
"#;
const EXPECTED: &str = "init: my agent, HEAD, shallow true\nrun --until-idle --any: my agent, HEAD, shallow true\n";

fn run(script: &str, home: &Path, variables: &[(&str, &str)]) -> String {
    let bin = TempDir::new().unwrap();
    let program = bin.path().join("git-planr");
    // Written by a child, since a file that this process has open for writing may be "busy" to another test's fork.
    assert!(
        Command::new("sh").args(["-c", r#"printf %s "$0" >"$1""#, STAND_IN]).arg(&program).status().unwrap().success()
    );
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let output = Command::new("bash")
        .args(["-euc", script])
        .current_dir(home)
        .env_clear()
        .envs(sealed_environment())
        .env("HOME", home)
        .env("PATH", format!("{}:{}", bin.path().display(), std::env::var("PATH").unwrap()))
        .envs([("PLANR_AGENT", "my agent"), ("PLANR_FORGE", "gitea")])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_workflow_joins_the_map_and_then_runs() {
    let (github, checkout) = (GitHubStandIn::start(), TempDir::new().unwrap());
    git(checkout.path(), &["clone", "--depth=1", &format!("file://{}", github.remote()), "."]);
    git(checkout.path(), &["switch", "--detach"]);
    assert_eq!(run(&workflow_script("run"), checkout.path(), &[]), EXPECTED);
}

#[test]
#[ignore = "needs gitea"]
fn the_pod_signs_git_and_the_client_in_to_gitea() {
    let (gitea, home) = (Gitea::start(), TempDir::new().unwrap());
    let (remote, token) = (format!("{}/{REPOSITORY}.git", gitea.url()), gitea.token(RUNNER));
    let variables = [("PLANR_REPOSITORY", &*remote), ("PLANR_USER", RUNNER), ("PLANR_TOKEN", &token)];
    assert_eq!(run(&manifest_script("run"), home.path(), &variables), EXPECTED);

    let mut environment = sealed_environment();
    environment.extend(variables.map(|(name, value)| (name.into(), value.into())));
    environment.insert("HOME".into(), home.path().into());
    let client = Forge::new(Settings { environment, ..gitea.settings(RUNNER) }).unwrap();
    client.preflight("main", MergeMethod::Squash).unwrap();
}

#[test]
#[ignore = "needs shellcheck"]
fn the_manifest_passes_shellcheck() {
    let directory = TempDir::new().unwrap();
    for name in ["install", "agent", "run"] {
        let file = directory.path().join(name);
        fs::write(&file, format!("#!/bin/bash\nset -eu\n{}", manifest_script(name))).unwrap();
        assert!(Command::new("shellcheck").arg(file).status().unwrap().success());
    }
}
