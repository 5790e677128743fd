//! A stand-in for a job: its agent, its checks and its work with git.

use super::map::BRANCH;
use super::world::{World, commit};
use crate::model::Timestamp;
use crate::model::outcome::{Arrival, Clash, Critic, Layer, Made, Stack, Stage, Step};
use crate::model::schedule::*;

pub const ARRIVAL: Arrival = Arrival { by_queue: true, tested: true, unpushed: false };

pub struct Job {
    pub start: Start,
    pub ends: Timestamp,
    pub is_stopped: bool,
    heard: usize,
    letters: Vec<String>,
    layers: Vec<Layer>,
    /// When the checks that run beside its review pass, unless they fail or have passed.
    passes: Option<Timestamp>,
}

pub fn found_on_target() -> JobResult {
    let ending = ExternalEnding::Landed { commit: commit(0).to_string(), branch: BRANCH.into(), arrival: ARRIVAL };
    JobResult { ending: Some(ending), ..JobResult::default() }
}

impl Job {
    pub fn begin(world: &mut World, machine: usize, start: Start) -> Self {
        let ends = world.now.plus_seconds(world.rng.u64(2..if start.kind.may_call_an_agent() { 40 } else { 10 }));
        let passes = (start.kind == JobKind::CheckAndReview && !world.one_in(8)).then(|| world.now.plus_seconds(1));
        let view = &world.machines[machine].view;
        let item = view.item(start.key);
        let letters = item.mailbox.open().map(|mail| mail.letter.id.clone()).collect();
        let layer = |item| Some(Layer { item, commit: view.item(item).change.head()?.clone() });
        let layers = start.builds_on.iter().copied().filter_map(layer).collect();
        Self { heard: item.change.feedback.len(), start, ends, is_stopped: false, letters, layers, passes }
    }

    pub fn progress(&mut self, world: &mut World) -> Option<Step> {
        self.passes.take_if(|at| *at <= world.now && !self.is_stopped)?;
        let commit = self.start.head.clone()?;
        world.checked.insert(commit.to_string());
        Some(Step::Checked { commit, tested: Some(true) })
    }

    pub fn result(mut self, world: &mut World) -> JobResult {
        let (Start { key, kind, head, stage, .. }, mut result) = (self.start.clone(), JobResult::default());
        result.steps.extend(self.progress(world));
        if kind == JobKind::Watch {
            return if world.target.contains(&key) { found_on_target() } else { result };
        } else if world.one_in(10) {
            // It met an outage before its agent began.
            return JobResult { pause_millis: world.rng.u64(1..60_000), ..result };
        } else if let [first, .., later] = &self.layers[..]
            && world.one_in(6)
        {
            return JobResult { clash: Some(Clash { later: later.clone(), earlier: vec![first.item] }), ..result };
        }
        let serial = world.next_serial();
        let stack = Some(Stack { target: commit(0), layers: self.layers }).filter(|stack| !stack.layers.is_empty());
        result.steps.extend(kind.may_call_an_agent().then_some(Step::Spent { usd: Some(0.1), tokens: Some(serial) }));
        let step = match (kind, head) {
            _ if self.is_stopped => None,
            _ if world.one_in(15) => Some(Step::Crashed { why: "It fell over.".into() }),
            (JobKind::Make, Some(from)) if stage == Stage::CatchUp && !world.one_in(3) => {
                world.note_commit(serial, Some(&from), stack.as_ref());
                Some(Step::CaughtUp { from, commit: commit(serial), base: commit(0), kept: None, branch: None, stack })
            }
            (JobKind::Make | JobKind::Answer, _) => {
                world.letters_read.extend(self.letters.clone());
                world.note_commit(serial, None, stack.as_ref());
                result.mail_read = self.letters;
                let made = Made { heard: self.heard, stack, ..Made::new(commit(serial), commit(0)) };
                (kind == JobKind::Make).then_some(Step::Made(made))
            }
            (_, Some(commit))
                if world.one_in(8) || kind == JobKind::CheckAndReview && !world.checked.contains(&*commit) =>
            {
                Some(Step::SentBack {
                    commit,
                    source: Critic::Checks,
                    feedback: vec!["It fails.".into()],
                    remarks: vec![],
                })
            }
            (JobKind::Check, Some(commit)) => {
                world.checked.insert(commit.to_string());
                Some(Step::Checked { commit, tested: Some(true) })
            }
            (JobKind::Review | JobKind::CheckAndReview, Some(commit)) => {
                world.approved.insert(world.difference(&commit));
                Some(Step::Approved { commit, reviewed: true })
            }
            _ => unreachable!("no {kind:?} job is due where changes land by push"),
        };
        result.steps.extend(step);
        result
    }
}
