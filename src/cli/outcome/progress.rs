//! How far some changes have come, drawn as totals, steps and events.

use anstyle::{AnsiColor, Style};

use crate::cli::screen::{ACTIVE, BAD, BOLD, DIM, GOOD, ID, PLAIN, Screen, WARN, counted};
use crate::error::command;
use crate::model::Timestamp;
use crate::model::clip;
use crate::model::outcome::{State, gist};
use crate::ops::inbox::Need;
use crate::ops::outcome::{ChangeView, Exchange, Following, OutcomeEvent, ReworkView, Totals};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const SHOWN_EVENTS: usize = 6;
const SHOWN_EXCHANGES: usize = 4;

pub fn spinner(frame: usize) -> &'static str {
    SPINNER[frame % SPINNER.len()]
}

pub fn state_style(state: State) -> Style {
    match state {
        State::Landed | State::Ready => GOOD,
        State::NeedsYou => BAD,
        State::Blocked | State::Waiting => WARN,
        State::Open => PLAIN,
        State::Closed => DIM,
        State::Reviewing | State::Queued => AnsiColor::Magenta.on_default(),
        State::Working | State::Checking | State::Revising | State::CatchingUp => ACTIVE,
    }
}

/// `frame` turns the spinners of a live view.
pub fn draw(screen: &mut Screen, following: &Following, frame: Option<usize>) {
    totals(screen, &following.totals);
    screen.end();
    steps(screen, &following.progress, frame);
    answers(screen, &following.progress);
    following.held_up.iter().for_each(|need| held_up(screen, need));
    if !following.exchanges.is_empty() {
        screen.heading("Agents talking");
        following.exchanges.iter().take(SHOWN_EXCHANGES).for_each(|it| exchange(screen.text("  "), it));
    }
    if !following.events.is_empty() {
        screen.heading("What happened");
        screen.table("  ", following.events.iter().take(SHOWN_EVENTS).map(event));
    }
}

pub fn totals(screen: &mut Screen, totals: &Totals) {
    let unless_zero = |count: usize, style| if count == 0 { PLAIN } else { style };
    screen
        .dim("Landed ")
        .styled(unless_zero(totals.landed, GOOD), format_args!("{} of {}", totals.landed, totals.total));
    screen.dim("   Agents at work ").styled(unless_zero(totals.agents_at_work, ACTIVE), totals.agents_at_work);
    screen.dim("   Needs you ").styled(unless_zero(totals.needs_you, BAD), totals.needs_you);
    screen.dim("   Cost ").text(totals.cost_usd.map_or("not reported".to_owned(), money));
    if let Some(rework) = totals.rework {
        screen.dim("   Made again ").text(in_turns_and_money(rework));
    }
    screen.end();
}

pub fn in_turns_and_money(ReworkView { turns, cost_usd }: ReworkView) -> String {
    [counted(turns as usize, "turn")].into_iter().chain(cost_usd.map(money)).collect::<Vec<_>>().join(", ")
}

pub fn money(usd: f64) -> String {
    if usd > 0.0 && usd < 0.005 { "under $0.01".to_owned() } else { format!("${usd:.2}") }
}

pub fn steps(screen: &mut Screen, changes: &[ChangeView], frame: Option<usize>) {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|change| change.step);
    let has_steps = changes.last().is_some_and(|last| last.step > 1);
    let row = |(at, change): (usize, &&ChangeView)| {
        let is_first = has_steps && (at == 0 || changes[at - 1].step != change.step);
        let mark = match change.state {
            State::Landed => "✓",
            State::Closed => "×",
            State::NeedsYou => "!",
            State::Ready => "▸",
            state if state.is_at_work() => frame.map_or("●", spinner),
            _ => "○",
        };
        [
            (BOLD, if is_first { format!("Step {}", change.step) } else { String::new() }),
            (state_style(change.state), format!("{mark} {}", change.state.label())),
            (PLAIN, clip(&change.title, 48)),
            (PLAIN, change.cost_usd.map(money).unwrap_or_default()),
            (DIM, if change.state == State::NeedsYou { String::new() } else { gist(&change.detail) }),
        ]
    };
    screen.table("", changes.iter().enumerate().map(row));
}

/// Why each change waits for a person, and what they can type.
pub fn answers(screen: &mut Screen, changes: &[ChangeView]) {
    let ready_in = |outcome: &String| Vec::from_iter(changes.iter().filter(|it| it.outcome.as_ref() == Some(outcome)));
    for change in changes.iter().filter(|change| change.state.waits_for_a_person()) {
        if let Some((outcome, ready)) = change.outcome.as_ref().map(|id| (id, ready_in(id))).filter(|it| it.1.len() > 1)
        {
            if ready[0] == change {
                screen.end();
                screen.id(outcome).line(format_args!(": {} are ready to land.", counted(ready.len(), "change")));
                for verb in ["diff", "outcome land"] {
                    screen.text("  ").command(&command(format!("{verb} {outcome}"))).end();
                }
            }
            continue;
        }
        screen.end();
        screen.id(&change.number).text(": ").line(gist(&change.detail));
        if change.state == State::Ready {
            screen.text("  ").command(&command(format!("diff {}", change.number))).end();
        }
        screen.text("  ").command(change.command.as_deref().unwrap_or_default()).end();
    }
}

pub fn held_up(screen: &mut Screen, need: &Need) {
    screen.end();
    screen.styled(BAD, format_args!("{}:", need.title)).end();
    screen.block("  ", &need.why);
    screen.text("  ").command(&need.command).end();
}

pub fn exchange(screen: &mut Screen, exchange: &Exchange) {
    screen.id(&exchange.from).text(" → ").id(&exchange.to).dim(format_args!(
        " {}, {}: ",
        exchange.kind.as_str(),
        exchange.state.label()
    ));
    screen.line(gist(&exchange.text));
}

pub fn event(event: &OutcomeEvent) -> [(Style, String); 3] {
    [(DIM, clock(event.at)), (ID, event.item.clone().unwrap_or_default()), (PLAIN, event.text.clone())]
}

/// The time of day in UTC.
fn clock(at: Timestamp) -> String {
    format!("{}Z", &at.to_string()[11..19])
}
