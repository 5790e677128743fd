//! An outcome's proposal as Markdown, for a person to edit.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::TextFile;
use crate::model::outcome::{Issue, Proposal};

const HELP: &str = "<!--
Reword anything. To drop an issue, delete its section; to reorder, move it. To add one, write a
heading such as \"## Greet in Dutch\", what to do, and points under \"### Done when\".

An issue's number is only a name for \"After:\" lines, which list the issues above it that it needs.
Issues that name the same file are put in order for you. An empty text leaves the plan as it is.
-->
";

/// What a line means at the left margin, outside a code fence.
#[derive(PartialEq)]
enum Mark<'a> {
    Acceptance,
    Issue(Option<usize>, &'a str),
    Done,
    Field(&'static str, &'a str),
    Comment,
    Fence(&'a str),
}

fn mark(line: &str) -> Option<Mark<'_>> {
    let level = line.len() - line.trim_start_matches('#').len();
    let words = line[level..].trim().trim_end_matches(':').to_lowercase();
    let is_heading = level > 0 && line[level..].starts_with([' ', '\t']);
    if is_heading && words == "acceptance criteria" && level <= 2 {
        return Some(Mark::Acceptance);
    }
    if (is_heading || line.to_lowercase().starts_with("done when")) && words == "done when" {
        return Some(Mark::Done);
    }
    if is_heading && level == 2 {
        let title = line[level..].trim();
        let numbered = title.split_once(". ").and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        return Some(numbered.map_or(Mark::Issue(None, title), |(number, rest)| Mark::Issue(Some(number), rest)));
    }
    if line.starts_with("<!--") {
        return Some(Mark::Comment);
    }
    if line.starts_with("```") || line.starts_with("~~~") {
        let rest = line.trim_start_matches(&line[..1]);
        return (!rest.contains('`')).then(|| Mark::Fence(&line[..line.len() - rest.len()]));
    }
    let (name, value) = line.split_once(':')?;
    let name = ["after", "labels", "files"].into_iter().find(|it| it.eq_ignore_ascii_case(name))?;
    Some(Mark::Field(name, value.trim()))
}

fn closes(fence: &str, line: &str) -> bool {
    matches!(mark(line), Some(Mark::Fence(closing)) if closing == line.trim_end() && closing.starts_with(fence))
}

fn needs_escape(line: &str) -> bool {
    mark(line.trim_start_matches('\\')).is_some()
}

pub fn write(proposal: &Proposal) -> String {
    let points =
        |points: &[String]| String::from_iter(points.iter().map(|it| format!("- {}\n", it.replace('\n', "\n  "))));
    let mut text = format!("{HELP}\n## Acceptance criteria\n\n{}", points(&proposal.acceptance));
    for (position, issue) in (1..).zip(&proposal.issues) {
        text += &format!("\n## {position}. {}\n\n", issue.title);
        let after = Vec::from_iter(issue.stated_dependencies().map(|earlier| earlier.to_string()));
        for (name, values) in [("After", &after), ("Labels", &issue.labels), ("Files", &issue.files)] {
            let plain = values.join(", ");
            let is_plain = !plain.contains('\n') && list(&plain) == *values;
            text += format!("{name}: {}", if is_plain { plain } else { json!(values).to_string() }).trim_end();
            text += "\n";
        }
        text += &format!("\n{}\n### Done when\n\n{}", escaped(&issue.body), points(&issue.done));
    }
    text
}

/// A line of an issue's own text that would be taken for a mark gets a backslash. Code in a fence needs none.
fn escaped(body: &str) -> String {
    let (lines, mut text, mut code_until) = (Vec::from_iter(body.lines()), String::new(), 0);
    for (at, line) in lines.iter().enumerate() {
        if at >= code_until
            && let Some(Mark::Fence(fence)) = mark(line)
            && let Some(inside) = lines[at + 1..].iter().position(|line| closes(fence, line))
        {
            code_until = at + inside + 2;
        }
        text += &format!("{}{line}\n", if at >= code_until && needs_escape(line) { "\\" } else { "" });
    }
    text
}

/// Values with commas between them, or as a list in JSON.
fn list(text: &str) -> Vec<String> {
    let plain = || text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect();
    serde_json::from_str(text).unwrap_or_else(|_| plain())
}

#[derive(Default)]
struct Section {
    line: usize,
    number: Option<usize>,
    issue: Issue,
    after: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Top,
    Acceptance,
    Body,
    Done,
}

