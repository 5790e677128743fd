//! The objects that a write leaves are as git would have written them.

use crate::support::solo;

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
