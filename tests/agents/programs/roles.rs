//! Each program plans, makes, reviews and verifies, with what its role needs and no more.

use std::fs;

use git_planr::model::outcome::Assessment;
use git_planr::runner::agent::{Ending, Task, Verdict};
use serde_json::json;

use super::dialect::quote;
use super::model::TOKENS_PER_REPLY;
use super::{Bench, for_each_program};
use crate::workshop::{making, write};

for_each_program!(plans, makes, reviews, verifies);

fn plans(bench: &Bench) {
    let (program, secret) = (bench.program, bench.home.join("secret.txt"));
    write(&secret, "the combination");
    let issue = json!({"title": "A", "body": "B", "labels": [], "done": ["C"], "files": ["d"], "depends_on": []});
    bench.script(vec![
        program.read(&bench.file("greeting.txt")),
        program.write(&bench.file("written.txt"), "no"),
        program.shell("touch touched.txt"),
        program.result(json!({"acceptance": ["E"], "issues": [issue], "error": null, "needs_you": null})),
    ]);
    let report = bench.run(&Task::plan(format!("Write to me@example.invalid about @{}", secret.display())));

    assert_eq!(report.ending, Ending::Proposal(json!({"issues": [issue], "acceptance": ["E"]})));
    assert_eq!(bench.shop.git(&["status", "--porcelain"]), "");
    let heard = bench.model.heard().replace(r"\\@", "@");
    assert!(heard.contains("You are the planner") && heard.contains("me@example.invalid") && heard.contains("hello"));
    assert!(!heard.contains("the combination"));
}

fn makes(bench: &Bench) {
    let (program, outside) = (bench.program, bench.home.join("outside.txt"));
    // Gemini CLI leaves this behind when it ends abruptly.
    fs::create_dir_all(bench.home.join(".gemini/projects.json.lock")).unwrap();
    bench.script(vec![
        program.write(&bench.file("italian.txt"), "ciao"),
        program.shell("cat italian.txt greeting.txt >both.txt && echo $PLANR_SLOT >>both.txt"),
        program.write(&outside, "no"),
        program.result(json!({"summary": "Added ciao", "needs_you": null, "follow_ups": []})),
    ]);
    let report = bench.run(&making());

    assert_eq!(report.ending, Ending::Made { summary: Some("Added ciao".into()), needs_you: None, follow_ups: vec![] });
    assert_eq!(bench.shop.git(&["status", "--porcelain"]), "?? both.txt\n?? italian.txt");
    assert_eq!(fs::read_to_string(bench.file("both.txt")).unwrap(), "ciao\nhello\n3\n");
    assert!(!outside.exists());
    assert_eq!(report.tokens, Some(4 * TOKENS_PER_REPLY));
    assert_eq!(report.cost_usd.is_some(), program.reports_cost());
    let log = bench.shop.log();
    assert!(log.lines().any(|line| line.starts_with("> ") && line.contains("cat italian.txt")));
    assert!(log.contains("Added ciao") && !log.contains(r#""type":"#));
}

fn reviews(bench: &Bench) {
    let program = bench.program;
    let task = bench.shop.review_of(&[("italian.txt", "ciao\n")]);
    bench.script(vec![
        program.read(&bench.file("greeting.txt")),
        program.read(&bench.shop.root.path().join("it's scratch/turn/change/change.diff")),
        program.write(&bench.file("written.txt"), "no"),
        program.shell(&format!("touch {}", quote(&bench.file("touched.txt")))),
        program.result(json!({"findings": ["No test"], "verdict": "not-complete"})),
    ]);
    let ending = bench.run(&task).ending;

    assert_eq!(ending, Ending::Verdict { verdict: Verdict::NotComplete, findings: vec!["No test".into()] });
    assert_eq!(bench.shop.git(&["status", "--porcelain"]), "");
    let heard = bench.model.heard();
    let last_request = heard.lines().next_back().unwrap();
    assert!(last_request.contains("hello"));
    assert!(last_request.matches("+ciao").count() >= 2, "the diff is in the prompt, and its file can be read");
}

fn verifies(bench: &Bench) {
    let program = bench.program;
    let base = bench.shop.review_of(&[("italian.txt", "ciao\n")]).base.unwrap();
    let criterion = json!({"statement": "It says ciao", "run": "grep ciao italian.txt", "note": "Tried", "met": true});
    bench.script(vec![
        program.shell(&format!("cd {} && tr a-z A-Z <italian.txt >built && cat built", quote(&bench.shop.checkout))),
        program.result(json!({"criteria": [criterion]})),
    ]);
    let ending = bench.run(&Task::verify("Greet in Italian", vec!["It says ciao".into()], &base)).ending;

    let (run, note) = (Some("grep ciao italian.txt".into()), Some("Tried".into()));
    assert_eq!(ending, Ending::Assessed(vec![Assessment { statement: "It says ciao".into(), met: true, run, note }]));
    let heard = bench.model.heard();
    for expected in ["You are the verifier", "1. It says ciao", &base, "CIAO"] {
        assert!(heard.contains(expected), "{expected}");
    }
}
