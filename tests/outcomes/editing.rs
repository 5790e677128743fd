//! A person changes a plan without a planner.

use serde_json::{Value, json};

use crate::world::Project;

/// A chain of a, b and c.
fn proposed(script: &str) -> Project {
    let project = Project::new("", script);
    project.propose(&[("a", &[]), ("b", &[1]), ("c", &[2])]);
    project
}

/// Git's editor becomes a shell script, which has the text in `$1`.
fn use_editor(project: &Project, script: &str) {
    project.install(&project.path("bin/my editor"), script);
    project.git(&["config", "core.editor", "'my editor'"]);
}

fn shape(plan: &Value) -> Value {
    plan["issues"].as_array().unwrap().iter().map(|issue| json!([issue["title"], issue["depends_on"]])).collect()
}

#[test]
fn an_edit_rewords_drops_and_adds_and_calls_no_planner() {
    let project = proposed("");
    let before = project.outcome()["proposal"].take();
    use_editor(&project, "true");
    assert_eq!(project.json(&["outcome", "edit", "goal"])["plan"]["proposal"], before);
    use_editor(&project, r#": >"$1""#);
    assert_eq!(project.json(&["outcome", "edit", "goal"])["plan"]["proposal"], before);

    let script = r#"echo Editing; sed -e '/^## 2/,/^- It/d' -e 's/^## 3. c/## 3. see/' "$1" >"$1.new"; mv "$1.new" "$1"
        printf '## d\n### Done when\n- It is there.\n## Acceptance criteria\n- All is well.\n' >>"$1""#;
    use_editor(&project, script);
    let plan = project.json(&["outcome", "edit", "goal"])["plan"].take();
    assert_eq!(shape(&plan), json!([["a", []], ["see", [1]], ["d", []]]));
    assert!(project.text(&["outcome", "edit", "goal", "--print"]).contains("criteria\n\n- All is well.\n"));
    assert_eq!(project.turns("planner"), 1);

    let refusal = project.error(&["outcome", "apply", "goal", "--proposal", before.as_str().unwrap()]);
    assert!(refusal["message"].as_str().unwrap().contains("\"b\" is gone"), "{refusal}");
    project.json(&["outcome", "apply", "goal"]);
    assert_eq!(project.change("see")["blocked_by"], json!([project.id("a")]));
    assert_eq!(project.error(&["outcome", "edit", "goal"])["code"], "invalid_transition");
}

#[test]
fn a_refused_edit_loses_nothing_that_was_typed() {
    let project = proposed("");
    let (before, kept) = (project.outcome(), |error: &Value| {
        std::fs::read_to_string(error["message"].as_str().unwrap().rsplit("kept in ").next().unwrap()).unwrap()
    });
    use_editor(&project, r#"printf '## d\nHard-won words\n' >>"$1""#);
    let error = project.error(&["outcome", "edit", "goal"]);
    assert!(error["message"].as_str().unwrap().contains("\"d\" needs a point") && kept(&error).contains("Hard-won"));
    use_editor(&project, r#"printf '### Done when\n- Said\n' >>"$1"; exit 1"#);
    let error = project.error(&["outcome", "edit", "goal"]);
    assert_eq!(project.outcome(), before);
    project.obey(&error["hint"]);
    assert_eq!(project.outcome()["issues"][3]["body"], "Hard-won words");

    let piped = project.sh("echo 'Stray words' | git planr --json outcome edit goal --file - || true");
    assert_eq!(kept(&serde_json::from_str::<Value>(&piped).unwrap()["error"]), "Stray words\n");

    // The plan moves on while the editor is open.
    use_editor(&project, r#"echo '- Late words' >>"$1"; git planr outcome replan goal --note Again"#);
    let error = project.error(&["outcome", "edit", "goal"]);
    assert!(error["code"] == "invalid_transition" && kept(&error).contains("Late words"), "{error}");
}

#[test]
fn a_runners_agent_cannot_edit_a_plan() {
    let mut project = proposed("");
    project.write("plan.json", r#"{"issues": [{"title": "x", "body": "b", "done": "d"}]}"#);
    project.variables.push(("PLANR_ROLE".into(), "planner".into()));
    assert_eq!(project.error(&["outcome", "edit", "goal", "--file", "plan.json"])["code"], "forbidden");
    project.variables.clear();
    assert_eq!(shape(&project.json(&["outcome", "edit", "goal", "--file", "plan.json"])["plan"]), json!([["x", []]]));
}

#[test]
fn a_replan_that_fails_or_dies_keeps_the_plan() {
    let script =
        r#"planner() { case $turn in 1) cp "$WORLD/plan.json" "$PLANR_RESULT" ;; 2) exit 3 ;; *) gate plan ;; esac; }"#;
    let project = proposed(script);
    let before = project.outcome();
    let error = project.error(&["outcome", "replan", "goal", "--note", "Shorter"]);
    assert_eq!(error["hint"], format!("git planr outcome retry {}", before["id"].as_str().unwrap()));
    let after = project.outcome();
    assert!(after["status"] == "ready" && after["issues"] == before["issues"] && after["error"].is_string(), "{after}");
    assert!(project.json(&["inbox"])["inbox"][0]["why"].as_str().unwrap().contains("a replan failed"));

    let retrying = project.start(&["outcome", "retry", "goal"]);
    project.await_gate("plan");
    assert_eq!(project.error(&["outcome", "apply", "goal"])["code"], "invalid_transition");
    drop(retrying);
    crate::world::eventually("the plan to stand again", || project.outcome()["status"] == "ready");
    let plan = &project.json(&["outcome", "apply", "goal", "--proposal", before["proposal"].as_str().unwrap()])["plan"];
    assert_eq!((shape(plan), &plan["totals"]["total"]), (shape(&before), &json!(3)));
}

#[test]
#[ignore = "needs script"]
fn go_offers_the_editor_until_the_edit_is_sound() {
    let project = proposed("");
    project.json(&["outcome", "cancel", "goal"]);
    let script = r#"if grep -q '^## d' "$1"; then printf '### Done when\n- Said\n'; else echo '## d'; fi >>"$1""#;
    use_editor(&project, script);
    let shown = project.at_terminal("git planr go Other", "e\ny\n4\n");
    assert!(shown.contains("Edit it again?") && shown.contains("4. d"), "{shown}");
    assert_eq!((project.landed_on("main"), project.turns("planner")), (vec!["d".to_owned()], 2));
}