/// Reads an edit of `before`, or gives every reason why not. A planner's JSON will do too.
pub fn read(text: &str, before: &Proposal) -> Result<Proposal, Vec<String>> {
    let text = TextFile::new("", text).text;
    if text.trim_start().starts_with('{') {
        let mut given: serde_json::Map<String, Value> =
            serde_json::from_str(&text).map_err(|error| vec![format!("it is not valid JSON: {error}")])?;
        given.entry("acceptance").or_insert(json!(before.acceptance));
        return Proposal::read(&given.into());
    }
    let mut faults = Vec::new();
    let (acceptance, sections) = sections(&text, &mut faults);
    let mut positions = HashMap::new();
    for (position, Section { line, number, .. }) in (1..).zip(&sections) {
        if let Some(number) = number.filter(|number| positions.insert(*number, position).is_some()) {
            faults.push(format!("line {line}: two issues have the number {number}"));
        }
    }
    let mut issues = Vec::new();
    for (position, Section { line, issue, after, .. }) in (1..).zip(sections) {
        let mut fault = |cause: String| faults.push(format!("line {line}: \"{}\" {cause}", issue.title));
        let mut depends_on = BTreeSet::new();
        let mut wanted = Vec::new();
        for word in after.iter().flat_map(|it| it.split_whitespace()) {
            match word.trim_start_matches('#').parse::<usize>() {
                Ok(number) => wanted.push(number),
                Err(_) => fault(format!("has {word:?} in its After line, which takes the numbers of issues")),
            }
        }
        let mut seen = BTreeSet::new();
        while let Some(number) = wanted.pop() {
            match (positions.get(&number), before.issues.get(number.wrapping_sub(1))) {
                _ if !seen.insert(number) => {}
                (Some(earlier), _) if *earlier < position => drop(depends_on.insert(*earlier)),
                (Some(_), _) => fault(format!("comes after {number}, which is not above it")),
                // That one was dropped, so this one comes after what it did.
                (None, Some(dropped)) => wanted.extend(dropped.stated_dependencies()),
                (None, None) => fault(format!("comes after {number}, and no issue has that number")),
            }
        }
        if issue.done.is_empty() {
            fault("needs a point or more under \"### Done when\"".into());
        }
        let body = if issue.body.trim().is_empty() { issue.title.clone() } else { issue.body.clone() };
        issues.push(Issue { body, depends_on: depends_on.into_iter().collect(), ..issue });
    }
    if faults.is_empty() { Proposal::read(&json!(Proposal { issues, acceptance })) } else { Err(faults) }
}

/// The criteria and the issues. Only comments and a title on top are passed over: other stray text is a fault.
fn sections(text: &str, faults: &mut Vec<String>) -> (Vec<String>, Vec<Section>) {
    let (mut acceptance, mut sections, mut part) = (Vec::new(), Vec::<Section>::new(), Part::Top);
    let mut lines = (1..).zip(text.lines());
    while let Some((at, line)) = lines.next() {
        match (mark(line), sections.last_mut().filter(|_| matches!(part, Part::Body | Part::Done))) {
            (Some(Mark::Comment), _) => {
                let mut rest = [line].into_iter().chain(lines.by_ref().map(|(_, line)| line));
                if rest.find(|line| line.contains("-->")).is_none_or(|last| !last.trim_end().ends_with("-->")) {
                    faults.push(format!("line {at}: this comment must end with --> at the end of a line"));
                }
            }
            (Some(Mark::Acceptance), _) => part = Part::Acceptance,
            (Some(Mark::Issue(number, title)), _) => {
                let issue = Issue { title: title.to_owned(), ..Issue::default() };
                sections.push(Section { line: at, number, issue, after: Vec::new() });
                part = Part::Body;
            }
            (Some(Mark::Done), Some(_)) => part = Part::Done,
            (Some(Mark::Field("after", value)), Some(section)) => section.after.extend(list(value)),
            (Some(Mark::Field("labels", value)), Some(section)) => section.issue.labels.extend(list(value)),
            (Some(Mark::Field(_, value)), Some(section)) => section.issue.files.extend(list(value)),
            (Some(Mark::Fence(fence)), Some(Section { issue, .. })) if part == Part::Body => {
                issue.body += &format!("{line}\n");
                let mut code = lines.by_ref().inspect(|(_, line)| issue.body += &format!("{line}\n"));
                if !code.any(|(_, line)| closes(fence, line)) {
                    faults.push(format!("line {at}: this code fence is never closed"));
                }
            }
            (_, Some(Section { issue, .. })) if part == Part::Body => {
                let line = line.strip_prefix('\\').filter(|rest| needs_escape(rest)).unwrap_or(line);
                issue.body += &format!("{line}\n");
            }
            (_, Some(section)) => add_to_points(&mut section.issue.done, line),
            _ if part == Part::Acceptance => add_to_points(&mut acceptance, line),
            _ if line.trim().is_empty() || line.starts_with("# ") => {}
            _ => faults.push(format!("line {at}: this is in no section; an issue starts with \"## \" and its title")),
        }
    }
    (acceptance, sections)
}

