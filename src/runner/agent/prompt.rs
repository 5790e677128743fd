//! The prompt of a turn: the role's standing instructions from `prompts/`, then the task.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result};

use super::{Reason, Role, Task, Turn};
use crate::git::Repo;
use crate::model::outcome::{Criterion, Speech, Utterance};
use crate::ops::outcome::Backlog;
use crate::ops::pick::Fact;

/// A reviewer reads the rest of a longer diff from its file.
const DIFF_LIMIT: usize = 100_000;
const END_WITH_RESULT: &str = "## Your result\n\nEnd with one JSON object, and nothing after it:";

/// How the agent hands in its result.
#[derive(Clone, Copy)]
pub enum Reply {
    File,
    LastMessage,
}

pub fn write(turn: &Turn, reply: Reply) -> Result<String> {
    let task = turn.task;
    let (instructions, result) = match task.role {
        Role::Planner => (include_str!("prompts/planner.md"), include_str!("prompts/planner-result.md")),
        Role::Maker => (include_str!("prompts/maker.md"), include_str!("prompts/maker-result.md")),
        Role::Reviewer => (include_str!("prompts/reviewer.md"), include_str!("prompts/reviewer-result.md")),
        Role::Verifier => (include_str!("prompts/verifier.md"), include_str!("prompts/verifier-result.md")),
    };
    let mut parts = vec![instructions.to_owned(), format!("The checkout is at `{}`.", turn.checkout.display())];
    parts.extend(turn.confinement.is_built_in().then(|| super::confined::NOTICE.to_owned()));
    parts.extend(describe(task));
    if let Some(base) = &task.base {
        parts.push(diff(turn, base)?);
    }
    parts.push(match reply {
        Reply::File => format!("## Your result\n\nWrite one JSON object to `{}`:", turn.result_file().display()),
        Reply::LastMessage => END_WITH_RESULT.to_owned(),
    });
    parts.push(result.to_owned());
    Ok(join(&parts))
}

/// For a maker whose conversation has its instructions already.
pub fn write_resumed(task: &Task) -> String {
    let mut parts = vec![include_str!("prompts/resumed.md").to_owned()];
    parts.extend(describe(task));
    parts.extend([END_WITH_RESULT, include_str!("prompts/maker-result.md")].map(String::from));
    join(&parts)
}

