//! Trouble with the local disk: no room, no permission, a damaged cache, and a collector at work.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use git_planr::git::{Author, Repo};

use crate::rig::{assert_sound, install, task_list, titles, uncached_map};
use crate::support::{PROGRAM, Place, Ran, solo, team, text};

/// Tries a small and a bulk write. Each is stored whole, or says that it failed and is not stored at all.
/// Tells how many failed.
fn write_under_pressure(place: &Place, round: usize, run: impl Fn(&str) -> Ran) -> usize {
    place.world.folder("").write("list.md", task_list(&format!("Bulk {round}"), 30));
    let import = format!("import {}/list.md --confirm --as list-{round}", place.world.path().display());
    let failed = [(format!("item create 'Small {round}'"), 1), (import, 30)].into_iter().filter(|(line, count)| {
        let total = || run("map status").json()["total"].as_u64().unwrap();
        let (before, ran) = (total(), run(line));
        let has_failed = ran.status != Some(0);
        assert_eq!(has_failed, ran.json()["error"]["code"] == "internal_error", "{ran:?}");
        assert_eq!(total(), before + if has_failed { 0 } else { *count }, "{ran:?}");
        has_failed
    });
    failed.count()
}

fn assert_recovers(place: &Place) {
    place.create("Afterwards");
    assert_eq!(place.json("map show"), uncached_map(place));
    assert_sound(place);
}

#[test]
fn a_limit_on_file_size_fails_writes_cleanly() {
    let place = solo();
    let failures = [0, 1, 8, 64, 400, 100_000].map(|blocks| {
        let limited = |line: &str| format!("trap '' XFSZ; ulimit -f {blocks}; exec git-planr --json {line}");
        write_under_pressure(&place, blocks, |line| place.exec("sh", &["-c", &limited(line)]))
    });
    assert_eq!((failures[0], failures[5]), (2, 0));
    assert_recovers(&place);
}

#[test]
#[ignore = "needs a small file system at PLANR_TEST_SMALL_DISK"]
fn a_full_disk_fails_writes_cleanly() {
    let disk = tempfile::tempdir_in(std::env::var("PLANR_TEST_SMALL_DISK").unwrap()).unwrap();
    let place = solo().within(disk.path().to_str().unwrap());
    place.git("init -q --template=");
    place.json("init");
    let rounds = (0..40).chain([200]).map(|free_pages| {
        place.exec("sh", &["-c", "cat /dev/zero >>ballast"]);
        let ballast = std::fs::File::options().write(true).open(place.dir.join("ballast")).unwrap();
        ballast.set_len(ballast.metadata().unwrap().len() - free_pages * 4096).unwrap();
        write_under_pressure(&place, free_pages as usize, |line| place.run(&format!("--json {line}")))
    });
    let failures: Vec<_> = rounds.collect();
    println!("full disk: {} of {} writes were refused", failures.iter().sum::<usize>(), 2 * failures.len());
    assert!(failures.iter().sum::<usize>() > 0 && failures.contains(&0), "{failures:?}");
    place.sh("rm ballast");
    assert_recovers(&place);
}

#[test]
fn a_read_only_git_directory_answers_reads_and_refuses_writes() {
    let place = solo();
    place.create("Before");
    let (expected, root) = (place.json("map show"), place.world.folder(""));
    // Permissions do not bind root, so it runs the program as nobody.
    let nobody = rustix::process::geteuid().is_root().then_some(65534);
    root.exec("cp", &[PROGRAM, "program"]).ok();
    nobody.map(|user| root.sh(&format!("chown -R {user} .")));
    let run = |arguments: &[&str]| -> Ran {
        let mut command = place.command(root.dir.join("program"));
        nobody.map(|user| command.uid(user));
        command.arg("--json").args(arguments).output().unwrap().into()
    };
    for preparation in ["true", "rm -r .git/planr"] {
        place.sh(&format!("{preparation} && chmod -R a-w .git"));
        let (read, write) = (run(&["map", "show"]), run(&["item", "create", "Refused"]));
        place.sh("chmod -R u+w .git");
        assert_eq!(read.json(), expected);
        assert_eq!(write.json()["error"]["code"], "forbidden", "{write:?}");
    }
    run(&["item", "create", "Afterwards"]).ok();
}

