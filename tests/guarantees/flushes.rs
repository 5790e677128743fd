//! The order of flushes and renames, read from a trace of system calls.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::rig::task_list;
use crate::support::{Place, solo};

#[derive(Debug, Clone)]
enum Call {
    Flush(PathBuf),
    Name { from: PathBuf, to: PathBuf },
}

fn trace(place: &Place, line: &str) -> Vec<Call> {
    let wanted = "trace=/^(fsync|fdatasync|rename|renameat2?|link|linkat)$";
    place.sh(&format!("strace -f -qq -z -y -s 4096 -o ../trace -e '{wanted}' git-planr {line}"));
    let (flush, name) = (Regex::new(r"sync\(\d+<(.*)>\)").unwrap(), Regex::new(r#""([^"]*)".*"([^"]*)""#).unwrap());
    let whole = |path: &str| dunce::canonicalize(&place.dir).unwrap().join(path).components().collect();
    let call = |line| match flush.captures(line) {
        Some(found) => Some(Call::Flush(whole(&found[1]))),
        None => name.captures(line).map(|found| Call::Name { from: whole(&found[1]), to: whole(&found[2]) }),
    };
    place.read("../trace").lines().filter_map(call).collect()
}

/// The files that a power cut could not take at the moment when the map's ref moves, or what is out of order.
fn durable_before_the_ref(calls: &[Call]) -> Result<HashSet<&Path>, &'static str> {
    let (mut flushed, mut named, mut durable) = (HashSet::new(), Vec::<&Path>::new(), HashSet::new());
    for (position, call) in calls.iter().enumerate() {
        match call {
            Call::Flush(path) => {
                durable.extend(named.iter().filter(|file| file.parent() == Some(path)));
                flushed.insert(path);
            }
            Call::Name { from, to } if to.ends_with("refs/planr/map") => {
                let is_folder = |call: &Call| matches!(call, Call::Flush(path) if Some(&**path) == to.parent());
                return match (flushed.contains(from), calls[position..].iter().any(is_folder)) {
                    (true, true) => Ok(durable),
                    _ => Err("the ref is not flushed"),
                };
            }
            Call::Name { from, to } => named.extend(flushed.contains(from).then_some(&**to)),
        }
    }
    Err("the ref never moved")
}

fn assert_flushed_first(place: &Place, line: &str, expected_files: usize) {
    let files = || place.sh("find \"$(pwd -P)/.git/objects\" -type f ! -name '*.rev'");
    let (before, calls, after) = (files(), trace(place, line), files());
    let new: Vec<_> = after.lines().filter(|file| !before.contains(file)).map(Path::new).collect();
    assert_eq!(new.len(), expected_files, "{new:?}");
    let is_safe =
        |calls: &[Call]| durable_before_the_ref(calls).is_ok_and(|it| new.iter().all(|file| it.contains(file)));
    assert!(is_safe(&calls), "{new:?} {calls:#?}");

    // The check notices when the flushes of any one sort are left out.
    for sort in [|path: &Path| path.is_dir(), |path: &Path| path.ends_with("map.lock"), |path: &Path| !path.exists()] {
        let fewer = calls.iter().filter(|call| !matches!(call, Call::Flush(path) if sort(path)));
        assert!(!is_safe(&fewer.cloned().collect::<Vec<_>>()));
    }
}

#[test]
#[ignore = "needs strace"]
fn loose_objects_reach_the_disk_before_the_ref_names_them() {
    assert_flushed_first(&solo(), "item create Durable", 7);
}

#[test]
#[ignore = "needs strace"]
fn a_pack_reaches_the_disk_before_the_ref_names_it() {
    let place = solo();
    place.write("../list.md", task_list("Durable", 60));
    assert_flushed_first(&place, "import ../list.md --confirm", 2);
}
