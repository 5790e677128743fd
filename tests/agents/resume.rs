//! When a conversation is continued, with a shell script in the place of Codex.

use git_planr::runner::agent::{Ending, Task};

use crate::workshop::{Workshop, making, write};

/// It names its conversation `$ID`, and reports the running total `$TOTAL`. It ends its turn with `$END`.
const PROGRAM: &str = r#"#!/bin/sh
here=$(dirname "$0")
echo "$*" >"$here/arguments"
cat >"$here/prompt"
. "$here/variables"
printf '{"type": "thread.started", "thread_id": "%s"}\n' "$ID"
echo '{"type": "item.completed", "item": {"type": "agent_message", "text": "{\"verdict\": \"complete\"}"}}'
printf '{"type": "turn.completed", "usage": {"input_tokens": %s}}\n' "$TOTAL"
$END
"#;

struct Called {
    arguments: String,
    prompt: String,
    tokens: Option<u64>,
    ending: Ending,
}

fn call(shop: &Workshop, options: &str, task: &Task, variables: &str) -> Called {
    let path = |name: &str| shop.root.path().join(name);
    write(&path("codex"), PROGRAM);
    write(&path("variables"), variables);
    let report = shop.run(&format!("{} {options}", shlex::try_quote(path("codex").to_str().unwrap()).unwrap()), task);
    let read = |name| std::fs::read_to_string(path(name)).unwrap();
    Called { arguments: read("arguments"), prompt: read("prompt"), tokens: report.tokens, ending: report.ending }
}

#[test]
fn only_a_maker_continues_and_each_token_counts_once() {
    let shop = Workshop::new();
    let review = shop.review_of(&[("italian.txt", "ciao\n")]);
    assert_eq!(call(&shop, "--oss", &making(), "ID=made TOTAL=100").tokens, Some(100));
    let reviewed = call(&shop, "--oss", &review, "ID=reviewed TOTAL=700");
    assert!(reviewed.arguments.contains("--ephemeral") && !reviewed.arguments.contains("resume"));

    for (total, own) in [(130, 30), (135, 5), (20, 20), (50, 30)] {
        let again = call(&shop, "--oss", &making(), &format!("ID=made TOTAL={total}"));
        assert!(again.arguments.ends_with("--oss resume made -\n"), "{}", again.arguments);
        assert!(again.prompt.starts_with("# You are the maker again") && again.prompt.contains("Add ciao."));
        assert_eq!(again.tokens, Some(own), "at {total}");
    }
}

#[test]
fn a_maker_starts_afresh_after_a_crash_another_setting_or_an_id_that_is_none() {
    for (options, variables) in [("", "ID=one END=false"), ("--oss", "ID=one"), ("", "ID=--yolo")] {
        let shop = Workshop::new();
        call(&shop, options, &making(), &format!("TOTAL=10 {variables}"));
        let next = call(&shop, "", &making(), "ID=two TOTAL=25");
        assert!(!next.arguments.contains("resume") && next.prompt.starts_with("# You are the maker\n"), "{variables}");
        assert!(next.tokens == Some(25) && matches!(next.ending, Ending::Made { .. }));
    }
}