/// A line that is indented or empty carries the last point on. Any other starts one, with a bullet or without.
fn add_to_points(points: &mut Vec<String>, line: &str) {
    let is_bullet = |word: &str| {
        ["-", "*", "+"].contains(&word) || word.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u32>().is_ok())
    };
    match points.last_mut() {
        Some(point) if line.is_empty() || line.starts_with([' ', '\t']) => {
            *point += &format!("\n{}", line.strip_prefix("  ").unwrap_or(line));
        }
        None if line.trim().is_empty() => {}
        _ if is_bullet(line.trim()) => {}
        _ => {
            let bulleted = line.trim_start().split_once(' ').filter(|(first, _)| is_bullet(first));
            points.push(bulleted.map_or(line, |(_, rest)| rest).to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn chain() -> Proposal {
        let issue = |title, after: &[usize]| json!({ "title": title, "body": "b", "done": "d", "depends_on": after });
        let issues = [issue("a", &[]), issue("b", &[1]), issue("c", &[2])];
        Proposal::read(&json!({ "issues": issues, "acceptance": ["It works."] })).unwrap()
    }

    #[test]
    fn issues_keep_their_order_when_others_are_dropped_moved_or_added() {
        let text = "\u{feff}# Plan\r\n\r\n## New\r\nDONE WHEN:\r\n* one\r\ntwo\r\n## 1. a\r\n### Done when\r\n- d\r\n\
            ## 3. c\r\nafter: #2\r\nText.\r\n### Done when\r\n1. d\r\n## acceptance criteria\r\n- It\r\n  works.";
        let Proposal { issues, acceptance } = read(text, &chain()).unwrap();
        let shape = Vec::from_iter(issues.iter().map(|it| (&*it.title, &*it.body, &it.depends_on[..])));
        assert_eq!(shape, [("New", "New", &[][..]), ("a", "a", &[]), ("c", "Text.", &[2])]);
        assert_eq!((issues[0].done.join("|"), acceptance), ("one|two".to_owned(), chain().acceptance));
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, named) in [
            ("Stray\n## a\n### Done when\nd", "line 1: this is in no section"),
            ("\n## a\nText.", "line 2: \"a\" needs a point"),
            ("## 2. b\nAfter: 1\n## 1. a", "line 1: \"b\" comes after 1, which is not above it"),
            ("## a\nAfter: 0", "no issue has that number"),
            ("## a\nAfter: lunch", "\"lunch\""),
            ("## 1. a\n## 1. b", "line 2: two issues"),
            ("## a\n```\n## b", "line 2: this code fence"),
            ("## a\n<!-- note --> kept?", "line 2: this comment"),
            ("## a\nFiles: ../x\n### Done when\nd", "../x"),
            ("{\"issues\": ", "JSON"),
        ] {
            let faults = read(text, &chain()).unwrap_err().join("\n");
            assert!(faults.contains(named), "{text:?}: {faults}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_text_that_nobody_edits_reads_as_the_same_proposal(
            texts in prop::collection::vec(
                r#"(\\|## |### Done when|# Acceptance criteria|After: 1|```|~~~~|<!--|-->|- |1\. |\["|"\]|,| |é|\n|\n){0,14}"#,
                8,
            ),
        ) {
            let [title, body, label, point, file, criterion, other, last] = &texts[..] else { unreachable!() };
            let first = json!({
                "title": format!("{title}t"), "body": format!("{body}\nb\n{other}"), "labels": [label],
                "done": [point, "d", last], "files": ["x"],
            });
            let second = json!({ "title": "u", "body": format!("{last}b"), "done": "d", "files": ["x", format!("{file}f")] });
            // A planner's text that is refused never becomes a proposal.
            if let Ok(proposal) = Proposal::read(&json!({ "issues": [first, second], "acceptance": [criterion] })) {
                prop_assert_eq!(read(&write(&proposal), &proposal), Ok(proposal));
            }
        }
    }
}
