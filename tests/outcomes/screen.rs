//! What is kept out of a change, and out of every history that is pushed.

use crate::world::Project;

#[test]
fn what_setup_made_is_not_the_change_but_an_edit_of_a_lock_file_is() {
    let setup = r#"setup = 'echo token >.npmrc; mkdir -p deps; touch deps/x; echo rewritten >>shared.txt'"#;
    let script =
        r#"maker() { [ $name = idle ] || { echo mine >>shared.txt; touch deps/y; git add -A; git commit -qm all; }; }"#;
    let project = Project::new(setup, script).shared();
    project.assign_all(&["idle", "a"]);
    project.run();
    project.assert_state("idle", "needs_you", "changed nothing.");
    assert_eq!(project.in_fresh_clone("git ls-files; cat shared.txt"), ".planr/config.toml\nshared.txt\nstart\nmine");
}

#[test]
fn findings_go_back_to_the_maker_and_reach_no_remote() {
    let script = r#"maker() { write; case $name:$turn in
        value:1) echo "key = $SERVICE_TOKEN" >bad ;;
        shape:1) echo "ghp_$(echo a1B2c3 a1B2c3 a1B2c3 a1B2c3 a1B2c3 a1B2c3 | tr -d ' ')" >bad ;;
        markers:1) printf '<<<<<<< ours\nleft\n=======\nright\n>>>>>>> theirs\n' >bad ;;
        *) rm bad ;;
    esac; }"#;
    let mut project = Project::new("", script).shared();
    project.variables.push(("SERVICE_TOKEN".into(), "correct-horse-9".into()));
    project.assign_all(&["markers", "shape", "value"]);
    project.run();
    for (title, finding) in
        [("value", "the value of SERVICE_TOKEN"), ("shape", "a GitHub token"), ("markers", "conflict markers")]
    {
        assert!(
            project.task(&format!("maker-{title}-2"))["feedback"].to_string().contains(&format!("bad holds {finding}"))
        );
    }
    project.assert_landed(&["markers", "shape", "value"]);
    project.git(&["push", "--quiet", "--mirror"]);
    let objects = project.remote("cat-file --batch-all-objects --batch");
    assert!(["correct-horse", "a1B2c3", "<<<<<<<"].iter().all(|text| !objects.contains(text)));
}

#[test]
#[ignore = "slow"]
fn a_file_that_hosts_refuse_is_held_back() {
    let project = Project::new("max_revisions = 0", "maker() { head -c 104857601 /dev/zero >dump; }");
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "needs_you", "dump is larger than 100 MiB");
}

#[test]
fn only_a_person_overrules_a_finding_and_only_that_one() {
    let script = r#"maker() { printf '<<<<<<< a test\n' >fixture$(($turn / 3)); git planr retry $PLANR_ITEM --overrule 2>>"$WORLD/told"; true; }"#;
    let project = Project::with_rules("max_revisions = 0", script);
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "needs_you", "--overrule");
    assert!(project.sh(r#"cat "$WORLD/told""#).contains("needs a person"));
    project.json(&["retry", "a-", "--overrule"]);
    for state in ["ready", "ready", "needs_you"] {
        project.run();
        project.assert_state("a", state, "");
        project.json(&["revise", "a-", "--message", "More"]);
    }
    assert_eq!(project.turns("maker"), 3);
}

#[test]
fn a_file_that_was_taken_out_is_in_no_pushed_history() {
    let script = "maker() { write; if [ $turn = 1 ]; then touch junk; else rm junk; fi; }\ncheck() { [ ! -e junk ]; }";
    let project = Project::with_rules(crate::world::CHECK, script).shared();
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "ready", "");
    project.git(&["push", "--quiet", "--all"]);
    assert!(!project.remote("log --branches --name-only").contains("junk"));
}

#[test]
fn a_push_that_the_host_refuses_can_be_revised_away() {
    let script = "maker() { write; if [ $turn = 1 ]; then head -c 300000 /dev/urandom >dump; else rm dump; fi; }";
    let project = Project::new("", script).shared();
    project.remote("config receive.maxInputSize 200k");
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "needs_you", "refused its branch");
    project.json(&["revise", "a-", "--message", "Delete the dump"]);
    project.run();
    project.assert_landed(&["a"]);
}

#[test]
fn secrets_of_a_copied_file_and_in_a_name_and_wrong_rules_are_findings() {
    let script = r#"maker() { case $name in
        quoted) echo 'pw = "Hunter1Hunter1"' >conf ;;
        url) echo Hunter2Hunter2 >conf ;;
        name) touch "cache-$SERVICE_TOKEN" ;;
        rules) echo 'max_agent = 2' >.planr/config.toml ;;
        clean) write ;;
    esac; }"#;
    let mut project = Project::new("max_revisions = 0\ncopy = ['.env']", script);
    project.commit(".gitignore", ".env\n");
    project.write(".env", "A_PASSWORD=\"Hunter1Hunter1\" # live\nDATABASE_URL=postgres://u:Hunter2Hunter2@db/x\n");
    project.variables.push(("SERVICE_TOKEN".into(), "correct-horse-9".into()));
    project.assign_all(&["clean", "name", "quoted", "rules", "url"]);
    project.run();
    for (title, finding) in
        [("quoted", "A_PASSWORD"), ("url", "DATABASE_URL"), ("name", "in its name"), ("rules", "max_agent")]
    {
        project.assert_state(title, "needs_you", finding);
    }
    assert!(!project.assert_state("clean", "landed", "").to_string().contains(".env"));
    assert!(!project.outcome().to_string().contains("correct-horse"));
}
