//! Working copies, which never lose an edit.

use super::*;

#[test]
fn any_command_saves_an_edit_and_a_deleted_copy_comes_back() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    let others = [("map status", "Six"), ("item create Unrelated", "Ten"), ("pick", "One")];
    for (command, word) in
        [("plan list", "Three"), ("plan new Other", "Four"), ("plan check garden", "Five")].into_iter().chain(others)
    {
        let edited = PLAN.replace("Two", word);
        place.write(&path, &edited);
        place.json(command);
        place.git("clean -qfdx");
        assert_eq!((stored(&place, &plan), place.read(&path)), (edited.clone(), edited));
    }
}

#[test]
fn an_edit_is_noticed_after_the_copies_were_found_unchanged() {
    let place = solo();
    let folder = text(&place.json("plan new Garden")["plan"]["path"]);
    place.sh(&format!("touch -t 200001010000 {folder}/*"));
    place.json("inbox");
    let (stamp, tip) = (place.read(".planr/plans/.saved"), place.tip());
    place.json("inbox");
    assert_eq!((place.read(".planr/plans/.saved"), place.tip()), (stamp, tip));

    place.sh(&format!("cd {folder} && echo Clay >>TASKS.md && echo Sand >SOIL.md && touch -t 200001010000 *"));
    place.json("inbox");
    place.git("clean -qfdx");
    place.json("plan list");
    assert_eq!(place.sh(&format!("cd {folder} && tail -qn1 TASKS.md SOIL.md")), "Clay\nSand\n");
}

#[test]
fn an_edit_back_to_an_earlier_text_is_an_edit() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    for content in [&PLAN.replace("Two", "Three"), PLAN] {
        place.write(&path, content);
        assert_eq!(stored(&place, &plan), content);
    }
}

#[test]
fn line_endings_alone_are_no_edit() {
    let place = solo();
    let (_, path) = build_plan(&place);
    let saved = format!("\u{feff}{}", PLAN.replace('\n', "\r\n"));
    place.write(&path, &saved);
    assert_eq!(place.json("plan save"), json!({"saved": [], "refreshed": []}));
    assert_eq!(place.read(&path), saved);
}

#[test]
fn a_file_added_to_a_product_plan_reaches_other_clones() {
    let [one, other] = team(["one", "other"]);
    let notes = format!("{}/Notes on soil.md", text(&one.json("plan new Garden")["plan"]["path"]));
    one.write(&notes, "Clay.\n");
    converge(&[&one, &other]);
    assert_eq!(other.read(&notes), "Clay.\n");
}

#[test]
fn two_worktrees_merge_their_edits() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    place.git("worktree add -q ../second");
    let second = place.within("../second");
    second.json("plan save");
    edit(&place, &path, "Two", "Three");
    edit(&second, &path, "Something", "Corn");
    place.json("plan save");
    assert_eq!(stored(&second, &plan), PLAN.replace("Two", "Three").replace("Something", "Corn"));
}

#[test]
fn an_edit_of_unknown_descent_is_kept_beside_the_maps_text() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    place.git("clean -qfdx");
    place.write(&path, "Written from memory.\n");
    let merged = stored(&place, &plan);
    assert!(merged.contains("Written from memory.") && merged.contains("Two beds."), "{merged}");
}

#[test]
fn a_copy_that_cannot_be_read_is_named_and_left_alone() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    place.write(&path, b"caf\xe9");
    for command in ["plan save".to_owned(), format!("plan check {plan}"), format!("map build --from {plan}")] {
        assert!(text(&place.refused(&command, "parse_error")["message"]).contains(&path));
    }
    assert!(text(&place.json("plan list")["notices"][0]).contains(&path));
    assert_eq!(std::fs::read(place.dir.join(&path)).unwrap(), b"caf\xe9");
}

#[cfg(unix)]
#[test]
fn a_link_among_the_copies_is_neither_read_nor_written() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    place.write("../private", "Private.\n");
    place.sh(&format!("ln -sf ../../../private {path}"));
    assert_eq!((stored(&place, &plan), place.read("../private")), (PLAN.to_owned(), "Private.\n".to_owned()));
}

#[test]
fn a_plan_can_be_written_without_a_checkout() {
    let place = World::new().folder("plain");
    place.write("text.md", PLAN);
    place.json("--db map init");
    place.json("--db map plan new Garden");
    place.json("--db map plan save garden --name TASKS.md --from text.md");
    place.refused("--db map plan save garden --name ../TASKS.md --from text.md", "bad_request");
    assert_eq!(column(&place.json("--db map map build --from garden")["created"], "title"), ["Dig", "Sow", "Reap"]);
}

#[test]
fn a_commit_saves_an_edit() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    edit(&place, &path, "Two", "Three");
    place.commit("code", "");
    place.git("clean -qfdx");
    assert_eq!(stored(&place, &plan), PLAN.replace("Two", "Three"));
}

#[test]
fn copies_that_are_stashed_are_not_written_anew_before_the_pop() {
    let [one, other] = team(["one", "other"]);
    let (plan, path) = build_plan(&one);
    other.json("plan new Theirs");
    other.commit("code", "");
    other.git("push -q");
    edit(&one, &path, "Two", "Three");
    one.sh("git stash -qa && git pull -q && git push -q && git planr sync");
    one.run(&format!("plan check {plan}"));
    assert!(text(&one.json("plan list")["notices"][0]).contains("in a stash"));
    one.git("stash pop -q");
    assert_eq!(stored(&one, &plan), PLAN.replace("Two", "Three"));

    one.git("stash -qa");
    let folder = text(&one.json("plan new Later")["plan"]["path"]);
    assert!(one.dir.join(folder).exists());
}
