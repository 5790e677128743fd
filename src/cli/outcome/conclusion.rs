//! Whether an outcome's brief is true: each criterion with its evidence, and then the result.

use anstyle::Style;

use crate::cli::screen::{ACTIVE, BAD, DIM, GOOD, PLAIN, Screen, WARN};
use crate::error::command;
use crate::model::outcome::{Criterion, OutcomeResult};
use crate::ops::outcome::{Conclusion, FollowUpView};

/// So many of the last lines of a failed command's output are shown.
const OUTPUT_LINES: usize = 8;
const INDENT: &str = "      ";

pub fn result_style(result: OutcomeResult) -> Style {
    match result {
        OutcomeResult::Met => GOOD,
        OutcomeResult::Unmet => BAD,
        OutcomeResult::Unverified => WARN,
        OutcomeResult::Verifying => ACTIVE,
        OutcomeResult::Working | OutcomeResult::Cancelled => PLAIN,
    }
}

/// What a plan that is yet to be applied would be held to.
pub fn proposed(screen: &mut Screen, criteria: &[Criterion]) {
    match criteria {
        [] => screen.styled(WARN, "It has no acceptance criteria, so its result will not be verified.").end(),
        _ => screen.command("It is done when").end(),
    }
    criteria.iter().for_each(|criterion| screen.text("  - ").line(&criterion.statement));
    screen.end();
}

pub fn draw(screen: &mut Screen, conclusion: &Conclusion) {
    if !conclusion.criteria.is_empty() {
        screen.heading("Criteria");
        conclusion.criteria.iter().for_each(|it| criterion(screen, it));
    }
    result(screen, conclusion);
    conclusion.command.iter().for_each(|command| screen.next(command));
}

pub fn result(screen: &mut Screen, conclusion: &Conclusion) {
    let Some(result) = conclusion.result else { return };
    screen.end();
    screen.dim("Result: ").styled(result_style(result), result);
    match &conclusion.detail {
        Some(detail) => screen.text(". ").block("", detail),
        None => screen.end(),
    }
}

fn criterion(screen: &mut Screen, criterion: &Criterion) {
    let (style, mark) = match criterion.met {
        None => (DIM, "○"),
        Some(false) => (BAD, "×"),
        Some(true) if criterion.evidence.is_none() || criterion.held_at_start() => (WARN, "✓"),
        Some(true) => (GOOD, "✓"),
    };
    screen.text("  ").styled(style, format_args!("{mark} {}", criterion.label())).text(": ").line(&criterion.statement);
    for (at, line) in criterion.run.iter().flat_map(|run| run.lines()).enumerate() {
        screen.text(INDENT).dim(if at == 0 { "$ " } else { "  " }).line(line);
    }
    if let Some(seen) = criterion.evidence.as_ref().filter(|seen| !seen.passed()) {
        let lines: Vec<_> = seen.output.lines().collect();
        screen.block(INDENT, &lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n"));
    }
    criterion.grounds().iter().for_each(|grounds| screen.text(INDENT).dim(grounds).end());
    if let Some(note) = criterion.note.as_ref().filter(|_| !criterion.is_met() || criterion.evidence.is_none()) {
        screen.text(INDENT).dim("The verifier: ").line(note);
    }
}

pub fn follow_ups(screen: &mut Screen, follow_ups: &[FollowUpView]) {
    if follow_ups.is_empty() {
        return;
    }
    screen.heading("Makers also found");
    let row = |it: &FollowUpView| {
        let next = if it.is_undecided { command(format!("assign {}", it.id)) } else { it.status.to_string() };
        [(PLAIN, crate::model::clip(&it.title, 60)), (DIM, next)]
    };
    screen.table("  ", follow_ups.iter().map(row));
}
