use std::collections::HashMap;

use fastrand::Rng;
use petgraph::graph::DiGraph;

use super::*;

/// Ids are unique, links lead somewhere, and every task can be reached by finishing others.
fn assert_sound(list: &TaskList) {
    let starts: HashMap<&String, u32> = list.tasks.iter().map(|task| &task.id).zip((0..).step_by(2)).collect();
    assert_eq!(starts.len(), list.tasks.len());
    let mut edges = vec![];
    for task in &list.tasks {
        let start = starts[&task.id];
        edges.push((start, start + 1));
        edges.extend(task.after.iter().map(|blocker| (starts[blocker] + 1, start)));
        edges.extend(task.parent.iter().flat_map(|parent| [(starts[parent], start), (start + 1, starts[parent] + 1)]));
        edges.extend(task.reviews.iter().map(|target| (start + 1, starts[target] + 1)));
        assert!(!task.title.is_empty() && task.related.iter().all(|other| starts.contains_key(other)));
    }
    assert!(petgraph::algo::toposort(&DiGraph::<(), ()>::from_edges(edges), None).is_ok());
}

fn tangle(rng: &mut Rng) -> Vec<String> {
    let mut line = |n: usize| {
        let edges: Vec<(&str, String)> = (0..rng.usize(..4))
            .map(|_| (["blocks", "blocks", "parent-child"][rng.usize(..3)], rng.usize(..14).to_string()))
            .collect();
        issue(&(n % 12).to_string(), "open", &edges.iter().map(|(kind, to)| (*kind, &**to)).collect::<Vec<_>>())
    };
    (0..13).map(&mut line).collect()
}

#[test]
fn any_tangle_becomes_the_same_sound_graph_in_any_order() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut lines = tangle(&mut rng);
        let sorted_graph = |lines: &[String]| {
            let list = list(&lines.concat());
            assert_sound(&list);
            graph(&list).into_iter().collect::<std::collections::BTreeSet<_>>()
        };
        let first = sorted_graph(&lines);
        rng.shuffle(&mut lines);
        assert_eq!(first, sorted_graph(&lines), "seed {seed}");
    }
}

#[test]
fn mutated_files_give_a_sound_list_or_an_error() {
    const PIECES: [&str; 20] = [
        "\n",
        "  ",
        "\t",
        "é",
        "実",
        "[",
        "]",
        "(",
        ")",
        "*",
        "# ",
        "```",
        "---\n",
        "- [ ] ",
        "T002",
        "1.",
        "\"",
        "null",
        " depends on T6-T1",
        "<!--",
    ];
    let beads = tangle(&mut Rng::with_seed(0)).concat();
    let kiro = "## 1. A\n- [ ] 1.1 (P) B\n  - [x] 1.2* C\n- [ ] 2. D, depends on 1.1\n### TASK-1 (ui): E\n";
    let mut read_well = 0;
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let mut text =
            [SPEC_KIT, kiro, TASK_MASTER, PLANR, BACKLOG_TASK, &beads, order::WAVES, tables::JIRA, issues::GH]
                [rng.usize(..9)]
            .to_owned();
        for _ in 0..rng.usize(1..8) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..4));
            text.replace_range(start..end, PIECES[rng.usize(..PIECES.len())]);
        }
        if let Ok(list) = try_list(&text) {
            assert_sound(&list);
            read_well += 1;
        }
        plan::with_decision(&TextFile::new("plan", text), "note");
    }
    assert!(read_well > 1000, "{read_well}");
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let beads = issue("a", "closed", &[]) + &issue("b", "open", &[("blocks", "a")]);
    let habits: [fn(&str) -> String; 8] = [
        |text| text.replace("- [", "* ["),
        |text| text.replace("- [", "1. ["),
        |text| text.replace("[x]", "[X]").replace("[P]", "[p]").replace("closed\"", "Closed\"").replace("High", "HIGH"),
        |text| text.replace("\n  - ", "\n\t- "),
        |text| format!("\n\n{text}\n\n"),
        |text| text.replace('\n', " \n"),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
    ];
    let essence = |text: &str| {
        let list = list(text);
        let fields =
            |task: &Task| (task.id.clone(), task.title.trim().replace("  ", " "), task.status.clone(), task.priority);
        (graph(&list), list.tasks.iter().map(fields).collect::<Vec<_>>(), list.tally)
    };
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let clean = [SPEC_KIT, TASK_MASTER, PLANR, BACKLOG_TASK, &beads, "- [ ] A\n  - [x] B\n"][rng.usize(..6)];
        let saved = habits.iter().filter(|_| rng.bool()).fold(clean.to_owned(), |text, habit| habit(&text));
        assert_eq!(essence(&saved), essence(clean), "{saved}");
    }
}
