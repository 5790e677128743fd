//! The replies of outcome operations, for people.

use super::conclusion;
use super::progress::{self, money, state_style};
use crate::cli::screen::{BAD, BOLD, DIM, ID, PLAIN, Render, Screen, WARN, ago, counted};
use crate::error::command;
use crate::model::clip;
use crate::model::outcome::{State, Status, gist};
use crate::ops::outcome::*;
use crate::runner::janitor::Cleaned;

impl Render for OutcomeReply {
    fn render(&self, screen: &mut Screen) {
        let Outcome { id, status, issues, error, following, .. } = &self.plan;
        title(screen, &self.plan);
        if let Some(following) = following {
            progress::draw(screen, following, None);
            conclusion::follow_ups(screen, &following.follow_ups);
            conclusion::draw(screen, &self.plan.conclusion);
            let open = following.progress.iter().filter(|change| !change.state.is_final());
            let states: Vec<_> = open.map(|change| change.state).collect();
            if states.contains(&State::Open) {
                let ids = following
                    .progress
                    .iter()
                    .filter(|change| !change.state.is_final())
                    .map(|change| change.number.as_str());
                screen.end();
                screen.next(&command(format!("assign {}", ids.collect::<Vec<_>>().join(" "))));
            } else if (states.contains(&State::Waiting) || self.plan.conclusion.job_due.is_some())
                && following.totals.agents_at_work == 0
                && following.held_up.is_none()
            {
                screen.end();
                screen.next(&command("run --until-idle"));
            }
            return;
        }
        proposal(screen, issues);
        if let Some(asked) = &self.plan.question {
            question(screen, asked);
            return screen.next(&command(self.plan.way_on()));
        }
        match status {
            Status::Planning => screen.next(&command(format!("outcome show {id} --watch"))),
            Status::Ready => {
                conclusion::proposed(screen, &self.plan.conclusion.criteria);
                if let Some(why) = error {
                    screen.styled(WARN, "This plan stands, since a replan failed: ").block("", why);
                }
                screen.next(&command(format!("outcome apply {id} --assign")));
                screen
                    .dim("Add --keep 1,3 to open only some. To change it, use `outcome edit` or `outcome replan`.")
                    .end();
            }
            Status::Failed => {
                screen.styled(BAD, "No plan: ").block("", error.as_deref().unwrap_or_default());
                screen.next(&command(format!("outcome retry {id}")));
            }
            Status::Applied | Status::Cancelled => {}
        }
    }
}

impl Render for Answered {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Change(reply) => reply.render(screen),
            Self::Outcome(reply) => reply.render(screen),
        }
    }
}

pub fn question(screen: &mut Screen, asked: &str) {
    screen.styled(WARN, "The planner asks:").end();
    screen.block("  ", asked);
}

pub fn title(screen: &mut Screen, outcome: &Outcome) {
    screen.styled(BOLD, clip(&gist(&outcome.brief), 160)).end();
    screen.id(&outcome.id).dim(format_args!("  {}", outcome.status.as_str())).end();
    screen.end();
}

pub fn proposal(screen: &mut Screen, issues: &[ProposedIssue]) {
    for ProposedIssue { position, issue, .. } in issues {
        screen.styled(BOLD, format_args!("{position}. {}", issue.title));
        if !issue.labels.is_empty() {
            screen.dim(format_args!("  [{}]", issue.labels.join(", ")));
        }
        let explained = |earlier: &usize| match issue.shared_files.iter().find(|file| file.with == *earlier) {
            Some(file) => format!("{earlier} (both change {})", file.path),
            None => earlier.to_string(),
        };
        let after: Vec<_> = issue.depends_on.iter().map(explained).collect();
        match after.is_empty() {
            true => screen.dim("  starts at once").end(),
            false => screen.styled(WARN, format_args!("  after {}", after.join(", "))).end(),
        }
        screen.block("   ", &issue.body);
        issue.done.iter().for_each(|point| screen.dim("   Done:  ").line(point));
        if !issue.files.is_empty() {
            screen.dim("   Files: ").line(issue.files.join(", "));
        }
        screen.end();
    }
}