fn cache_of(place: &Place) -> PathBuf {
    place.dir.join(place.sh("ls .git/planr/cache-*.sqlite").trim())
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let place = solo();
    place.write("../list.md", task_list("Needle", 400));
    place.json("import ../list.md --confirm");
    let answers = || ["map show", "search 17", "pick --peek"].map(|line| place.json(line));
    let rewrite = |path: PathBuf, damage: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = std::fs::read(&path).unwrap();
        damage(&mut bytes);
        std::fs::write(path, bytes).unwrap();
    };
    let misspell = |bytes: &mut Vec<u8>| {
        let starts: Vec<_> = bytes.windows(6).enumerate().filter(|(_, it)| it == b"Needle").map(|(at, _)| at).collect();
        assert!(!starts.is_empty());
        starts.into_iter().for_each(|at| bytes[at] = b'W');
    };
    let log = || cache_of(&place).with_extension("sqlite-wal");
    let damages: [(&str, &dyn Fn()); 9] = [
        ("letters changed, which SQLite does not notice", &|| rewrite(cache_of(&place), &misspell)),
        ("edited with SQL", &|| {
            rusqlite::Connection::open(cache_of(&place)).unwrap().execute("UPDATE items SET status = 7", []).unwrap();
        }),
        ("cut short", &|| rewrite(cache_of(&place), &|bytes| bytes.truncate(bytes.len() / 2))),
        ("emptied", &|| rewrite(cache_of(&place), &Vec::clear)),
        ("letters changed in the log", &|| rewrite(log(), &misspell)),
        ("the log deleted", &|| std::fs::remove_file(log()).unwrap()),
        ("deleted without its log", &|| std::fs::remove_file(cache_of(&place)).unwrap()),
        ("its folder deleted", &|| drop(place.sh("rm -r .git/planr"))),
        ("a folder in its place", &|| drop(place.sh("f=$(ls .git/planr/cache-*.sqlite); rm $f; mkdir $f"))),
    ];
    for (name, damage) in damages {
        place.create("Needle");
        while log().metadata().unwrap().len() == 0 {
            place.create("Needle");
        }
        let expected = answers();
        damage();
        assert!(answers() == expected, "{name}");
    }
    place.create("Afterwards");
}

#[test]
fn a_cache_whose_commit_was_collected_is_built_anew() {
    let [ana, ben] = team(["ana", "ben"]);
    ben.create("Two");
    ben.json("sync");
    ana.create("One");
    let stamped = ana.tip();
    ana.sh("cp -Rp .git/planr ../kept");
    ana.json("sync");
    ana.sh("git gc -q --prune=now && rm -r .git/planr && mv ../kept .git/planr");
    assert_ne!(ana.exec("git", &["cat-file", "-e", &stamped]).status, Some(0));
    assert_eq!(titles(&ana), ["One", "Two"]);
}

#[test]
fn objects_that_are_collected_before_their_ref_moves_are_written_again() {
    for count in [1, 100] {
        let place = solo();
        let repo = Repo::open(&place.dir).unwrap();
        let mut batch = repo.batch();
        let files: Vec<_> = (0..count).map(|n: u8| (n.to_string(), batch.blob(vec![n]).ok())).collect();
        let tree = batch.edit_tree(None, &files).unwrap();
        let commit = batch.commit(tree, &[], Author { name: "Test", seconds: 1 }, "Staged").unwrap();
        batch.flush().unwrap();
        place.git("gc -q --prune=now");
        assert!(batch.swap_ref("refs/staged", None, commit).unwrap());
        drop(batch);
        assert_sound(&place);
        assert_eq!(place.sh("find .git -name '*.keep'"), "");
    }
}

