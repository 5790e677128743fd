//! A maker's conversation is continued when it is answered, steered and sent back, also in a sandbox.

use std::fs;
use std::process::{Command, Stdio};

use git_planr::runner::agent::{Ending, Reason, Task};
use serde_json::{Value, json};

use super::model::{TOKENS_PER_REPLY, last_prompt};
use super::{Bench, Program, for_each_program};
use crate::workshop::{item, making, wait_until};

for_each_program!(asks_is_answered_is_steered_and_revises, starts_afresh_where_the_conversation_is_gone);

fn made(summary: &str) -> Value {
    json!({"summary": summary, "needs_you": null, "follow_ups": []})
}

fn asks_is_answered_is_steered_and_revises(bench: &Bench) {
    let program = bench.program;
    bench.model.follow(move |request, step| {
        let prompt = last_prompt(request);
        if request.contains("You are the reviewer") {
            return program.result(match request.contains("+CIAO!") {
                true => json!({"findings": [], "verdict": "complete"}),
                false => json!({"findings": ["End with a bang"], "verdict": "not-complete"}),
            });
        }
        // The commands are in no prompt, so only a continued conversation has an earlier turn's.
        let (command, result) = match () {
            () if prompt.contains("End with a bang") => ("echo 'CIAO!' >italian.txt # fourth", made("Added a bang")),
            () if prompt.contains("Use capitals") => ("echo CIAO >italian.txt # third", made("Added it")),
            () if prompt.contains("The second one.") => ("echo kept >kept.txt; sleep 600 # second", made("Unsteered")),
            () => ("cat greeting.txt # first", json!({"summary": "", "needs_you": "Salve or ciao?", "follow_ups": []})),
        };
        if step == 0 { program.shell(command) } else { program.result(result) }
    });
    bench.sh(&format!("git planr init && git config planr.agent {}", program.name()));
    bench.sh("git config planr.sandbox bubblewrap");
    bench.sh("git planr item create 'Greet in Italian' && git planr assign greet && git planr run --until-idle");
    assert!(bench.sh("git planr inbox").contains("Salve or ciao?"));
    bench.sh("git planr answer greet 'The second one.'");

    let mut runner = Command::new("git-planr");
    runner.args(["run", "--until-idle"]).current_dir(&bench.shop.checkout).stdin(Stdio::null());
    let mut runner = runner.spawn().unwrap();
    wait_until(|| !bench.sh("ls ~/.local/state/git-planr/*/worktrees/*/kept.txt 2>/dev/null || true").is_empty());
    assert!(bench.sh("git planr revise greet --message 'Use capitals'").contains("interrupts the work now"));
    assert!(runner.wait().unwrap().success());
    println!("{}", bench.sh("git planr logs greet"));

    let shown: Value = serde_json::from_str(&bench.sh("git planr item show greet --json")).unwrap();
    bench.sh("git planr land greet");
    assert_eq!(bench.shop.git(&["show", "main:italian.txt", "main:kept.txt"]), "CIAO!\nkept");
    let events = bench.sh("git planr event list");
    assert!(!events.contains("crashed") && !events.contains("Unsteered"), "{events}");
    let heard = bench.model.heard();
    let (reviews, turns): (Vec<_>, Vec<_>) = heard.lines().partition(|it| it.contains("You are the reviewer"));
    let last = turns.last().unwrap();
    for mark in ["# first", "# third", "# fourth", "The second one.", "Use capitals"] {
        assert!(last.contains(mark), "{mark} is not in the maker's last request");
    }
    assert_eq!(last.matches("Make the change that the task below describes").count(), 1);
    assert!(!last_prompt(last).contains("The second one."), "it is told only what is new");
    assert!(reviews.iter().all(|it| it.contains("The second one.") && !it.contains("# first")));
    assert_eq!((turns.len(), reviews.len()), (7, 2));

    // Gemini CLI and OpenCode never report the reply whose command was interrupted.
    let replies = if matches!(program, Program::Claude | Program::Codex) { 9 } else { 8 };
    let change = &shown["change"];
    assert_eq!(change["tokens"], replies * TOKENS_PER_REPLY, "{shown}");
    if program.reports_cost() {
        let per_reply = price_of_a_reply(bench);
        assert!((change["cost_usd"].as_f64().unwrap() - replies as f64 * per_reply).abs() < 1e-9, "{change}");
    }
}

fn price_of_a_reply(bench: &Bench) -> f64 {
    bench.script(vec![bench.program.result(made("Done"))]);
    bench.run(&making()).cost_usd.unwrap()
}

fn starts_afresh_where_the_conversation_is_gone(bench: &Bench) {
    let turn = |summary: &str, task: &Task| {
        bench.script(vec![bench.program.result(made(summary))]);
        let report = bench.run(task);
        assert!(matches!(&report.ending, Ending::Made { summary: Some(said), .. } if said == summary));
        assert_eq!(report.tokens, Some(TOKENS_PER_REPLY));
        bench.model.heard()
    };
    let revising = Task { feedback: vec!["Louder".into()], ..Task::make(item(), Reason::Revise) };
    turn("Before the loss", &making());
    let kept = [".claude/projects", ".codex/sessions", ".local/share/opencode"].map(|name| bench.home.join(name));
    for folder in kept.into_iter().chain([bench.shop.root.path().join("it's scratch/conversation")]) {
        let _ = fs::remove_dir_all(folder);
    }
    let heard = turn("After the loss", &revising);
    assert!(heard.contains("Make the change that the task") && heard.contains("Louder"));
    assert!(!heard.contains("Before the loss"));
    assert!(turn("Later", &revising).contains("After the loss"));
}
