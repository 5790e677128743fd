//! Where a change stands: a pure fold of its steps, and what the rules make follow.

use std::collections::BTreeSet;

use super::{
    Arrival, Asker, Assign, Branch, Claim, Commit, Critic, Landing, Layer, Made, Rework, Rules, Step, Wait, gist,
};
use crate::model::record::{Activity, RecordId};
use crate::model::{History, Hold, Item, Key, Lease, Timestamp};

/// A crashed agent is called this many more times.
const RETRIES: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Make,
    Revise,
    CatchUp,
    /// A person has handed it back, and their work is yet to be taken in.
    Adopt,
    Check,
    Review,
    /// It has passed here, and is yet to be published or called ready.
    Cleared,
    /// Its pull request waits for the forge's checks and approvals.
    AtForge,
    Ready,
    Queued,
}

/// Why nothing happens to a change until a person answers. It keeps its stage meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Stopped,
    TakenOver,
    Stuck(String),
    /// It ends by itself when the target is no longer at this commit.
    Target(Commit, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// Those who assigned it or asked to land it. Empty if it was never assigned.
    pub users: Vec<String>,
    pub stage: Stage,
    pub halt: Option<Halt>,
    pub wait: Option<Wait>,
    pub deferred_until: Option<Timestamp>,
    /// The latest claim, which may have ended.
    pub claim: Option<Claim>,
    pub made: Option<Made>,
    /// When its present difference was handed in.
    pub made_at: Option<Timestamp>,
    /// Earlier commits of which the head is a clean replay, oldest first.
    pub replayed_from: Vec<Commit>,
    /// What the maker said of each turn, oldest first.
    pub summaries: Vec<String>,
    /// What the screen has against the work that is still in its folder.
    pub withheld: Vec<String>,
    pub overruled: Vec<String>,
    /// Whether the head has passed any check. `None` if that is not known.
    pub tested: Option<bool>,
    /// A person has told it to mend what fails on the target too.
    pub mends_target: bool,
    /// When a person last asked for another try.
    pub retried_at: Option<Timestamp>,
    /// The tree that a runner is landing, and until when it may be at it.
    pub landing: Option<(Commit, Timestamp)>,
    pub arrival: Option<Arrival>,
    pub was_dropped: bool,
    /// The landed prerequisite for whose absence from the target it is halted.
    pub lacks: Option<Key>,
    /// Those that a person has told it to do without.
    pub waived: Vec<Key>,
    pub rework: Rework,
    /// The ids of the reports that are stored, and of the items that its maker has opened.
    pub reports: Vec<String>,
    pub follow_ups: Vec<String>,
    /// The commit that has passed review.
    pub approved: Option<Commit>,
    /// The commit that a person asked to land.
    pub wanted: Option<Commit>,
    /// What the maker has yet to hear.
    pub feedback: Vec<String>,
    /// What the maker heard last, for the reviewer to verify.
    pub addressed: Vec<String>,
    /// The annotations and rewordings that the maker has finished a turn with.
    pub heard_records: BTreeSet<RecordId>,
    /// Who has asked a question since a person last stepped in.
    pub asker: Option<Asker>,
    pub critic: Option<Critic>,
    /// Since a person last stepped in.
    pub revisions: u32,
    /// In a row, and the reason for the last.
    pub crashes: (u32, String),
    pub pull: Option<Pull>,
    pub heard_remarks: Vec<String>,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    /// When it reached its stage, or began to wait in it.
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    pub url: String,
}

impl Stage {
    pub fn is_makers(self) -> bool {
        matches!(self, Self::Make | Self::Revise | Self::CatchUp | Self::Adopt)
    }

    pub fn has_passed(self) -> bool {
        self == Self::Cleared || self.is_offered()
    }

    /// It is made, checked and reviewed, and needs no runner's claim.
    pub fn is_offered(self) -> bool {
        matches!(self, Self::AtForge | Self::Ready | Self::Queued)
    }
}

impl Change {
    pub fn fold(history: &History) -> Self {
        let users = history.all::<Assign>().map(|(_, assign)| assign.user.clone()).collect();
        let mut change = Self { users, ..Self::default() };
        history.all::<Step>().for_each(|(record, step)| change.apply(step, record.at()));
        change
    }

