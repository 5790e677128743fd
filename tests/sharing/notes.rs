//! Commits tied to items, and `why`.

use crate::support::*;

/// Does an item by committing one file. Tells the commit.
fn work(place: &Place, title: &str, file: &str, content: &str) -> String {
    place.json(&format!("pick {}", place.create(title)));
    let commit = place.commit(file, content);
    place.json(&format!("done --summary 'Did {title}'"));
    commit
}

fn why(place: &Place, target: &str) -> Vec<String> {
    column(&place.json(&format!("why {target}"))["items"], "title")
}

#[test]
fn why_answers_for_a_commit_a_file_and_a_line() {
    let ann = solo();
    let first = work(&ann, "One", "src/a.txt", "a\n");
    work(&ann, "Two", "src/a.txt", "a\nb\n");
    ann.sh("git mv src/a.txt src/b.txt && git commit -qm Rename && echo c >>src/b.txt");
    assert_eq!(why(&ann, &first[..8]), ["One"]);
    assert_eq!(why(&ann, "src/b.txt"), ["Two", "One"]);
    assert_eq!(why(&ann, "src/a.txt"), ["Two", "One"]);
    assert_eq!(why(&ann.within("src"), "b.txt:1"), ["One"]);
    assert_eq!(why(&ann.within("src"), "../src/b.txt:2"), ["Two"]);
    assert!(ann.run("why HEAD").ok().contains("No item"));
    assert!(ann.run("why src/b.txt:2").ok().contains("Did Two"));
    ["src/b.txt:3", "src/b.txt:9", "src/b.txt:0", "nothing", "-- --all", "''"]
        .iter()
        .for_each(|target| drop(ann.follow(&ann.refused(&format!("why {target}"), "not_found"))));
    ann.refused("why ../elsewhere", "bad_request");
}

#[test]
fn why_reads_trailers_and_the_files_that_logs_name() {
    let ann = solo();
    ann.git(&format!("commit -q --allow-empty -m Change -m 'Planr-Item: {}'", ann.create("Trailed")));
    assert_eq!(why(&ann, "HEAD"), ["Trailed"]);
    ann.json(&format!("pick {}", ann.create("Logged")));
    ann.write("new", "");
    ann.json("done --summary Done --files new");
    assert_eq!(why(&ann, "new"), ["Logged"]);
}

#[test]
fn notes_follow_an_amend_a_rebase_and_a_squash() {
    let ann = solo();
    ann.git("switch -qc topic");
    work(&ann, "One", "a", "");
    ann.git("commit -q --amend -m Amended");
    assert_eq!(why(&ann, "HEAD"), ["One"]);
    work(&ann, "Two", "b", "");
    ann.sh("git switch -q main && git commit -q --allow-empty -m Moved && git rebase -q main topic");
    assert_eq!([why(&ann, "HEAD~"), why(&ann, "HEAD")], [["One"], ["Two"]]);
    ann.with_variable("GIT_SEQUENCE_EDITOR", "sed -i.bak 2s/pick/fixup/").git("rebase -qi main");
    assert_eq!(why(&ann, "HEAD").len(), 2);
    assert_eq!(ann.git("log -1 --notes=planr").matches("Planr-Item").count(), 2);
}

#[test]
fn plain_git_prints_nothing_new_before_the_first_note_or_after_it() {
    let [ann] = team(["ann"]);
    let rewrite = "git commit -q --amend -m Again && git rebase -qf HEAD~ && git gc -q && git push -qf && git pull -q";
    ann.commit("a", "");
    assert_eq!(ann.exec("sh", &["-c", rewrite]).stderr, "");
    work(&ann, "One", "b", "");
    assert_eq!(ann.exec("sh", &["-c", rewrite]).stderr, "");
    assert_eq!(why(&ann, "HEAD"), ["One"]);
}

#[test]
fn notes_merge_by_union_and_travel_with_plain_git() {
    let [ann, bob] = team(["ann", "bob"]);
    work(&ann, "One", "a", "");
    ann.sh("git commit -q --amend -m Amended && git push -q");
    assert_eq!(ann.calls_during("git push -q"), 1);
    bob.json(&format!("pick {}", bob.create("Two")));
    bob.git("pull -q");
    bob.json("done --summary Same");
    work(&ann, "Three", "b", "");
    bob.git("push -q");
    ann.git("push -q");
    bob.git("pull -q");
    for place in [&ann, &bob.offline()] {
        assert_eq!((why(place, "HEAD~").len(), why(place, "HEAD")), (2, vec!["Three".to_owned()]));
    }
}
