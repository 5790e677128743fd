//! Two clones work on one plan at once, and merge in either order.

use super::*;

/// Gives two clones one plan, lets `race` work on them, merges, and lets `check` look at each.
fn in_both_orders(race: impl Fn(&Place, &Place, &str, &str), check: impl Fn(&Place, &Place, &str, &str)) {
    for is_reversed in [false, true] {
        let [one, other] = team(["one", "other"]);
        let (plan, path) = build_plan(&one);
        converge(&[&one, &other]);
        race(&one, &other, &plan, &path);
        let [first, second] = if is_reversed { [&other, &one] } else { [&one, &other] };
        converge(&[first, second]);
        assert_eq!(one.read(&path), other.read(&path));
        assert_eq!(one.json("map show"), other.json("map show"));
        assert_eq!(one.json("conflicts"), other.json("conflicts"));
        check(first, second, &plan, &path);
    }
}

#[test]
fn edits_of_different_lines_both_apply() {
    in_both_orders(
        |one, other, _, path| {
            edit(one, path, "Two", "Three");
            edit(other, path, "Something", "Corn");
        },
        |place, _, _, path| {
            assert_eq!(place.read(path), PLAN.replace("Two", "Three").replace("Something", "Corn"));
            assert_eq!(place.json("conflicts")["conflicts"], json!([]));
        },
    );
}

#[test]
fn overlapping_edits_are_both_kept_marked_and_listed_until_one_clone_settles_them() {
    in_both_orders(
        |one, other, _, path| {
            edit(one, path, "Two", "Three");
            edit(other, path, "Two", "Four");
        },
        |first, second, plan, path| {
            let marked = "<<<<<<< one\nThree beds.\n=======\nFour beds.\n>>>>>>> other\n";
            let mirrored = "<<<<<<< other\nFour beds.\n=======\nThree beds.\n>>>>>>> one\n";
            assert!(
                [marked, mirrored].map(|it| PLAN.replace("Two beds.\n", it)).contains(&first.read(path)),
                "{}",
                first.read(path)
            );
            let conflicts = &first.json("conflicts")["conflicts"];
            assert_eq!(column(conflicts, "kind"), ["plan_file"]);
            assert!(first.sh(&text(&conflicts[0]["hint"])).contains("overlap at line 4"));
            first.refused(&format!("map build --from {plan}"), "parse_error");

            first.write(path, PLAN.replace("Two", "Seven"));
            converge(&[first, second]);
            assert_eq!(second.read(path), PLAN.replace("Two", "Seven"));
            assert_eq!(second.json("conflicts")["conflicts"], json!([]));
        },
    );
}

#[test]
fn an_unsaved_edit_survives_what_a_fetch_brings() {
    let [one, other] = team(["one", "other"]);
    let (plan, path) = build_plan(&one);
    converge(&[&one, &other]);
    edit(&other, &path, "Something", "Corn");
    edit(&one, &path, "Two", "Three");
    one.json("sync");
    other.git("fetch -q");
    assert_eq!(stored(&other, &plan), PLAN.replace("Two", "Three").replace("Something", "Corn"));
}

#[test]
fn one_plan_built_on_two_clones_gives_one_set_of_items() {
    in_both_orders(
        |one, other, plan, path| {
            one.json(&format!("map build --from {plan}"));
            one.json("link remove dig sow");
            edit(other, path, "## Verification", "### TASK-004: Eat\n\n## Verification");
            other.json(&format!("map build --from {plan}"));
            other.json("done dig --summary Dug");
        },
        |place, _, plan, _| {
            assert_eq!(place.json(&format!("map build --from {plan}"))["created"], json!([]));
            let map = place.json("map show");
            assert_eq!(column(&map["items"], "title"), ["Dig", "Sow", "Reap", "Eat"]);
            assert_eq!(column(&map["items"], "status"), ["closed", "ready", "pending", "pending"]);
            assert_eq!(map["links"].as_array().unwrap().len(), 2);
        },
    );
}

#[test]
fn a_plain_push_carries_an_edit_that_no_command_has_saved() {
    let [one, other] = team(["one", "other"]);
    let (plan, path) = build_plan(&one);
    edit(&one, &path, "Two", "Three");
    one.commit("file", "text");
    one.git("push -q");
    other.git("pull -q");
    assert_eq!(other.read(&path), PLAN.replace("Two", "Three"));
    assert_eq!(stored(&other, &plan), other.read(&path));
}

#[test]
fn a_redacted_line_stays_out_of_a_plan_that_another_clone_has_edited() {
    let [one, other] = team(["one", "other"]);
    let (_, path) = build_plan(&one);
    converge(&[&one, &other]);
    edit(&other, &path, "Something", "Corn");
    one.json("redact 'Spade deep' --confirm");
    converge(&[&other, &one]);
    let expected = PLAN.replace("Spade deep", "[redacted]").replace("Something", "Corn");
    assert_eq!([one.read(&path), other.read(&path)], [expected.clone(), expected]);
}
