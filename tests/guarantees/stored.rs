//! Maps that released versions wrote, which every later version must open whole.
//!
//! `stored/NAME.map` is a `git fast-export` of a map, and `stored/NAME.json` has what commands answered on it.
//! Neither is ever edited. A new kind of record calls for a new pair.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git_planr::model::record::{Body, RecordFile};
use serde_json::Value;

use crate::support::{Place, World};

fn fixtures() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/guarantees/stored");
    let files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
    let mut maps: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "map")).collect();
    maps.sort();
    assert!(!maps.is_empty());
    maps
}

fn open(fixture: &Path) -> Place {
    let place = World::new().repository("reader");
    let stream = std::fs::File::open(fixture).unwrap();
    assert!(place.command("git").args(["fast-import", "--quiet"]).stdin(stream).status().unwrap().success());
    place
}

fn files_of(fixture: &Path) -> Vec<RecordFile> {
    let place = open(fixture);
    let store = git_planr::store::Store::new(git_planr::git::Repo::open(&place.dir).unwrap());
    let files = store.files_between(None, store.tip().unwrap().unwrap()).unwrap();
    assert_eq!(files.len(), place.git("ls-tree -r refs/planr/map").lines().count());
    files
}

/// The files of every fixture.
pub fn files() -> Vec<RecordFile> {
    fixtures().iter().flat_map(|fixture| files_of(fixture)).collect()
}

/// A later version may add keys to an object, and must keep all else.
#[track_caller]
fn assert_keeps(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(then), _) => {
            then.iter().for_each(|(key, it)| assert_keeps(it, &now[key], &format!("{place}.{key}")))
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_keeps(then, now, place));
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

#[test]
fn every_kind_of_record_is_in_a_fixture() {
    let stored: BTreeSet<_> = files().iter().map(|file| file.read().unwrap().body.kind()).collect();
    let missing: Vec<_> = Body::KINDS.iter().filter(|kind| !stored.contains(*kind)).collect();
    assert!(missing.is_empty(), "no fixture has {missing:?}; tests/guarantees/stored/record makes one");
}

#[test]
fn no_field_of_a_stored_record_is_dropped_or_changed() {
    for file in files() {
        let record = file.read().unwrap_or_else(|why| panic!("{}: {why}", file.path));
        let again = RecordFile::new(record.subject, &record.header, &record.body).unwrap();
        let fields = |text: &str| serde_json::from_str(text).or_else(|_| toml::from_str::<Value>(text)).unwrap();
        assert_keeps(&fields(&file.text), &fields(&again.text), &file.path);
    }
}

#[test]
fn commands_answer_as_they_did_and_the_work_can_go_on() {
    for fixture in fixtures() {
        let place = open(&fixture);
        let answers: Value = serde_json::from_slice(&std::fs::read(fixture.with_extension("json")).unwrap()).unwrap();
        for (line, then) in answers.as_object().unwrap() {
            assert_keeps(then, &place.json(line), line);
        }
        place.json("pick");
        place.json("done --summary Later");
    }
}
