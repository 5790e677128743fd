//! Handing in work, and closing items.

use super::memory::{Evidence, tie_commit};
use super::pick::{self, PickItem, Picked};
use super::prelude::*;
use super::view::{ItemView, Unlocked};
use super::work::EVIDENCE_LOG;
use super::{approval, conflicts, guard, input, review, rules, shareable};
use crate::git::Repo;
use crate::model::record::{COMPLETION_LOG, Close, CommandRun, Fail, Log, RecordId};

/// Log what you did, then close the item or send it to review
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Done {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Ask for a review in place of closing it
    #[arg(long)]
    #[serde(default)]
    pub review: bool,
    /// Then pick the next item
    #[arg(long)]
    #[serde(default)]
    pub next: bool,
}

/// Close an item whose children, reviews and approval are settled
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseItem {
    /// The item [default: the one that you hold]
    pub item: Option<String>,
    /// Further items to close with it
    #[arg(value_name = "ITEM")]
    #[serde(skip)]
    pub also: Vec<String>,
    /// Why it can be closed; needed unless you name the item
    #[arg(short = 'm', aliases = ["reason", "message"])]
    #[arg(long, allow_hyphen_values = true, required = false, required_unless_present = "item")]
    #[arg(default_value_if("item", clap::builder::ArgPredicate::IsPresent, "Closed"))]
    pub summary: String,
    /// Only a part of it was done
    #[arg(long)]
    #[serde(default)]
    pub partial: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finished {
    pub item: ItemView,
    /// The further items that were closed with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<ItemView>,
    /// The item's id, unless it went to review.
    pub closed: Option<String>,
    pub review: Option<ItemView>,
    pub log_id: RecordId,
    /// What the worker vouches for by finishing.
    pub post_condition: Option<String>,
    #[serde(flatten)]
    pub unlocked: Unlocked,
    pub remaining: Counts,
    pub next: Next,
}

/// The next pick if it was asked for, or else the command for it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Next {
    Picked(Picked),
    Command(String),
}

impl Finished {
    fn of(tx: &Tx, key: Key, log_id: RecordId, review: Option<Key>) -> Result<Self> {
        let entry = tx.get(key)?;
        Ok(Self {
            item: ItemView::of(tx, &entry)?,
            also: Vec::new(),
            closed: review.is_none().then(|| entry.id()),
            review: review.map(|review| ItemView::at(tx, review)).transpose()?,
            log_id,
            post_condition: entry.spec.post.clone(),
            unlocked: Unlocked::by(tx)?,
            remaining: tx.counts(None)?,
            next: Next::Command(command("pick")),
        })
    }
}

impl Operation for Done {
    type Reply = Finished;

    fn run(self, session: &Session) -> Result<Finished> {
        self.finish(session, &self.evidence.log(session, COMPLETION_LOG)?)
    }
}

impl Done {
    /// Finishes only if each of `commands` passes. `run` runs one and gives its exit status. No request has a field
    /// for that, so MCP and HTTP can neither start a command nor claim that one was run.
    pub fn after_running(
        self,
        session: &Session,
        commands: &[String],
        run: impl Fn(&str) -> Result<i32>,
    ) -> Result<Finished> {
        commands.iter().try_for_each(|line| input::text("command", line).map(drop))?;
        let mut log = self.evidence.log(session, COMPLETION_LOG)?;
        // A refusal should come before a long test, and not after it.
        let (_, entry) = session.write_if(false, |tx| self.hand_in(session, tx, &log))?;
        let (id, checkout) = (entry.id(), session.code().filter(|repo| repo.workdir().is_some()));
        let dirty = checkout.map(Repo::uncommitted_files).transpose()?.is_some_and(|files| !files.is_empty());
        for line in commands {
            let (command, exit_status) = (shareable::without_credentials(session, line), run(line)?);
            log.runs.push(CommandRun { command: command.clone(), exit_status, dirty });
            if exit_status != 0 {
                // This kind describes the work without becoming its latest version, which would end an approval.
                let summary = format!("Not finished, since a command failed: {}", log.summary);
                let log = Log { category: EVIDENCE_LOG.to_owned(), summary, ..log };
                session.write(|tx| tx.put(entry.key, log.clone()))?;
                let cause = format!("`{command}` exited with status {exit_status}, so {id} stays open");
                return Err(Error::invalid(cause).hint(format!("log list --item {id}")));
            }
        }
        if session.head().map(|head| head.to_string()) != log.commit {
            let cause = format!("HEAD moved while the commands ran, so they say nothing of it, and {id} stays open");
            return Err(Error::invalid(cause));
        }
        // The caller may hold another item by now.
        Self { item: Some(id), ..self }.finish(session, &log)
    }

    fn hand_in(&self, session: &Session, tx: &mut Tx, log: &Log) -> Result<(Finished, MapItem)> {
        if let Some(kept) = keep_overtaken_summary(session, tx, self.item.as_deref(), log)? {
            return Ok(kept);
        }
        let entry = session.named_or_held(tx, self.item.as_deref())?;
        if self.review {
            rules::ensure_workable(tx, tx.by(), &entry)?;
        } else {
            rules::ensure_closable(tx, tx.by(), &entry)?;
        }
        guard::ensure_unassigned(session, tx, &entry)?;
        if entry.status == Status::Ready {
            pick::claim(session, tx, entry.key)?;
        }
        let commit = log.commit.clone();
        if !self.review {
            approval::ensure_covers(tx, &entry, commit.as_deref())?;
        }
        let log_id = tx.put(entry.key, log.clone())?;
        let review = if self.review {
            Some(review::open(tx, &tx.get(entry.key)?, commit)?)
        } else {
            close(tx, entry.key, Close { commit, ..Close::default() }).map(|()| None)?
        };
        Ok((Finished::of(tx, entry.key, log_id, review)?, entry))
    }

