//! Logs: evidence that work happened.

use super::{Selection, add_to};
use crate::model::record::{COMPLETION_LOG, Log, RecordId};
use crate::ops::input::{self, Paging};
use crate::ops::prelude::*;
use crate::ops::shareable;
use crate::ops::view::{LogView, Provenance};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Evidence {
    /// What changed
    #[arg(long, allow_hyphen_values = true)]
    pub summary: String,
    /// Files that changed; repeat it or use commas
    #[arg(long, value_name = "PATH")]
    #[serde(default)]
    pub files: Vec<String>,
    /// A command that you ran to verify it, which is only recorded; may be repeated
    #[arg(long, value_name = "COMMAND")]
    #[serde(default)]
    pub cmd: Vec<String>,
    /// Tests that you ran, or their result; may be repeated
    #[arg(long)]
    #[serde(default)]
    pub tests: Vec<String>,
}

impl Evidence {
    pub fn log(&self, session: &Session, category: &str) -> Result<Log> {
        Ok(Log {
            category: category.to_owned(),
            summary: input::text("summary", &self.summary)?,
            files: shareable::paths(session, &self.files),
            commands: self.cmd.iter().map(|line| shareable::without_credentials(session, line)).collect(),
            tests: self.tests.clone(),
            commit: session.head().map(|head| head.to_string()),
            ..Log::default()
        })
    }
}

/// Record evidence on an item
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddLog {
    /// The item [default: the one that you hold]
    #[arg(long)]
    pub item: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub evidence: Evidence,
    /// What sort of evidence it is [default: completion]
    #[arg(long)]
    pub kind: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LogReply {
    pub log: LogView,
}

impl Operation for AddLog {
    type Reply = LogReply;

    fn run(self, session: &Session) -> Result<LogReply> {
        let category = input::line("kind", self.kind.as_deref().unwrap_or(COMPLETION_LOG))?.to_lowercase();
        crate::ops::work::ensure_kind_is_free(&category)?;
        let log = self.evidence.log(session, &category)?;
        let (log, entry) = session.write(|tx| {
            let entry = session.named_or_held(tx, self.item.as_deref())?;
            Ok((add_to(session, tx, &entry, &log)?, entry))
        })?;
        tie_commit(session, &entry);
        Ok(LogReply { log })
    }
}

/// Notes on the checked-out commit that it holds work on `entry`, unless it was there before that work began.
pub fn tie_commit(session: &Session, entry: &MapItem) {
    let Some((head, repo)) = session.head().zip(session.code()).filter(|_| session.setting().db.is_none()) else {
        return;
    };
    let is_new = match entry.hold.as_ref().filter(|hold| hold.worker == session.worker()) {
        Some(hold) => hold.head != Some(head.to_string()),
        None => repo.commit_seconds(head).is_ok_and(|seconds| seconds > entry.created.millis() / 1000),
    };
    if is_new && let Err(error) = session.store.tie(head, entry.key) {
        session.notice(format!("the commit is not tied to the item: {error}"));
    }
}

/// The log line of a gate that closed by itself. Like that close, it is derived and not stored.
pub fn roll_up_log(map: &Map, entry: &MapItem) -> Result<Option<LogView>> {
    if entry.ending.is_some() || !entry.status.satisfies() {
        return Ok(None);
    }
    let children = map.list(&ItemFilter { parent: Some(entry.key), ..Default::default() })?;
    let closed = children.iter().filter(|child| child.status.satisfies()).count();
    let summary = format!("Closed with its children: {closed} closed, {} cancelled", children.len() - closed);
    let created_at = children.iter().map(|child| child.updated).fold(entry.updated, Ord::max);
    let log = Log { category: COMPLETION_LOG.to_owned(), summary, ..Log::default() };
    let (id, worker_id) = (RecordId::of(entry.key.to_string().as_bytes()), "git-planr".to_owned());
    Ok(Some(LogView::new(
        Provenance { id, item_id: Some(entry.id()), worker_name: worker_id.clone(), worker_id, created_at },
        log,
    )))
}

/// List logs, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListLogs {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LogList {
    pub logs: Vec<LogView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListLogs {
    type Reply = LogList;

    fn run(self, session: &Session) -> Result<LogList> {
        session.read(|map| {
            let (logs, paging) = self.selection.list::<LogView>(map, None)?;
            let named = self.selection.item.as_deref().filter(|_| self.selection.page.offset == 0);
            let rolled_up = named.map(|name| roll_up_log(map, &map.find(name)?)).transpose()?.flatten();
            Ok(LogList { logs: rolled_up.into_iter().chain(logs).collect(), paging })
        })
    }
}
