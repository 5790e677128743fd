//! Plain git carries the map, and the user's pushes and hooks work as before.

use crate::helpers::*;
use crate::support::*;

const RECORDER: &str = "#!/bin/sh -e\n{ echo \"${0##*/} $1\"; cat; } >>\"$HOME/ran\"\n";

fn ran(place: &Place) -> String {
    place.sh("cat ~/ran 2>/dev/null; rm -f ~/ran")
}

/// Pushes a commit and an item, both of which must arrive. Tells what the user's hooks recorded.
#[track_caller]
fn push_both(place: &Place, title: &str) -> String {
    place.create(title);
    let commit = place.commit(title, "");
    let pushed = place.exec("git", &["push", "-q", "origin", "HEAD"]);
    assert_eq!((pushed.status, pushed.stderr.as_str()), (Some(0), ""));
    assert!(place.world.remote().stores(title));
    ran(place).replace(&commit, "NEW")
}

#[test]
fn push_and_pull_carry_the_map() {
    let [ann, bob] = team(["ann", "bob"]);
    bob.create("Earlier");
    bob.git("push -q");
    push_both(&ann, "One");
    assert!(ann.stores("Earlier"));
    bob.git("pull -q");
    assert!(bob.stores("One"));
}

#[test]
fn a_rebasing_pull_brings_the_map_for_the_next_command() {
    let [ann, bob] = team(["ann", "bob"]);
    push_both(&ann, "One");
    bob.commit("own", "");
    bob.git("pull -q --rebase");
    assert_eq!(bob.offline().titles(), ["One"]);
}

#[test]
fn with_nothing_to_carry_a_push_makes_no_call_of_its_own() {
    let [ann, bob] = team(["ann", "bob"]);
    ann.create("One");
    assert_eq!(ann.calls_during("git push -q"), 2);
    assert_eq!(ann.calls_during("git push -q"), 1);
    assert_eq!(bob.calls_during("git fetch -q && git push -q"), 2);
}

#[test]
fn a_dry_run_carries_nothing() {
    let [ann] = team(["ann"]);
    ann.create("One");
    ann.git("config alias.try 'push -nq'");
    ann.sh("git push --dry-run && git -C . push origin main -n && git try");
    assert!(!ann.world.remote().stores("One"));
}

#[test]
fn the_map_goes_to_no_other_remote() {
    let [ann] = team(["ann"]);
    let fork = ann.world.folder("fork.git");
    fork.git("init -q --bare");
    ann.create("One");
    ann.sh("git remote add fork ../fork.git && git push -q fork main && git push -q ../fork.git main:other");
    assert!(fork.refs("refs/planr").is_empty() && !ann.world.remote().stores("One"));
}

#[test]
fn a_push_that_names_the_maps_ref_is_left_to_itself() {
    let [ann] = team(["ann"]);
    for push in ["git push -q origin main refs/planr/map", "git push -q --mirror"] {
        ann.create("More");
        assert_eq!(ann.calls_during(push), 1);
        assert_eq!(ann.world.remote().tip(), ann.tip());
    }
}

/// Pushes code while the map cannot go, and follows the warning's hint once `mend` has run.
fn assert_warns_once(ann: &Place, cause: &str, mend: impl FnOnce()) {
    ann.create("One");
    let commit = ann.commit("code", "");
    let pushed = ann.exec("git", &["push", "-q"]);
    assert_eq!((pushed.status, pushed.stderr.lines().count()), (Some(0), 1), "{pushed:?}");
    assert!(pushed.stderr.starts_with("warning: ") && pushed.stderr.contains(cause), "{pushed:?}");
    assert_eq!(ann.world.remote().git("rev-parse main"), commit);
    mend();
    ann.sh(pushed.stderr.rsplit_once("try ").unwrap().1);
    assert!(ann.world.remote().stores("One"));
}

#[test]
fn a_refused_map_is_one_warning() {
    let [ann] = team(["ann"]);
    refuse(&ann.world, "refs/planr");
    assert_warns_once(&ann, "not allowed here", || refuse(&ann.world, "nothing"));
}

