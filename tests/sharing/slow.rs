//! A call is given up when its remote is silent, and not because it takes long.

use std::time::{Duration, Instant};

use git_planr::error::Code;
use git_planr::git::{Network, RefUpdate, Repo, parse_oid};

use crate::support::*;

const NETWORK: Network = Network { timeout: Duration::from_secs(3), deadline: None, may_prompt: false };
/// Passes on 100 KB a second.
const THROTTLE: &str = r"perl -e '$| = 1; while ($n = sysread STDIN, $_, 5000) { print; select $x, $x, $x, $n / 1e5 }'";

/// A commit that takes twice the limit of silence to pass the throttle.
fn commit_noise(place: &Place) -> String {
    place
        .sh("head -c 600000 /dev/urandom >noise && git add noise && git commit -qm Noise && git rev-parse HEAD")
        .trim()
        .into()
}

fn fetch(place: &Place, network: Network) -> git_planr::error::Result<()> {
    Repo::open(&place.dir).unwrap().fetch("origin", &["+refs/heads/*:refs/copy/*".to_owned()], network)
}

fn push(place: &Place, commit: &str) -> git_planr::error::Result<Vec<String>> {
    let update = RefUpdate { name: "refs/heads/new".to_owned(), old: None, new: parse_oid(commit) };
    Ok(Repo::open(&place.dir).unwrap().push("origin", &[update], false, NETWORK)?.accepted)
}

#[test]
fn a_fetch_goes_on_while_bytes_flow_unless_it_has_a_deadline() {
    let world = World::new();
    let [ann, bob] = ["ann", "bob"].map(|name| world.clone_as(name));
    let commit = commit_noise(&ann);
    ann.git("push -q");
    bob.script("slow", &format!("#!/bin/sh\ngit upload-pack \"$@\" | {THROTTLE}\n"));
    bob.git("config remote.origin.uploadpack 'sh slow'");
    let hurried = Network { deadline: Some(Instant::now() + Duration::from_secs(1)), ..NETWORK };
    assert_eq!(fetch(&bob, hurried).unwrap_err().code, Code::Unreachable);
    fetch(&bob, NETWORK).unwrap();
    assert_eq!(bob.git("rev-parse refs/copy/main"), commit);
    assert_eq!(bob.sh("ls .git/objects | grep tmp_; true"), "");
}

#[test]
fn a_push_goes_on_while_bytes_flow_even_from_a_buffer() {
    let buffer = r"perl -e '$| = 1; print while sysread STDIN, $_, 1e6' | ";
    for link in [THROTTLE.to_owned(), buffer.repeat(6) + THROTTLE] {
        let ann = World::new().clone_as("ann");
        ann.script("slow", &format!("#!/bin/sh\n{link} | git receive-pack \"$@\"\n"));
        ann.git("config remote.origin.receivepack 'sh slow'");
        assert_eq!(push(&ann, &commit_noise(&ann)).unwrap(), ["refs/heads/new"]);
    }
}

#[test]
fn a_remote_that_is_silent_or_only_keeps_the_line_open_is_given_up() {
    let ann = World::new().clone_as("ann");
    let remote = ann.world.remote();
    remote.script("hooks/pre-receive", "#!/bin/sh\nwhile [ -e \"$PWD/HEAD\" ]; do sleep 0.1; done\n");
    remote.git("config receive.keepAlive 1");
    ann.git("config remote.origin.uploadpack 'read -r _; :'");
    for error in [fetch(&ann, NETWORK).unwrap_err(), push(&ann, &ann.commit("code", "")).unwrap_err()] {
        assert!(error.code == Code::Unreachable && error.message.contains("no answer in 3 s"), "{error}");
    }
}
