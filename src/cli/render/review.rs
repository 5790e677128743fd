//! Reviews and approvals.

use crate::cli::screen::*;
use crate::error::command;
use crate::model::Status;
use crate::model::record::{Decision, Judgement};
use crate::ops::approval::{ApprovalList, ApprovalReply};
use crate::ops::review::{Annotated, EvidenceReply, Ingested, Requested, ReviewClosed};

impl Render for Requested {
    fn render(&self, screen: &mut Screen) {
        screen.items("", [&self.item, &self.review]);
    }
}

impl Render for ReviewClosed {
    fn render(&self, screen: &mut Screen) {
        let style = if self.verdict == Judgement::Complete { GOOD } else { WARN };
        screen.id(&self.closed).text("  ").styled(style, self.verdict);
        screen.dim(format_args!("  {}, {}", self.reviewer, self.review_mode)).end();
        screen.field("caller", Some(&self.caller).filter(|caller| **caller != self.reviewer));
        screen.field("record", self.artifact.path.as_ref());
        screen.items("  ", [&self.target].into_iter().chain(&self.created));
        if self.created.is_empty() {
            screen.unlocked(&self.unlocked);
        }
        screen.end();
        screen.counts(&self.remaining);
        if self.verdict == Judgement::Complete && self.target.status == Status::InReview {
            screen.next(&command(match self.awaits_approval {
                true => "approval list --open".to_owned(),
                false => format!("close {} --summary Reviewed", self.target.id),
            }));
        }
    }
}

impl Render for Annotated {
    fn render(&self, screen: &mut Screen) {
        screen.contexts(std::slice::from_ref(&self.annotation), true);
    }
}

impl Render for Ingested {
    fn render(&self, screen: &mut Screen) {
        screen.logs(std::slice::from_ref(&self.log), true);
        screen.contexts(&self.annotations, false);
        screen.line("Nothing was closed or approved.");
    }
}

impl Render for EvidenceReply {
    fn render(&self, screen: &mut Screen) {
        let (git, provenance) = (&self.evidence.git, &self.evidence.provenance);
        screen.item(&self.evidence.item);
        screen.field("branch", git.branch.as_ref());
        screen.field("commit", git.commit.as_ref());
        screen.field("claimed", Some(provenance.agent_owned_files.join(", ")));
        screen.field("unrelated", Some(git.unrelated_dirty_files.join(", ")));
        screen.field("pulls", Some(provenance.pr_urls.join(" ")));
        screen.end();
        screen.line(&git.message);
        screen.block(" ", &git.diff_stat);
    }
}

impl Render for ApprovalReply {
    fn render(&self, screen: &mut Screen) {
        let approval = &self.approval;
        let style = if approval.status == Some(Decision::Approved) { GOOD } else { WARN };
        screen.id(&self.item.id).text("  ").styled(style, approval.status.unwrap_or_default());
        approval.by.as_ref().map(|by| screen.text(" by ").text(by));
        self.commit.as_ref().map(|commit| screen.dim(format_args!(" at {commit:.8}")));
        approval.comment.as_ref().map(|comment| screen.text(": ").text(comment));
        screen.end();
    }
}

impl Render for ApprovalList {
    fn render(&self, screen: &mut Screen) {
        self.approvals.iter().for_each(|approval| approval.render(screen));
        screen.paging(self.paging, "No approvals.");
    }
}