#[test]
fn a_remote_that_hangs_on_the_map_does_not_hold_the_code() {
    let [ann] = team(["ann"]);
    let remote = ann.world.remote();
    remote.write("hang", "");
    remote.script(
        "hooks/pre-receive",
        "#!/bin/sh\ngrep -q refs/planr || exit 0\nwhile [ -e hang ]; do sleep 0.1; done\n",
    );
    ann.git("config planr.hookSeconds 1");
    assert_warns_once(&ann, "no answer", || drop(remote.sh("rm hang")));
}

#[test]
fn another_commands_network_call_does_not_hold_the_code() {
    let [ann] = team(["ann"]);
    let lock = std::fs::File::open(ann.dir.join(".git/planr/network.flock")).unwrap();
    lock.lock().unwrap();
    ann.git("config planr.hookSeconds 1");
    assert_warns_once(&ann, "another command", || lock.unlock().unwrap());
}

#[test]
fn a_missing_or_broken_program_breaks_no_push() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/pre-push", RECORDER);
    ann.json("init");
    ann.sh("mkdir ../bin && ln -s \"$(command -v git)\" \"$(command -v cat)\" ../bin");
    let bare = ann.with_variable("PATH", ann.world.path().join("bin").to_str().unwrap());
    assert_eq!(bare.exec("git", &["push", "-q", "origin", "main:one"]).stderr, "");
    ann.script("../bin/git-planr", "#!/bin/sh\nexit 9\n");
    bare.git("push -q origin main:two");
    assert_eq!(ran(&ann).matches("pre-push origin\nrefs/heads/main").count(), 2);
}

#[test]
fn existing_shell_hooks_run_once_with_their_input() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/pre-push", RECORDER);
    ann.script(".git/hooks/post-merge", RECORDER);
    ann.json("init");
    ann.json("init");
    let old = ann.git("rev-parse HEAD");
    assert_eq!(push_both(&ann, "One"), format!("pre-push origin\nHEAD NEW refs/heads/main {old}\n"));
    ann.sh("git push -q && git reset -q --hard HEAD~ && git pull -q");
    assert_eq!(ran(&ann), "pre-push origin\npost-merge 0\n");
}

#[test]
fn a_hook_that_refuses_a_push_stops_the_code_and_any_map_that_is_sent_after_it() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/pre-push", "#!/usr/bin/env bash\nexit 1\n");
    ann.json("init");
    assert_ne!(ann.exec("git", &["push", "origin", "main:new"]).status, Some(0));
    assert_eq!(ann.world.remote().refs("refs/heads"), ["refs/heads/main"]);
    // Git runs the hooks in its config first.
    assert_eq!(ann.world.remote().refs("refs/planr").is_empty(), !has_config_hooks());
}

#[test]
fn hooks_that_are_not_ours_to_edit_stay_as_they_are_and_run() {
    let layouts = [
        "git config core.hooksPath tracked",
        "cp -R tracked ~/hooks && git config --global core.hooksPath '~/hooks'",
        "cp -R tracked ~/hooks && rm -r .git/hooks && ln -s ~/hooks .git/hooks",
        "ln -s ../../tracked/pre-push ../../tracked/pre-commit .git/hooks",
        "cp tracked/* .git/hooks && sed 1d tracked/pre-push >.git/hooks/pre-push",
    ];
    for layout in layouts {
        let ann = World::new().clone_as("ann [x]");
        ["tracked/pre-push", "tracked/pre-commit"].iter().for_each(|hook| ann.script(hook, RECORDER));
        ann.sh(&format!("git add tracked && git commit -qm Hooks && {layout}"));
        let look =
            "cat tracked/* .git/hooks/* ~/hooks/* ~/.gitconfig 2>&1; git config --local core.hooksPath; git status -s";
        let before = ann.sh(look);
        assert_eq!(notices(&ann.json("init")), "", "{layout}");
        assert!(push_both(&ann, "One").starts_with("pre-commit \npre-push origin\nHEAD NEW "), "{layout}");
        ann.git("worktree add -q ../side");
        assert!(push_both(&ann.within("../side"), "Two").starts_with("pre-commit \npre-push origin\n"), "{layout}");
        assert_eq!(ann.sh(look), before, "{layout}");
    }
}

