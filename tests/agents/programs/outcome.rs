//! A whole outcome, with the program's name as all the set-up.

use serde_json::{Value, json};

use super::{Bench, for_each_program};

for_each_program!(sees_an_outcome_through);

fn sees_an_outcome_through(bench: &Bench) {
    let program = bench.program;
    bench.model.follow(move |request, step| {
        let is_revised = request.contains("Say it louder");
        if request.contains("You are the planner") {
            let issue = json!({
                "title": "Greet in Italian", "body": "Add ciao.", "labels": [], "done": ["It says ciao."],
                "files": ["italian.txt"], "depends_on": [],
            });
            program.result(json!({"acceptance": ["It says ciao"], "issues": [issue], "error": null, "needs_you": null}))
        } else if request.contains("You are the verifier") {
            let criterion =
                json!({"statement": "It says ciao", "run": "grep -i ciao italian.txt", "note": "", "met": true});
            program.result(json!({"criteria": [criterion]}))
        } else if request.contains("You are the reviewer") {
            program.result(match request.contains("+CIAO") {
                true => json!({"findings": [], "verdict": "complete"}),
                false => json!({"findings": ["Say it louder"], "verdict": "not-complete"}),
            })
        } else {
            match step {
                0 => program.shell(if is_revised { "echo CIAO >italian.txt" } else { "echo ciao >italian.txt" }),
                1 => program.planr("memory", json!({"action": "context", "text": "Greetings are files"})),
                _ => program.result(json!({"summary": "Added it", "needs_you": null, "follow_ups": []})),
            }
        }
    });
    bench.shop.commit(&[(".planr/config.toml", "auto_merge = true\nagent_timeout_seconds = 300\n")]);
    let offer = bench.sh("git planr init && ! git planr go --yes Greet");
    assert!(offer.contains("claude is installed") && offer.contains("git config planr.agent claude"), "{offer}");
    bench.sh(&format!("git config planr.agent {}", program.name()));
    println!("{}", bench.sh("git planr go --yes 'Greet in Italian'"));

    assert_eq!(bench.shop.git(&["show", "main:italian.txt"]), "CIAO");
    assert_eq!(bench.shop.git(&["ls-tree", "--name-only", "main"]), ".planr\ngreeting.txt\nitalian.txt");
    assert!(bench.sh("git planr context list").contains("Greetings are files"));
    let outcomes: Value = serde_json::from_str(&bench.sh("git planr outcome list --json")).unwrap();
    assert_eq!(outcomes["plans"][0]["result"], "met");
    let totals = &outcomes["plans"][0]["totals"];
    assert!(totals["landed"] == 1 && totals["cost_usd"].is_number() == program.reports_cost(), "{totals}");
}
