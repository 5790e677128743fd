//! Taking what jobs report into the map.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::tick::Tick;
use super::{Runner, Running};
use crate::error::Result;
use crate::model::Key;
use crate::model::clip;
use crate::model::outcome::{Arrival, Step, gist};
use crate::model::record::{COMPLETION_LOG, Cancel, Land, Log, RecordId, Spec};
use crate::ops::outcome::WorkItem;
use crate::ops::shareable;
use crate::runner::agent::FollowUp;
use crate::runner::job::{ExternalEnding, JobKind, JobReport};
use crate::runner::notify::Notification;
use crate::store::Tx;
use crate::workspace::KnownSecrets;

pub struct Finished {
    key: Key,
    job: Running,
    report: JobReport,
    /// A record from each try at storing it. A push can arrive although its answer does not.
    tries: RefCell<Vec<RecordId>>,
}

impl Runner<'_> {
    pub(super) fn job_ended(&mut self, key: Key, mut report: JobReport) {
        let Some(job) = self.running.remove(&key) else { return };
        let mut pause = Duration::ZERO;
        if let Some((error, wait)) = report.setback.take() {
            self.warn(format!("Trying again: {error}"));
            self.timers.not_before.insert(key, Instant::now() + wait);
            pause = wait;
        }
        // The longer a pull request has waited, the less often the forge is asked.
        let patience = if job.kind == JobKind::Watch { (job.waited / 10).clamp(1, 60) } else { 0 };
        self.timers.next_look.insert(key, Instant::now() + pause.max(Duration::from_secs(patience)));
        for step in &report.steps {
            match step {
                Step::Deferred { seconds } => {
                    self.timers.agents_paused_until = Some(Instant::now() + Duration::from_secs(*seconds));
                }
                Step::Spent { usd: None, .. } if self.target.rules.max_cost_usd.is_some() => {
                    self.warn("An agent reported no cost, so max_cost_usd cannot limit it.".into());
                }
                _ => {}
            }
        }
        self.finished.push(Finished { key, job, report, tries: RefCell::default() });
    }

    pub(super) fn record_reports(&self, tx: &mut Tx, tick: &mut Tick) -> Result<()> {
        for finished in &self.finished {
            let Finished { key, job, report, tries } = finished;
            let mut work_item = WorkItem::load(tx, *key)?;
            if work_item.history.records().iter().any(|record| tries.borrow().contains(&record.id)) {
                continue;
            }
            let is_current = match job.kind {
                JobKind::Watch => job.basis == (work_item.change.stage, work_item.change.head().cloned()),
                _ => self.owns(&work_item),
            };
            let counts = is_current && !work_item.entry.status.is_settled();
            // Money is spent whether or not the work counts.
            let mut steps: Vec<_> =
                report.steps.iter().filter(|step| counts || matches!(step, Step::Spent { .. })).cloned().collect();
            for follow_up in report.follow_ups.iter().filter(|_| counts) {
                steps.extend(open_follow_up(tx, &self.quoting(), &work_item, follow_up)?);
            }
            self.put_steps(tx, tick, &mut work_item, steps)?;
            tries.borrow_mut().extend(work_item.last_put);
            match &report.ending {
                Some(ExternalEnding::Landed { commit, branch, arrival }) => {
                    self.put_landing(tx, tick, *key, commit, branch, *arrival)?
                }
                Some(ExternalEnding::PullClosed) if counts => {
                    work_item.put(tx, Step::Withdrawn)?;
                    tx.put(*key, Cancel { reason: "Its pull request was closed.".into(), imported: false })?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes what an agent or a check printed fit to be shared.
    fn quoting(&self) -> impl Fn(&str) -> String {
        let secrets = KnownSecrets::here(self.config.checkout.as_deref(), &self.target.rules.copy);
        move |text| shareable::output(&self.config.state_dirs, &secrets, text)
    }

    /// Records `steps` and all that the rules make follow from them.
    pub(super) fn put_steps(
        &self,
        tx: &mut Tx,
        tick: &mut Tick,
        work_item: &mut WorkItem,
        steps: Vec<Step>,
    ) -> Result<()> {
        let follows = |work_item: &WorkItem| {
            work_item.change.follows(&self.target.rules, self.target.landing).filter(|_| work_item.is_workable())
        };
        if steps.is_empty() && follows(work_item).is_none() {
            return Ok(());
        }
        let (now, state_dirs) = (tx.now(), &self.config.state_dirs);
        let before = self.config.notify.as_ref().map(|_| work_item.progress(tx, state_dirs, now)).transpose()?;
        for mut step in steps {
            step.quotations().into_iter().for_each(|text| *text = self.quoting()(text));
            work_item.put(tx, step)?;
        }
        while let Some(step) = follows(work_item)
            && work_item.put(tx, step)?
        {}
        if let Some(before) = before {
            let after = work_item.progress(tx, state_dirs, now)?;
            tick.notifications.extend((after != before).then(|| Notification::of(work_item, after)).flatten());
        }
        Ok(())
    }

    pub(super) fn put_landing(
        &self,
        tx: &mut Tx,
        tick: &mut Tick,
        key: Key,
        commit: &str,
        branch: &str,
        arrival: Arrival,
    ) -> Result<()> {
        let mut work_item = WorkItem::load(tx, key)?;
        if work_item.entry.has_landed() {
            return Ok(());
        }
        let summary = Some(work_item.change.description(None)).filter(|summary| !summary.is_empty());
        let log = Log {
            category: COMPLETION_LOG.into(),
            summary: summary.unwrap_or_else(|| format!("Landed on {branch}.")),
            commit: Some(commit.to_owned()),
            ..Log::default()
        };
        tx.put(key, log)?;
        work_item.put(tx, Step::Arrived(arrival))?;
        tx.put(key, Land { commit: commit.to_owned(), branch: branch.to_owned() })?;
        tick.landed.push((key, commit.to_owned()));
        if self.config.notify.is_some() {
            let landed = WorkItem::load(tx, key)?;
            tick.notifications
                .extend(Notification::of(&landed, landed.progress(tx, &self.config.state_dirs, tx.now())?));
        }
        Ok(())
    }
}

/// Opens it unassigned. The same title from a later turn opens nothing new.
fn open_follow_up(
    tx: &mut Tx,
    quote: &dyn Fn(&str) -> String,
    finder: &WorkItem,
    follow_up: &FollowUp,
) -> Result<Option<Step>> {
    let title = clip(&gist(&quote(&follow_up.title)), 200);
    let key = Key::derived(&["follow-up", &finder.key().to_string(), &title]);
    if title.is_empty() || tx.entry(key)?.is_some() {
        return Ok(None);
    }
    let spec = Spec {
        title: title.clone(),
        description: clip(&quote(&follow_up.body), 16_000),
        labels: vec!["follow-up".into()],
        related: vec![finder.key()],
        ..Spec::default()
    };
    tx.put(key, spec)?;
    Ok(Some(Step::Found { item: key.id(&title), title }))
}