#[test]
fn the_users_hooks_outlive_a_move_of_the_clone() {
    let ann = World::new().clone_as("ann");
    ann.script("own/pre-push", RECORDER);
    ann.git("config core.hooksPath own");
    ann.json("init");
    ann.sh("mv ../ann ../moved");
    let moved = ann.world.folder("moved");
    moved.git("push -q");
    assert_eq!(ran(&moved), "pre-push origin\n");
    assert!(push_both(&moved, "One").starts_with("pre-push origin\n"));
    assert_eq!(moved.read(".git/config").matches("includeIf").count(), if has_config_hooks() { 0 } else { 2 });
}

#[test]
fn the_next_command_puts_back_hooks_that_were_replaced() {
    let [ann] = team(["ann"]);
    ann.script(".git/hooks/pre-push", RECORDER);
    assert!(push_both(&ann, "One").starts_with("pre-push origin\n"));
    ann.script("own/pre-commit", RECORDER);
    ann.git("config core.hooksPath own");
    assert_eq!(push_both(&ann, "Two"), "pre-commit \n");
    ann.git("config --unset core.hooksPath");
    assert!(push_both(&ann, "Three").starts_with("pre-push origin\n"));
    assert_eq!(ann.git("rev-parse --git-path hooks"), ".git/hooks");
}

#[test]
fn a_hook_that_is_installed_later_runs_and_outlives_ours() {
    let record = r#"echo 'echo later >>~/ran' >>"$hook" && chmod +x "$hook""#;
    for hooks_path in ["true", "git config core.hooksPath own"] {
        for start in [r#"[ -e "$hook" ] || echo '#!/bin/sh' >"$hook""#, r#"echo '#!/bin/sh' >"$hook""#] {
            let ann = World::new().clone_as("ann");
            ann.sh(&format!("mkdir own && {hooks_path} && git planr init"));
            ann.sh(&format!("hook=$(git rev-parse --git-path hooks)/pre-push && {{ {start}; }} && {record}"));
            assert_eq!(push_both(&ann, "One"), "later\n", "{hooks_path}; {start}");
            ann.json("doctor --fix");
            assert_eq!(push_both(&ann, "Two"), "later\n", "{hooks_path}; {start}");
            ann.json("uninstall");
            let kept = ann.sh("cat own/* .git/hooks/pre-push 2>/dev/null; true");
            assert_eq!(kept, "#!/bin/sh\necho later >>~/ran\n", "{hooks_path}; {start}");
        }
    }
}

#[test]
fn a_git_that_takes_hooks_from_config_has_no_file_of_ours_in_the_way() {
    let [ann] = team(["ann"]);
    assert_eq!(ann.has(".git/hooks/pre-push"), !has_config_hooks());
    assert_eq!(ann.read(".git/config").contains("[hook "), has_config_hooks());
}

#[test]
fn hooks_that_are_turned_off_later_do_nothing() {
    for setting in ["planr.hooks false", "core.hooksPath /dev/null"] {
        let [ann] = team(["ann"]);
        ann.create("One");
        ann.sh(&format!("git config {setting} && git push -q"));
        assert!(!ann.world.remote().stores("One"), "{setting}");
    }
}

#[test]
fn hooks_that_are_turned_off_stay_off() {
    for setting in ["planr.hooks false", "core.hooksPath /dev/null"] {
        let ann = World::new().clone_as("ann");
        ann.git(&format!("config {setting}"));
        ann.json("init");
        ann.git("push -q");
        assert!(ann.world.remote().refs("refs/planr").is_empty() && !ann.has(".git/hooks/pre-push"));
    }
}

#[test]
fn hooks_path_stays_unset_in_a_project_that_uses_pre_commit() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/pre-push", "#!/usr/bin/env perl\n");
    ann.write(".pre-commit-config.yaml", "repos: []\n");
    assert_eq!(notices(&ann.json("init")).contains("pre-commit install -t pre-push"), !has_config_hooks());
    assert_eq!(ann.git("rev-parse --git-path hooks"), ".git/hooks");
}

#[test]
fn a_post_commit_hook_that_is_no_shell_script_is_left_alone() {
    let ann = World::new().clone_as("ann");
    ann.script(".git/hooks/post-commit", "#!/usr/bin/env perl\n");
    assert_eq!(notices(&ann.json("init")), "");
    assert_eq!(ann.git("rev-parse --git-path hooks"), ".git/hooks");
    assert_eq!(ann.read(".git/hooks/post-commit"), "#!/usr/bin/env perl\n");
}