#[test]
fn the_same_objects_never_make_the_same_pack_beside_a_collector() {
    let place = solo();
    place.write(".git/gc.pid", format!("{} host", std::process::id()));
    let repo = Repo::open(&place.dir).unwrap();
    for _ in 0..2 {
        let mut batch = repo.batch();
        batch.blob(b"same".to_vec()).unwrap();
        batch.flush().unwrap();
    }
    assert_eq!(place.sh("ls .git/objects/pack/*.pack").lines().count(), 2);
}

#[test]
fn writes_need_no_lock_on_packed_refs_and_clear_an_abandoned_one_of_their_own() {
    let [place] = team(["ana"]);
    place.git("pack-refs --all");
    place.sh("mkdir -p .git/refs/planr && touch .git/packed-refs.lock .git/refs/planr/map.lock");
    place.create("Written");
    assert_eq!(place.json("pick")["confirmed"], true);
    let other = place.world.clone_as("ben");
    other.create("Fetched");
    other.json("sync");
    place.sh("touch .git/refs/planr-seen/origin/map.lock");
    assert_eq!(place.json("sync")["received"], 1);
    assert!(place.dir.join(".git/packed-refs.lock").exists());

    // A fetch that prunes does need it.
    place.sh("touch -t 202001010000 .git/packed-refs.lock");
    place.world.remote().git("update-ref -d refs/planr/map");
    assert!(text(&place.refused("sync", "unreachable")["message"]).contains("packed-refs.lock"));
    assert!(place.dir.join(".git/packed-refs.lock").exists(), "it may be the user's own git's");
    place.sh("rm .git/packed-refs.lock");

    let kill_all = "[ \"$1\" = prepared ] && [ -e .git/packed-refs.lock ] || exit 0\nrm \"$0\"\nkill -9 0";
    install(&place, ".git/hooks/reference-transaction", kill_all);
    assert!(!place.command(PROGRAM).arg("sync").process_group(0).status().unwrap().success());
    assert!(place.dir.join(".git/packed-refs.lock").exists());
    place.sh("touch -t 202001010000 .git/packed-refs.*");
    place.json("sync");
    assert!(!place.dir.join(".git/packed-refs.lock").exists());
}

#[test]
fn writes_and_syncs_survive_git_gc_in_a_loop() {
    let [ana, ben] = team(["ana", "ben"]);
    let (is_over, rounds) = (AtomicBool::new(false), crate::rig::seeds("PLANR_GC_ROUNDS", 8));
    let (mut acknowledged, mut refused) = (Vec::new(), Vec::new());
    let collections = std::thread::scope(|scope| {
        let collect = || ana.exec("git", &["gc", "-q", "--prune=now"]);
        let running = || !is_over.load(Ordering::Relaxed);
        let collector = scope.spawn(move || std::iter::from_fn(|| running().then(collect)).count());
        for round in rounds {
            let create = |place, number| (place, format!("item create 'Item {round} {number}'"));
            let writes = [create(&ana, 1), create(&ben, 2), create(&ana, 3), create(&ana, 4)];
            for (place, line) in writes.into_iter().chain([(&ben, "sync".into()), (&ana, "sync".into())]) {
                let ran = place.run(&format!("--json {line}"));
                match ran.status {
                    Some(0) if line != "sync" => acknowledged.push(text(&ran.json()["item"]["title"])),
                    Some(0) => {}
                    // A collector that never rests can take git's temporary files on every try of a fetch.
                    _ if line == "sync" && ran.json()["error"]["code"] == "unreachable" => {}
                    _ => refused.push(ran),
                }
            }
        }
        is_over.store(true, Ordering::Relaxed);
        collector.join().unwrap()
    });
    println!("git gc: {collections} collections beside {} writes", acknowledged.len());
    assert!(refused.is_empty(), "{refused:?}");
    ana.json("sync");
    assert_sound(&ana);
    acknowledged.sort();
    uncached_map(&ana);
    assert_eq!(titles(&ana), acknowledged);
}
