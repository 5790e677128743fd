//! The real husky, lefthook and pre-commit, installed before git-planr, after it, and again.

use crate::support::*;

/// `configure` makes the manager run `./check` before each push and commit; `install` is the manager's own command.
fn works_beside(configure: &str, install: &str) {
    for steps in [[install, "git planr init"], ["git planr init", install]] {
        let [bob] = team(["bob"]);
        let ann = bob.world.clone_as("ann");
        ann.script("check", "#!/bin/sh\necho \"$1\" >>~/ran\n[ ! -e ~/veto ] || [ \"$1\" = commit ]\n");
        ann.sh(&format!("{configure}\ngit add -A && git commit -qm Hooks && git push -q"));
        steps.iter().for_each(|step| drop(ann.sh(step)));
        for title in ["First", "Again"] {
            ann.create(title);
            ann.commit(title, "text");
            ann.sh("touch ~/veto && ! git push -q && rm ~/veto");
            ann.git("push -q");
            assert_eq!(ann.sh("cat ~/ran && rm ~/ran"), "commit\npush\npush\n", "{steps:?}");
            assert!(ann.world.remote().stores(title), "{steps:?}");

            bob.sh(&format!(
                "git pull -q && git planr item create Pulled{title} && git commit -qm More --allow-empty && git push -q"
            ));
            ann.git("pull -q");
            assert!(ann.stores(&format!("Pulled{title}")), "{steps:?}");
            assert_eq!(ann.git("status --short"), "");
            ann.sh(install);
        }
        ann.json("uninstall");
        ann.commit("last", "text");
        ann.git("push -q");
        assert_eq!(
            ann.sh("cat ~/ran; grep -rlE 'git-planr: |planr[-/](remotes|hooks)' .git/hooks .git/config; true"),
            "commit\npush\n",
            "{steps:?}"
        );
    }
}

#[test]
#[ignore = "needs husky"]
fn husky() {
    works_beside("mkdir .husky; for it in push commit; do echo ./check $it >.husky/pre-$it; done", "husky");
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook() {
    let configure =
        r#"for it in push commit; do echo "pre-$it: {commands: {check: {run: ./check $it}}}"; done >lefthook.yml"#;
    works_beside(configure, "lefthook install");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit() {
    let configure = r#"hook() { echo "{id: $1, name: $1, entry: ./check $1, language: system, stages: [pre-$1]}"; }
        echo "repos: [{repo: local, hooks: [$(hook push), $(hook commit)]}]" >.pre-commit-config.yaml"#;
    works_beside(configure, "pre-commit install -t pre-push -t pre-commit -t post-merge");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_installs_beside_a_hook_in_another_language() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/pre-push", "#!/usr/bin/env perl\nsystem 'echo ran >>~/ran';\n");
    ann.commit(".pre-commit-config.yaml", "repos: []\n");
    ann.sh("git planr init && pre-commit install && pre-commit install -t pre-push && git planr doctor --fix");
    ann.create("One");
    assert_eq!(ann.sh("git push -q >/dev/null && cat ~/ran"), "ran\n");
    assert!(ann.world.remote().stores("One"));
}