    pub fn is_assigned(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn head(&self) -> Option<&Commit> {
        self.made.as_ref().map(|made| &made.commit)
    }

    pub fn layers(&self) -> &[Layer] {
        self.made.as_ref().map_or(&[], Made::layers)
    }

    /// The branch keeps its first name when the title changes. One that is another item's is not believed.
    pub fn branch(&self, item: &Item) -> Branch {
        let renamed = self.made.as_ref().and_then(|made| made.branch.clone());
        let recorded = renamed.or_else(|| self.claim.as_ref().map(|claim| claim.branch.first()));
        recorded.filter(|branch| Key::of_id(branch.word()) == Some(item.key)).unwrap_or_else(|| Branch::of(&item.id()))
    }

    /// The item's pick, if it is a runner's.
    pub fn runners_hold<'a>(&self, hold: Option<&'a Hold>) -> Option<&'a Hold> {
        hold.filter(|hold| self.claim.as_ref().is_some_and(|claim| claim.pick == hold.pick))
    }

    /// The lease of the runner that has the item's pick, unless it has paused that.
    pub fn lease(&self, hold: Option<&Hold>) -> Option<Lease<'_>> {
        let hold = self.runners_hold(hold).filter(|hold| hold.activity != Activity::Paused)?;
        Some(Lease { clone: Some(&self.claim.as_ref()?.clone), ..Lease::new(hold.beat_at, hold.lease_seconds.into()) })
    }

    /// Whether the head holds the same difference as the commit whose id starts with `seen`.
    pub fn stands_for(&self, seen: &str) -> bool {
        !seen.is_empty() && self.head().into_iter().chain(&self.replayed_from).any(|commit| commit.starts_with(seen))
    }

    /// The whole change in its maker's words, with those of a turn that is not recorded yet.
    pub fn description(&self, latest: Option<&str>) -> String {
        let latest = latest.filter(|latest| !self.summaries.iter().any(|summary| summary == latest));
        self.summaries.iter().map(String::as_str).chain(latest).collect::<Vec<_>>().join("\n\nThen: ")
    }

    /// Who waits for a person's answer.
    pub fn open_question(&self) -> Option<Asker> {
        self.asker.filter(|_| matches!(self.halt, Some(Halt::Stuck(_) | Halt::Stopped)))
    }

    /// Whether it needs nobody's word any more to land.
    pub fn is_bound_to_land(&self) -> bool {
        self.halt.is_none()
            && (self.stage == Stage::Queued || self.wanted.is_some() && self.wanted.as_ref() == self.head())
    }

    /// Whether it is too late to hold it back.
    pub fn is_landing(&self, now: Timestamp) -> bool {
        self.landing.as_ref().is_some_and(|(_, until)| now < *until)
    }

    /// Whether `step` still means something. One that speaks of another commit or stage lost a race.
    pub fn accepts(&self, step: &Step) -> bool {
        let at = |commit, stages: &[Stage]| self.head() == Some(commit) && stages.contains(&self.stage);
        match step {
            Step::CaughtUp { from, .. } => at(from, &[Stage::CatchUp]),
            Step::Checked { commit, .. } => at(commit, &[Stage::Check]),
            Step::Approved { commit, .. } => at(commit, &[Stage::Check, Stage::Review]),
            Step::SentBack { commit, .. } => self.head() == Some(commit),
            Step::FellBehind { commit } | Step::Restacked { commit } => {
                self.head() == Some(commit) && !self.stage.is_makers()
            }
            Step::Published { commit, .. } => at(commit, &[Stage::Cleared]),
            Step::Readied { commit } => at(commit, &[Stage::Cleared, Stage::AtForge]),
            Step::Enqueued { commit, by_person: false } => at(commit, &[Stage::Ready]),
            Step::Enqueued { commit, .. } => self.head() == Some(commit),
            Step::Waiting(wait) => self.wait.as_ref() != Some(wait),
            Step::Answered { .. } => self.halt != Some(Halt::TakenOver),
            Step::Unblocked => self.wait.is_some(),
            Step::Halted { .. } | Step::AwaitsTarget { .. } => self.halt.is_none(),
            Step::Bypassed { why } => self.halt != Some(Halt::TakenOver) && self.halt != Some(Halt::Stuck(why.clone())),
            Step::TargetMoved => matches!(self.halt, Some(Halt::Target(..))),
            Step::Missed => self.landing.is_some(),
            Step::Dropped => !self.was_dropped,
            Step::Restored => self.was_dropped,
            _ => true,
        }
    }

    pub fn apply(&mut self, step: &Step, at: Timestamp) {
        if !self.accepts(step) {
            return;
        }
        let before = self.stage;
        self.rework.note(step, before);
        match step.clone() {
            Step::RevisionRequested { message } => {
                if let Some(Halt::Target(_, why)) = self.halt.take() {
                    self.mends_target = true;
                    self.feedback.push(why);
                }
                self.resume();
                self.send_back(Critic::Person, vec![message]);
            }
            Step::Asked { asker, .. } => self.asker = Some(asker),
            Step::Answered { to, text } => {
                self.resume();
                match to {
                    Asker::Maker if self.stage == Stage::Make => self.feedback.push(text),
                    Asker::Maker => self.send_back(Critic::Person, vec![text]),
                    Asker::Reviewer => {}
                }
            }
            Step::Retried => {
                if self.halt == Some(Halt::TakenOver) {
                    self.stage = Stage::Adopt;
                }
                self.waived.extend(self.lacks.filter(|_| matches!(self.halt, Some(Halt::Target(..)))));
                self.retried_at = Some(at);
                self.resume();
            }
            Step::Overruled { findings } => {
                self.overruled.extend(findings);
                (self.stage, self.withheld) = (Stage::Adopt, Vec::new());
            }
            Step::Withheld { findings, summary } => {
                self.note(summary);
                (self.withheld, self.revisions) = (findings, self.revisions + 1);
                if !matches!(self.stage, Stage::Make | Stage::CatchUp) {
                    (self.stage, self.approved, self.wanted) = (Stage::Revise, None, None);
                }
            }
            Step::Landing { tree, seconds } => self.landing = Some((tree, at.plus_seconds(seconds))),
            Step::Missed => self.landing = None,
            Step::Arrived(arrival) => (self.arrival, self.landing) = (Some(arrival), None),
            Step::AwaitsTarget { tip, why, lacks } => (self.halt, self.lacks) = (Some(Halt::Target(tip, why)), lacks),
            Step::TargetMoved => self.halt = None,
            Step::Stopped => self.halt = Some(Halt::Stopped),
            Step::TakenOver => self.halt = Some(Halt::TakenOver),
            Step::Claimed(claim) => self.claim = Some(claim),
            Step::Spent { usd, tokens } => {
                self.cost_usd = total([self.cost_usd, usd]);
                self.tokens = [self.tokens, tokens].into_iter().flatten().reduce(u64::saturating_add);
            }
            Step::Made(made) => self.take(made, at),
            Step::CaughtUp { from, commit, base, kept, branch, stack } => {
                for verdict in [&mut self.approved, &mut self.wanted] {
                    *verdict = (verdict.as_ref() == Some(&from)).then(|| commit.clone());
                }
                self.replayed_from.push(from);
                self.made = self.made.take().map(|made| Made { commit, base, kept, branch, stack, ..made });
                self.stage = Stage::Check;
            }
            Step::Checked { commit, tested } => {
                self.tested = tested;
                self.stage = if self.approved == Some(commit) { Stage::Cleared } else { Stage::Review };
            }
            // The checks run beside the review, and may have more to say.
            Step::Approved { commit, .. } if self.stage == Stage::Check => self.approved = Some(commit),
            Step::Approved { commit, .. } => (self.approved, self.stage) = (Some(commit), Stage::Cleared),
            Step::SentBack { source, feedback, remarks, .. } => {
                self.heard_remarks.extend(remarks);
                self.send_back(source, feedback);
            }
            Step::FellBehind { .. } | Step::Restacked { .. } => self.stage = Stage::CatchUp,
            Step::Clashed { .. } => {}
            Step::Published { number, url, .. } => {
                (self.pull, self.stage) = (Some(Pull { number, url }), Stage::AtForge)
            }
            Step::Withdrawn => {
                (self.pull, self.wanted) = (None, None);
                if self.stage.is_offered() {
                    self.stage = Stage::Cleared;
                }
            }
            Step::Readied { .. } => self.stage = Stage::Ready,
            Step::Enqueued { by_person: false, .. } => self.stage = Stage::Queued,
            Step::Enqueued { commit, by_person: true } => self.want(commit),
            Step::Crashed { why } => self.crashes = (self.crashes.0 + 1, why),
            Step::Deferred { seconds } => self.deferred_until = Some(at.plus_seconds(seconds)),
            Step::Waiting(wait) => (self.wait, self.since) = (Some(wait), Some(at)),
            Step::Unblocked => self.wait = None,
            Step::Halted { why } | Step::Bypassed { why } => self.halt = Some(Halt::Stuck(why)),
            Step::Found { item, .. } => self.follow_ups.push(item),
            Step::Reported { job } => self.reports.push(job),
            Step::Dropped | Step::Restored => self.was_dropped = *step == Step::Dropped,
        }
        if before != self.stage {
            (self.since, self.wait, self.landing, self.crashes) = (Some(at), None, None, Default::default());
        }
    }

    /// The step that the rules call for with no work to be done first.
    pub fn follows(&self, rules: &Rules, landing: Landing) -> Option<Step> {
        if self.halt.is_some() {
            return None;
        }
        if self.crashes.0 > RETRIES {
            return Some(Step::Halted { why: format!("After {} tries: {}", self.crashes.0, self.crashes.1) });
        }
        if !self.withheld.is_empty() && self.revisions > rules.max_revisions {
            return Some(Step::Halted {
                why: format!("It is held back in its folder, which takeover shows: {}", self.withheld.join(" ")),
            });
        }
        let Made { commit, edits_rules, .. } = self.made.clone()?;
        let is_wanted = self.wanted.as_ref() == Some(&commit);
        match self.stage {
            Stage::Revise if self.revisions > rules.max_revisions => {
                let last = gist(self.feedback.first().map_or("", String::as_str));
                Some(Step::Halted { why: format!("It has used up its revisions ({}). {last}", rules.max_revisions) })
            }
            Stage::Check if rules.checks.is_empty() => Some(Step::Checked { commit, tested: Some(false) }),
            Stage::Review if !rules.review => Some(Step::Approved { commit, reviewed: false }),
            Stage::Cleared | Stage::AtForge if landing != Landing::PullRequest => Some(Step::Readied { commit }),
            Stage::Ready | Stage::Queued if landing == Landing::PullRequest && self.pull.is_none() => {
                Some(Step::Withdrawn)
            }
            // A change that landed its own rules unseen could switch off the checks for all that follow.
            Stage::Ready if is_wanted || rules.auto_merge && !edits_rules => {
                Some(Step::Enqueued { commit, by_person: false })
            }
            _ => None,
        }
    }

    fn resume(&mut self) {
        (self.halt, self.wait, self.deferred_until) = (None, None, None);
        (self.revisions, self.crashes, self.asker) = Default::default();
    }

    fn send_back(&mut self, critic: Critic, feedback: Vec<String>) {
        self.revisions = if critic == Critic::Person { 0 } else { self.revisions + 1 };
        self.feedback.extend(feedback);
        (self.critic, self.approved, self.wanted) = (Some(critic), None, None);
        self.stage = if self.made.is_some() { Stage::Revise } else { Stage::Make };
    }

    fn take(&mut self, mut made: Made, at: Timestamp) {
        let is_new = self.head() != Some(&made.commit);
        if is_new {
            (self.replayed_from, self.tested, self.made_at) = (Vec::new(), None, Some(at));
        }
        self.withheld.clear();
        self.note(made.summary.clone());
        self.heard_records.extend(&made.heard_records);
        if made.heard > 0 {
            self.addressed = self.feedback.drain(..made.heard.min(self.feedback.len())).collect();
        }
        self.stage = match self.stage {
            stage if stage.is_makers() && made.unfinished => stage,
            _ if !self.feedback.is_empty() => Stage::Revise,
            stage if stage.is_makers() || is_new => Stage::Check,
            stage => stage,
        };
        made.summary = made.summary.or_else(|| self.made.take()?.summary);
        self.made = Some(made);
    }

    fn note(&mut self, summary: Option<String>) {
        let is_new = |summary: &String| !summary.trim().is_empty() && !self.summaries.contains(summary);
        if let Some(summary) = summary.filter(is_new) {
            self.summaries.push(summary);
        }
    }

    /// A person's word stands in for the review, and never for the checks.
    fn want(&mut self, commit: Commit) {
        self.resume();
        (self.feedback, self.withheld) = Default::default();
        (self.approved, self.wanted) = (Some(commit.clone()), Some(commit));
        self.stage = match self.stage {
            Stage::Ready | Stage::Queued => Stage::Queued,
            Stage::Review => Stage::Cleared,
            Stage::Make | Stage::Revise | Stage::Adopt => Stage::Check,
            stage @ (Stage::CatchUp | Stage::Check | Stage::Cleared | Stage::AtForge) => stage,
        };
    }
}

/// A sum that is `None` unless some part was reported.
pub fn total(costs: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    costs.into_iter().flatten().filter(|usd| usd.is_finite() && *usd >= 0.0).reduce(|sum, usd| sum + usd)
}
