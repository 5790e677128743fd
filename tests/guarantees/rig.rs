//! What several of these tests need: counts, a server, and checks of a repository's health.

use std::ops::Range;

use serde_json::Value;

use crate::support::{Place, World, column};

/// The seeds to run: `quick` of them, or what the variable says, as a count or as `FROM..TO`.
pub fn seeds(variable: &str, quick: u64) -> Range<u64> {
    let Ok(given) = std::env::var(variable) else { return 0..quick };
    let (from, to) = given.split_once("..").unwrap_or(("0", &given));
    from.parse().unwrap()..to.parse().unwrap()
}

/// A clone whose remote behaves as a server does: it outlives a killed client, and is down while `down` exists.
pub fn served_clone(world: &World, name: &str) -> Place {
    let (place, root) = (world.clone_as(name), world.path().display());
    let leave_group = "exec perl -e 'setpgrp; exec @ARGV'";
    world.folder("").write("serve.sh", format!("[ ! -e {root}/down ] && {leave_group} git \"$1\" {root}/remote.git"));
    place.git("config protocol.ext.allow always");
    place.git(&format!("remote set-url origin 'ext::sh {root}/serve.sh %s'"));
    place.json("init");
    place.json("sync");
    place
}

/// Written by a child, so that no other test's fork finds the file busy.
pub fn install(place: &Place, path: &str, script: &str) {
    place.exec("sh", &["-c", r#"printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""#, "sh", path, script]).ok();
}

#[track_caller]
pub fn assert_sound(place: &Place) {
    let ran = place.exec("git", &["fsck", "--strict", "--no-dangling"]);
    assert!(ran.status == Some(0) && ran.stdout.is_empty(), "{ran:?}");
}

pub fn titles(place: &Place) -> Vec<String> {
    let mut titles = column(&place.json("map show")["items"], "title");
    titles.sort();
    titles
}

/// The whole map as a cache that is built anew shows it.
pub fn uncached_map(place: &Place) -> Value {
    place.sh("rm -rf \"$(git rev-parse --git-common-dir)\"/planr/cache-*");
    place.json("map show")
}

/// A Markdown list of `count` tasks whose titles start with `name`.
pub fn task_list(name: &str, count: usize) -> String {
    (0..count).map(|number| format!("- [ ] {name} {number}\n")).collect()
}
