//! What the map knows reaches makers, reviewers and picks, in a bounded packet.

use std::fs;

use serde_json::{Value, json};

use crate::world::Project;

const BRIEF: &str = "Goal. Add no dependency.";

/// An outcome of `a`, then `b`.
fn planned(project: &Project, brief: &str) {
    let issue =
        |title, after: &[usize]| json!({"title": title, "body": "Paint zebras.", "done": "Done.", "depends_on": after});
    let plan = json!({"issues": [issue("a", &[]), issue("b", &[1])], "acceptance": ["No package is added."]});
    fs::write(project.path("plan.json"), plan.to_string()).unwrap();
    project.json(&["outcome", "new", brief]);
    project.json(&["outcome", "apply", "goal"]);
}

fn prompt(project: &Project, turn: &str) -> String {
    fs::read_to_string(project.path(&format!("prompt-{turn}"))).unwrap()
}

const KEEP_PROMPT: &str = r#"[ $role = check ] || cat >"$WORLD/prompt-$role-$name-$turn""#;

#[test]
fn makers_reviewers_and_picks_know_what_the_map_knows() {
    let project = Project::new(
        "",
        &format!(r#"{KEEP_PROMPT}; maker() {{ write; result '{{"summary": "Made '$name' blue"}}'; }}"#),
    );
    planned(&project, BRIEF);
    project.json(&["note", "add", "Mind the stripes", "--item", "b-"]);
    project.json(&["context", "add", "All zebras. live in pen.txt"]);
    project.json(&["context", "add", "Unrelated trivia"]);
    project.json(&["assign", "a-"]);
    project.run();
    let picked = project.json(&["pick", "b-", "--peek"]);
    assert_eq!((&picked["brief"], &picked["acceptance"]), (&json!(BRIEF), &json!(["No package is added."])));
    project.json(&["assign", "b-"]);
    project.run();

    for turn in ["maker-b-1", "reviewer-b-1"] {
        let (task, prompt) = (project.task(turn), prompt(&project, turn));
        assert_eq!((&task["brief"], &task["acceptance"]), (&picked["brief"], &picked["acceptance"]));
        assert_eq!(
            (&task["context"][0]["kind"], &task["context"][0]["item"]),
            (&json!("prerequisite"), &json!(project.id("a")))
        );
        for known in [BRIEF, "No package is added.", "Mind the stripes", "live in pen.txt", "What it did: Made a blue"]
        {
            assert!(task.to_string().contains(known) && prompt.matches(known).count() == 1, "{known}: {prompt}");
        }
        assert!(!prompt.contains("trivia") && task["omitted"].is_null(), "{prompt}");
    }
}

#[test]
fn a_persons_words_are_never_cut_from_a_task_and_a_pick_points_to_them() {
    let script = format!(
        r#"{KEEP_PROMPT}
        reviewer() {{ [ $turn = 1 ] && cp "$WORLD/verdict.json" "$PLANR_RESULT" || approve; }}"#
    );
    let project = Project::with_rules("", &script);
    let long = |word: &str, count| format!("{}end of {word}", format!("{word} ").repeat(count));
    let findings = Vec::from_iter((0..20).map(|number| long(&format!("finding{number}"), 300)));
    fs::write(project.path("verdict.json"), json!({"verdict": "not-complete", "findings": findings}).to_string())
        .unwrap();
    let (brief, note, request) = (long("Goal", 1500), long("note", 12_000), long("request", 900));
    planned(&project, &brief);
    project.json(&["note", "add", &note, "--item", "a-"]);
    project.json(&["assign", "a-"]);
    project.run();
    project.json(&["revise", "a-", "--message", &request]);
    project.run();

    let (task, told) = (project.task("maker-a-3"), prompt(&project, "maker-a-3"));
    assert!([&brief, &note, &request].iter().all(|words| told.contains(*words)));
    assert!(told.len() < brief.len() + note.len() + request.len() + 40_000, "{}", told.len());
    assert!(told.contains("end of finding19") && !told.contains("end of finding0"));
    assert!(told.contains(task["omitted"]["conversation"].as_str().unwrap()));
    assert!(project.obey(&task["omitted"]["conversation"]).contains("end of finding0"));
    // The turn that had to answer the findings got every one.
    assert!(findings.iter().all(|finding| prompt(&project, "maker-a-2").matches(finding.as_str()).count() == 1));

    project.json(&["pick", "release", "a-", "--force"]);
    let picked: Value = project.json(&["pick", "a-", "--peek"]);
    assert!(picked.to_string().len() < 8000, "{picked}");
    for (part, end) in
        [("brief", "end of Goal"), ("conversation", "end of request"), ("relevant_contexts", "end of note")]
    {
        assert!(project.obey(&picked["omitted"][part]).contains(end), "{part}");
    }
}

#[test]
fn a_prerequisite_that_has_not_landed_is_told_as_such_also_at_a_conflict() {
    let script = format!(
        r#"{KEEP_PROMPT}; maker() {{ echo $name $turn >shared.txt; result '{{"summary": "Draft '$name$turn'"}}'; }}"#
    );
    let project = Project::with_rules("", &script);
    planned(&project, BRIEF);
    project.json(&["assign", "a-", "b-"]);
    project.run();
    assert!(
        prompt(&project, "maker-b-1").contains("It has not landed yet, and may still change.\nWhat it did: Draft a1")
    );

    project.json(&["revise", "a-", "--message", "Again"]);
    project.run();
    let task = project.task("maker-b-2");
    assert!(task["reason"] == "catch_up" && task["feedback"][1].as_str().unwrap().contains("Draft a2"), "{task}");
}

#[test]
fn a_conflict_says_what_landed_and_why() {
    let script = format!(r#"{KEEP_PROMPT}; maker() {{ echo mine >shared.txt; }}"#);
    let project = Project::with_rules("", &script);
    project.assign_all(&["a"]);
    project.run();
    project.commit("other.txt", "other\n");
    project.sh("echo theirs >shared.txt; git commit -qam 'Shout less' -m 'The neighbours complained.'");
    project.run();

    let told = prompt(&project, "maker-a-2");
    assert_eq!(project.task("maker-a-2")["reason"], "catch_up");
    assert!(told.contains("Shout less\n\nThe neighbours complained.") && !told.contains("other.txt"), "{told}");
}
