//! The objects that a write leaves are as git would have written them.

use crate::support::{eventually, solo};

#[test]
fn git_accepts_them_and_nothing_else_is_left() {
    let place = solo();
    place.create("First");
    place.git("repack -adq");
    place.create("Second");
    place.git("fsck --strict");
    assert!(place.git("count-objects -v").contains("\ngarbage: 0\n"));
}

#[cfg(unix)]
#[test]
fn a_shared_repository_stays_shared() {
    let place = solo();
    place.git("repack -adq");
    place.git("config core.sharedRepository group");
    place.sh("umask 077; git-planr item create Shared");
    assert_ne!(place.sh("find .git/objects/?? -type f -perm 440"), "");
    assert_eq!(place.sh("find .git/objects/?? -type f ! -perm 440 -o -type d ! -perm -g=rwx"), "");
}

#[test]
fn a_write_packs_a_crowded_repository_and_loses_nothing() {
    let place = solo();
    let first = place.create("First");
    // One folder of objects is the sample.
    let in_sample = |n: &u32| {
        let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, n.to_string().as_bytes());
        id.unwrap().as_bytes()[0] == 0x17
    };
    for n in (0..).filter(in_sample).take(12) {
        place.sh(&format!("printf {n} | git hash-object -w --stdin"));
    }
    place.create("Second");

    eventually("the packing", || place.git("count-objects").starts_with("0 objects").then_some(()));
    eventually("sound objects", || (place.exec("git", &["fsck", "--strict"]).status == Some(0)).then_some(()));
    assert_eq!(place.status(&first), "ready");
}