    fn finish(&self, session: &Session, log: &Log) -> Result<Finished> {
        let (finished, entry) = session.write(|tx| self.hand_in(session, tx, log))?;
        tie_commit(session, &entry);
        if !self.next {
            return Ok(finished);
        }
        // The work is stored by now, so a pick that fails must not make it look lost.
        match PickItem::default().run(session) {
            Ok(picked) => Ok(Finished { next: Next::Picked(picked), ..finished }),
            Err(error) => {
                session.notice(format!("could not pick the next item: {error}"));
                Ok(finished)
            }
        }
    }
}

impl Operation for CloseItem {
    type Reply = Finished;

    fn run(self, session: &Session) -> Result<Finished> {
        let log = Evidence { summary: self.summary.clone(), ..Evidence::default() }.log(session, COMPLETION_LOG)?;
        let (finished, entries) = session.write(|tx| {
            let others = self.also.iter().map(|name| tx.find(name)).collect::<Result<Vec<_>>>()?;
            let (first, entry) = self.close_one(session, tx, self.item.as_deref(), &log)?;
            if others.is_empty() {
                return Ok((first, vec![entry]));
            }
            let (key, mut entries) = (entry.key, vec![entry]);
            for other in &others {
                // A gate may have closed with the children that were named before it.
                if other.status.is_settled() || !tx.get(other.key)?.status.is_settled() {
                    entries.push(self.close_one(session, tx, Some(&other.id()), &log)?.1);
                }
            }
            let also = others.iter().map(|other| ItemView::at(tx, other.key)).collect::<Result<_>>()?;
            Ok((Finished { also, ..Finished::of(tx, key, first.log_id, None)? }, entries))
        })?;
        entries.iter().filter(|entry| !entry.submitted).for_each(|entry| tie_commit(session, entry));
        Ok(finished)
    }
}

impl CloseItem {
    fn close_one(&self, session: &Session, tx: &mut Tx, name: Option<&str>, log: &Log) -> Result<(Finished, MapItem)> {
        if let Some(kept) = keep_overtaken_summary(session, tx, name, log)? {
            return Ok(kept);
        }
        let entry = session.named_or_held(tx, name)?;
        rules::ensure_closable(tx, tx.by(), &entry)?;
        guard::ensure_unassigned(session, tx, &entry)?;
        let mut log = log.clone();
        // Whoever closes handed-in work may be on any commit.
        log.commit = entry.commit.clone().or(log.commit);
        approval::ensure_covers(tx, &entry, log.commit.as_deref().filter(|_| !entry.submitted))?;
        let closing = Close { partial: self.partial, commit: log.commit.clone(), imported: false };
        let log_id = tx.put(entry.key, log)?;
        close(tx, entry.key, closing)?;
        Ok((Finished::of(tx, entry.key, log_id, None)?, entry))
    }
}

/// Logs the caller's summary on an item that another worker finished while they held it. `None` for any other item.
fn keep_overtaken_summary(
    session: &Session,
    tx: &mut Tx,
    name: Option<&str>,
    log: &Log,
) -> Result<Option<(Finished, MapItem)>> {
    let candidates = match session.named_or_held(tx, name) {
        Ok(entry) => vec![entry],
        Err(_) if name.is_some() => return Ok(None),
        Err(_) => {
            let own = ItemFilter { worker: Some(tx.by().to_owned()), ..ItemFilter::default() };
            if !tx.rows(&ItemFilter { statuses: vec![Status::Picked, Status::Running], ..own.clone() })?.is_empty() {
                return Ok(None);
            }
            tx.list(&ItemFilter { contested: true, ..own })?
        }
    };
    for entry in candidates {
        if !is_overtaken(tx, &entry)? {
            continue;
        }
        let (id, log_id) = (entry.id(), tx.put(entry.key, log.clone())?);
        conflicts::tell_loser(session, tx, &entry)?;
        session.notice(format!("{id} was already {}; your summary is kept in its log", entry.status));
        let finished = Finished::of(tx, entry.key, log_id, None)?;
        return Ok(Some((Finished { closed: entry.status.is_settled().then_some(id), ..finished }, entry)));
    }
    Ok(None)
}

/// Whether another worker finished the item while the caller held it, and the caller has not reported since.
fn is_overtaken(tx: &Tx, entry: &MapItem) -> Result<bool> {
    let Some(hold) = entry.hold.as_ref().filter(|it| it.worker == tx.by() && !entry.status.is_held()) else {
        return Ok(false);
    };
    if tx.history(entry.key)?.late_close(hold).is_none() {
        return Ok(false);
    }
    let logs = tx.records(&RecordFilter { since: Some(hold.picked_at), ..RecordFilter::of::<Log>().on(entry.key) })?;
    Ok(!logs.iter().any(|it| it.by() == tx.by() && it.get::<Log>().is_some_and(|log| log.category == COMPLETION_LOG)))
}

/// Records a close, which the caller has found to be allowed.
pub fn close(tx: &mut Tx, key: Key, closing: Close) -> Result<()> {
    tx.put_replacing(key, closing, tx.history(key)?.live_ids::<Fail>()).map(drop)
}
