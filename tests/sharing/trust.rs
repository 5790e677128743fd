//! A repository that git refuses is refused here too, before anything in its config is run.

use crate::support::*;

/// Each call of the remote leaves the file `called` in the home folder.
fn leave_traces(place: &Place) {
    place.git("config remote.origin.url ssh://host.invalid/remote.git");
    place.git("config core.sshCommand 'touch ~/called; false'");
}

fn was_called(place: &Place) -> bool {
    place.world.path().join("home/called").exists()
}

#[test]
fn another_users_repository_is_refused_until_it_is_named_safe() {
    let [ann] = team(["ann"]);
    ann.create("One");
    leave_traces(&ann);
    ann.sh("git worktree add -q ../side && mkdir deep");
    if ann.exec("chown", &["-R", "65534", ".", "../side"]).status != Some(0) {
        return eprintln!("skipped: only root can give a folder away");
    }
    for place in [ann.within("deep"), ann.within("../side"), ann.clone()] {
        ["pick", "sync", "doctor", "item list"].iter().for_each(|line| drop(place.refused(line, "forbidden")));
    }
    ann.world.folder("elsewhere").refused("--db ../ann/.git sync", "forbidden");
    assert!(!was_called(&ann));

    ann.sh("git -c safe.directory='*' planr item list && GIT_DIR=.git git planr item list");
    ann.follow(&ann.refused("pick", "forbidden"));
    assert_eq!(ann.within("deep").json("pick")["item"]["title"], "One");
    assert!(was_called(&ann));
}

#[test]
fn a_bare_repository_is_not_found_by_chance_where_git_would_not_find_it() {
    let world = World::new();
    let bare = world.folder("bare.git");
    bare.sh("git init -q --bare && git planr init");
    leave_traces(&bare);
    bare.git("config --global safe.bareRepository explicit");
    let refusal = bare.refused("sync", "forbidden");
    assert!(!was_called(&bare));
    bare.sh(&format!("{} && git planr item create One", text(&refusal["hint"])));
}