impl Render for OutcomeList {
    fn render(&self, screen: &mut Screen) {
        let row = |plan: &OutcomeRow| {
            let size = match &plan.totals {
                Some(totals) => format!("{} of {} landed", totals.landed, totals.total),
                None if plan.issue_count > 0 => counted(plan.issue_count, "issue"),
                None => String::new(),
            };
            let needs = plan
                .totals
                .as_ref()
                .filter(|totals| totals.needs_you > 0)
                .map(|it| format!("{} for you", it.needs_you));
            [
                (ID, plan.id.clone()),
                (if plan.status == Status::Failed { BAD } else { PLAIN }, plan.status.as_str().to_owned()),
                plan.result.map_or((PLAIN, String::new()), |it| (conclusion::result_style(it), it.to_string())),
                (PLAIN, size),
                (BAD, needs.unwrap_or_default()),
                (DIM, ago(plan.created_at)),
                (PLAIN, clip(&plan.brief, 60)),
            ]
        };
        screen.table("", self.plans.iter().map(row));
        screen.paging(self.paging, "No outcomes yet.");
    }
}

impl Render for ChangeReply {
    fn render(&self, screen: &mut Screen) {
        let change = &self.change;
        screen.id(&change.number).text("  ").styled(state_style(change.state), change.state.label()).end();
        screen.block("  ", &change.detail);
        screen.change_location(change);
        screen.field("cost", change.cost_usd.map(money));
        self.held_up.iter().for_each(|need| progress::held_up(screen, need));
        let wants_a_runner = !self.runner_active && self.held_up.is_none() && !change.state.is_final();
        match &change.command {
            Some(command) => screen.next(command),
            None if wants_a_runner => screen.next(&command("run --until-idle")),
            None => {}
        }
    }
}

impl Screen {
    /// The pull request of a change that has not ended, or else its branch.
    pub fn change_location(&mut self, change: &ChangeView) {
        let label = if change.pull_url().is_some() { "pull" } else { "branch" };
        self.field(label, change.pull.as_ref().filter(|_| !change.state.is_final()));
    }
}

impl Render for Changes {
    fn render(&self, screen: &mut Screen) {
        progress::steps(screen, &self.changes, None);
        progress::answers(screen, &self.changes);
        screen.paging(self.paging, "Nothing is assigned.");
        if let Some(need) = &self.held_up {
            progress::held_up(screen, need);
        } else if !self.runner_active && !self.changes.is_empty() {
            screen.next(&command("run --until-idle"));
        }
    }
}

impl Render for MessageReply {
    fn render(&self, screen: &mut Screen) {
        progress::exchange(screen.styled(BOLD, &self.message.id).text("  "), &self.message);
    }
}

impl Render for MessageList {
    fn render(&self, screen: &mut Screen) {
        for message in &self.messages {
            screen.styled(BOLD, &message.id).text("  ").id(&message.from).text(" → ").id(&message.to);
            screen.dim(format_args!("  {}, {}", message.kind.as_str(), message.state.label())).end();
            screen.block("  ", &message.text);
            screen.block("  > ", message.reply.as_deref().unwrap_or_default());
        }
        screen.paging(self.paging, "No messages.");
    }
}

impl Render for Cleaned {
    fn render(&self, screen: &mut Screen) {
        let verb = if self.dry_run { "Would remove " } else { "Removed " };
        self.removed.iter().for_each(|what| screen.text(verb).line(what));
        self.kept
            .iter()
            .for_each(|kept| screen.styled(WARN, "Kept ").line(format_args!("{}: {}", kept.what, kept.why)));
        if self.removed.is_empty() && self.kept.is_empty() {
            screen.dim("Nothing to clean.").end();
        }
    }
}
