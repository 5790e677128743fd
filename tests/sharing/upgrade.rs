//! Clones that version 0.1 set up are brought up to date by the next command.

use crate::support::*;

const FORWARD: &str = r#"# Runs the hook of this name from the folder that git would use without git-planr.
folder=$(git config --type=path --get-all core.hooksPath | sed -n '\,/planr/hooks$,!h; $!d; x; p')
hook=${folder:-$(git rev-parse --git-common-dir)/hooks}/${0##*/}
[ -x "$hook" ] || exit 0
exec "$hook" "$@"
"#;

/// Gives a clone with a map the hooks and settings of version 0.1, which forwarded to any `core.hooksPath`.
pub fn set_up_as_released(place: &Place, hooks_path: Option<&str>) {
    let sources =
        [("pre-push", include_str!("../../hooks/pre-push")), ("post-merge", include_str!("../../hooks/post-merge"))];
    place.sh("git config --replace-all notes.rewriteRef refs/notes/planr && rm -f .git/hooks/*");
    for (name, source) in sources {
        place.exec("git", &["config", "--remove-section", &format!("hook.planr-{name}")]);
        let released = source.replace("after the rest", "once the rest");
        match hooks_path {
            None => place.script(&format!(".git/hooks/{name}"), &released),
            Some(_) => place.script(&format!(".git/planr/hooks/{name}"), &format!("{released}{FORWARD}")),
        }
    }
    if let Some(path) = hooks_path {
        place.script(".git/planr/hooks/pre-commit", &format!("#!/bin/sh\n{FORWARD}"));
        place.sh(&format!(
            "git config core.hooksPath {path} && git config \"includeIf.gitdir:$PWD/.git.path\" planr/hooks.config
            git config --file .git/planr/hooks.config core.hooksPath \"$PWD/.git/planr/hooks\""
        ));
    }
}

#[test]
fn after_any_command_an_amend_is_quiet_and_the_hooks_still_run() {
    for hooks_path in [None, Some("own")] {
        let [ann] = team(["ann"]);
        set_up_as_released(&ann, hooks_path);
        ann.script(&format!("{}/pre-commit", hooks_path.unwrap_or(".git/hooks")), "#!/bin/sh\necho ran >>~/ran\n");
        let amend = || ann.exec("git", &["commit", "-q", "--amend", "--allow-empty", "-m", "Again"]).stderr;
        assert!(amend().contains("notes ref"));
        ann.create("One");
        assert_eq!(amend(), "");
        assert_eq!(ann.sh("git push -qf && cat ~/ran"), "ran\nran\n");
        assert!(ann.world.remote().stores("One"));
        assert_eq!(ann.json("doctor")["ok"], true);
        ann.json("uninstall");
        assert_eq!(ann.sh("grep -rl planr .git/hooks .git/config; ls .git/hooks | grep -v pre-commit; true"), "");
    }
}