fn join(parts: &[String]) -> String {
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn describe(task: &Task) -> Vec<String> {
    let mut parts = Vec::new();
    let mut section = |heading: &str, entries: Vec<String>| {
        if !entries.is_empty() {
            parts.push(format!("## {heading}\n\n{}", entries.join("\n\n")));
        }
    };
    section("The brief", task.brief.iter().map(|brief| quote(brief)).collect());
    let numbered = (1..).zip(&task.acceptance).map(|(number, statement)| format!("{number}. {statement}"));
    section("Acceptance criteria of the brief as a whole", quote_lines(numbered));
    if !task.issues.is_empty() {
        section("This is a further round", vec![include_str!("prompts/planner-round.md").trim_end().to_owned()]);
        let issues = task.issues.iter().map(|it| quote(&format!("{} ({})\n{}", it.title, it.state, it.summary)));
        section("The issues so far", issues.collect());
        section("The evidence", task.criteria.iter().filter_map(evidence).collect());
    }
    section("Other work in this repository", backlog(&task.backlog));
    if task.role == Role::Verifier {
        section("The commit that the work started from", quote_lines(task.base.iter().cloned()));
    }
    if let Some(item) = &task.item {
        section(&format!("The task: {}", item.id), vec![quote(&format!("{}\n\n{}", item.title, item.description))]);
        section("Files that it will likely change", quote_lines(item.files.iter().cloned()));
    }
    let untested = || vec!["There are none, so nothing tests a change before it lands.".to_owned()];
    section(
        "Required checks",
        if task.checks.is_empty() { untested() } else { quote_lines(task.checks.iter().cloned()) },
    );
    let left_out = "In the maker's checkout but not in the change, so that neither the checks nor anyone else has it";
    section(left_out, quote_lines(task.left_out.iter().cloned()));
    let related = task.related.iter().map(|item| format!("{}: {}", item.id, item.title));
    section("Other tasks of this outcome, which other agents do", quote_lines(related));
    section("What the map knows", task.context.iter().map(fact).collect());
    // A point of feedback is shown once, in its place in the conversation if it has one.
    let (mut open, mut said) = (Vec::from_iter(&task.feedback), Vec::new());
    for utterance in task.conversation.iter().rev() {
        let is_open = open.iter().position(|point| **point == utterance.text).map(|at| open.remove(at)).is_some();
        let mark = if is_open { " **Open.**" } else { "" };
        said.push(format!("{}:{mark}\n{}", introduction(utterance), quote(&utterance.text)));
    }
    said.reverse();
    section("The conversation, oldest first", said);
    let heading = if task.item.is_some() { "Open points" } else { "Feedback" };
    section(heading, open.into_iter().map(|point| quote(point)).collect());
    let omitted = task.omitted.iter().map(|(part, whole)| format!("{part}: {whole}"));
    section(
        "Cut short above, with the command that shows it all; the MCP server `planr` has it too",
        quote_lines(omitted),
    );

    let occasion = match task.reason.filter(|_| task.role == Role::Maker) {
        Some(Reason::Revise) => Some(include_str!("prompts/revise.md")),
        Some(Reason::CatchUp) => Some(include_str!("prompts/catch-up.md")),
        Some(Reason::Answer) => Some(include_str!("prompts/answer.md")),
        Some(Reason::Start) if !task.feedback.is_empty() => Some(include_str!("prompts/carry-on.md")),
        Some(Reason::Start) | None => None,
    };
    section("Why you are called now", occasion.iter().map(|text| text.trim_end().to_owned()).collect());
    let messages = task.messages.iter().map(|m| quote(&format!("{} {} from {}:\n{}", m.kind, m.id, m.from, m.text)));
    section("Messages for you", messages.collect());
    parts
}

fn backlog(backlog: &Backlog) -> Vec<String> {
    let advice = (!backlog.is_empty()).then(|| include_str!("prompts/planner-backlog.md").trim_end().to_owned());
    let items = backlog.items.iter().map(|it| {
        format!("Item {} ({}): {}. {}", it.id, if it.is_taken { "taken" } else { "open" }, it.title, it.description)
    });
    let outcomes = backlog.outcomes.iter().map(|it| {
        let issues = String::from_iter(it.issues.iter().map(|issue| format!("\n- {issue}")));
        quote(&format!("Outcome {} ({}): {}{issues}", it.id, it.state, it.brief))
    });
    advice.into_iter().chain(quote_lines(items)).chain(outcomes).chain(backlog.left_out.iter().cloned()).collect()
}

fn evidence(criterion: &Criterion) -> Option<String> {
    let mut lines = vec![format!("{}: {}", criterion.label(), criterion.statement), criterion.grounds()?];
    lines.extend(criterion.note.iter().map(|note| format!("The verifier's note: {note}")));
    lines.extend(criterion.run.iter().map(|run| format!("$ {run}")));
    lines.extend(criterion.evidence.iter().filter(|seen| !seen.passed()).map(|seen| seen.output.clone()));
    Some(quote(&lines.join("\n")))
}

fn fact(Fact { kind, item, text }: &Fact) -> String {
    quote(&format!("{kind} ({}):\n{text}", item.as_deref().unwrap_or("the whole project")))
}

/// Who speaks, in fixed words, since a worker's name could be any text.
fn introduction(utterance: &Utterance) -> String {
    let speaker = match utterance.from.as_str() {
        _ if utterance.is_persons => "A person",
        _ if utterance.kind == Speech::Reworded => "Someone",
        "maker" => "The maker",
        "reviewer" => "The reviewer",
        "checks" => "The checks",
        "queue" => "The merge queue",
        "screen" => "The runner",
        _ => "An agent",
    };
    let verb = match utterance.kind {
        Speech::Question => "asked",
        Speech::Answer => "answered",
        Speech::Finding => "sent it back",
        Speech::Summary => "handed in its work, and said",
        Speech::Request => "asked for a change",
        Speech::Note | Speech::Annotation => "noted",
        Speech::Message => "wrote to the maker",
        Speech::Reworded => "reworded the task, which is shown above as it now reads",
    };
    format!("{speaker} {verb}")
}

/// The change under review, since a reviewer may have no shell to ask git with.
fn diff(turn: &Turn, base: &str) -> Result<String> {
    let path = turn.change_folder().join("change.diff");
    let range = format!("{base}...HEAD");
    Repo::open(turn.checkout)?
        .write_diff(base, &path)
        .with_context(|| format!("cannot compare the change with {base}"))?;

    let mut start = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(DIFF_LIMIT as u64).read_to_end(&mut start))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let mut part = format!("## The change\n\n`git diff {range}`:\n\n{}", quote(&String::from_utf8_lossy(&start)));
    if start.len() == DIFF_LIMIT {
        part += &format!("\n\nThat is only the start. Read the rest in `{}`.", path.display());
    }
    Ok(part)
}

/// Fences `text` so that nothing in it can pass for a part of the prompt.
fn quote(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

fn quote_lines(lines: impl Iterator<Item = String>) -> Vec<String> {
    lines.reduce(|all, line| all + "\n" + &line).iter().map(|text| quote(text)).collect()
}
