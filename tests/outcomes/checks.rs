//! What a pass means, and whose fault a failure is.

use crate::world::{CHECK, Project};

#[test]
fn a_check_of_several_lines_fails_at_its_first_failing_line() {
    let rules = "auto_merge = true\nmax_revisions = 0\n[[check]]\nname = 'two'\nrun = '''\ntest ! -e a.txt && echo tested\necho linted\n'''";
    let project = Project::with_rules(rules, "");
    project.assign_all(&["a", "b"]);
    project.run();
    project.assert_state("a", "needs_you", "The check two exited with status 1");
    project.assert_landed(&["b"]);
}

#[test]
fn a_check_that_fails_on_the_target_is_found_out_once_and_pays_no_maker() {
    let project = Project::new("", "check() { [ -e mended ]; }");
    project.assign_all(&["a", "b", "c"]);
    project.run();
    project.assert_state("a", "needs_you", "It fails on main too");
    assert_eq!((project.turns("maker"), project.turns("check target")), (3, 1));

    project.json(&["retry", "a-"]);
    project.run();
    assert_eq!(project.turns("check target"), 2);

    project.commit("mended", "");
    project.run();
    project.assert_landed(&["a", "b", "c"]);
    assert_eq!(project.turns("maker"), 3);
}

#[test]
fn a_maker_can_be_told_to_mend_the_target() {
    let project = Project::new(
        "",
        "maker() { write; [ $turn -lt 3 ] || touch mended; }\ncheck() { echo 'no file'; [ -e mended ]; }",
    );
    project.assign_all(&["a"]);
    project.run();
    project.json(&["revise", "a-", "--message", "Mend it"]);
    project.run();
    assert!(project.task("maker-a-2")["feedback"].to_string().contains("no file"));
    project.assert_landed(&["a"]);
}

#[test]
fn without_checks_everyone_is_told_that_nothing_was_tested() {
    let project = Project::with_rules("", r#"reviewer() { cat >"$WORLD/prompt"; approve; }"#);
    project.assign_all(&["a"]);
    project.run();
    project.obey(&project.assert_state("a", "ready", "Nothing was tested")["command"]);
    assert_eq!(project.assert_state("a", "landed", "Nothing was tested")["tested"], false);
    assert!(project.sh(r#"cat "$WORLD/prompt""#).contains("nothing tests a change"));
}

#[test]
fn the_forges_token_is_passed_on_only_by_the_users_setting() {
    let told = r#"echo "$GH_TOKEN,$GITEA_TOKEN" >>"$WORLD/seen""#;
    let mut project = Project::with_rules(&format!("setup = '{told}'\n{CHECK}"), told);
    project.variables.extend([("GH_TOKEN".into(), "hub".into()), ("GITEA_TOKEN".into(), "tea".into())]);
    project.git(&["config", "planr.passEnv", "GITEA_TOKEN"]);
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "ready", "");
    assert_eq!(project.sh(r#"sort -u "$WORLD/seen""#), ",tea");
}

#[test]
fn what_an_earlier_check_built_does_not_stand_in_for_a_deleted_file() {
    let rules = "auto_merge = true\nmax_revisions = 0\nmax_agents = 1\n[[check]]\nname = 'build'\nrun = 'mkdir -p build; cp *.txt build; test -e build/shared.txt'";
    let project = Project::with_rules(rules, "maker() { write; [ $name = a ] || rm shared.txt; }");
    project.commit(".gitignore", "build/\n");
    project.assign(&[("a", &[]), ("b", &[1])]);
    project.run();
    project.assert_landed(&["a"]);
    project.assert_state("b", "needs_you", "The check build");
}
