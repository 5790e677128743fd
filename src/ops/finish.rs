//! Handing in work, and closing items.

use super::memory::{Evidence, tie_commit};
use super::pick::{self, PickItem, Picked};
use super::prelude::*;
use super::view::{ItemView, Unlocked};
use super::{approval, guard, review, rules};
use crate::model::record::{COMPLETION_LOG, Close, Fail, RecordId};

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
    /// Why it can be closed
    #[arg(long, allow_hyphen_values = true)]
    pub summary: String,
    /// Only a part of it was done
    #[arg(long)]
    #[serde(default)]
    pub partial: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finished {
    pub item: ItemView,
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
        let (finished, entry) = session.write(|tx| {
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
            let log = self.evidence.log(session, COMPLETION_LOG)?;
            let commit = log.commit.clone();
            if !self.review {
                approval::ensure_covers(tx, &entry, commit.as_deref())?;
            }
            let log_id = tx.put(entry.key, log)?;
            let review = if self.review {
                Some(review::open(tx, &tx.get(entry.key)?, commit)?)
            } else {
                close(tx, entry.key, Close { commit, ..Close::default() }).map(|()| None)?
            };
            Ok((Finished::of(tx, entry.key, log_id, review)?, entry))
        })?;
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
        let evidence = Evidence { summary: self.summary, ..Evidence::default() };
        let (finished, entry) = session.write(|tx| {
            let entry = session.named_or_held(tx, self.item.as_deref())?;
            rules::ensure_closable(tx, tx.by(), &entry)?;
            guard::ensure_unassigned(session, tx, &entry)?;
            let mut log = evidence.log(session, COMPLETION_LOG)?;
            // Whoever closes handed-in work may be on any commit.
            log.commit = entry.commit.clone().or(log.commit);
            approval::ensure_covers(tx, &entry, log.commit.as_deref().filter(|_| !entry.submitted))?;
            let closing = Close { partial: self.partial, commit: log.commit.clone(), imported: false };
            let log_id = tx.put(entry.key, log)?;
            close(tx, entry.key, closing)?;
            Ok((Finished::of(tx, entry.key, log_id, None)?, entry))
        })?;
        if !entry.submitted {
            tie_commit(session, &entry);
        }
        Ok(finished)
    }
}

/// Records a close, which the caller has found to be allowed.
pub fn close(tx: &mut Tx, key: Key, closing: Close) -> Result<()> {
    tx.put_replacing(key, closing, tx.history(key)?.live_ids::<Fail>()).map(drop)
}
