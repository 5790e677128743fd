//! Editing an item.

use super::create::{Details, parent_named};
use crate::model::record::{Edit, Field, Spec};
use crate::ops::prelude::*;
use crate::ops::view::{ItemReply, ItemView};
use crate::ops::{guard, input, rules};

/// Change an item; an empty value clears a field
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateItem {
    /// The item to change
    pub item: String,
    /// A new title; its old id keeps working
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The gate to move it under
    #[arg(long, value_name = "ITEM")]
    pub parent: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: Details,
}

impl UpdateItem {
    fn over(&self, session: &Session, tx: &Tx, spec: Spec) -> Result<Spec> {
        let parent = match self.parent.as_deref().map(str::trim) {
            None => spec.parent,
            Some("") => None,
            Some(name) => Some(parent_named(tx, name)?.key),
        };
        let title = self.title.as_deref().map_or(Ok(spec.title.clone()), |title| input::line("title", title))?;
        self.details.over(session, Spec { title, parent, ..spec })
    }

    fn gives(&self, field: Field) -> bool {
        let details = &self.details;
        match field {
            Field::Title => self.title.is_some(),
            Field::Parent => self.parent.is_some(),
            Field::Description => details.description.is_some(),
            Field::WorkType => details.work_type.is_some(),
            Field::Priority => details.priority.is_some(),
            Field::Labels => details.labels.is_some(),
            Field::Assignee | Field::Due | Field::DeferredUntil => false,
            Field::Refs => details.refs.is_some(),
            Field::Closes => details.closes.is_some(),
            Field::Files => details.files.is_some(),
            Field::TimeoutSeconds => details.timeout_seconds.is_some(),
            Field::MaxRetries => details.max_retries.is_some(),
            Field::RetryDelayMs => details.retry_delay_ms.is_some(),
            Field::Pre => details.pre.is_some(),
            Field::Post => details.post.is_some(),
        }
    }
}

impl Operation for UpdateItem {
    type Reply = ItemReply;

    fn run(self, session: &Session) -> Result<ItemReply> {
        session.write(|tx| {
            let entry = session.find(tx, &self.item)?;
            let wanted = self.over(session, tx, entry.spec.clone())?;
            let given: Vec<_> = Field::ALL.iter().copied().filter(|field| self.gives(*field)).collect();
            if given.is_empty() {
                return Err(Error::bad_request("nothing to change was given").hint("item update -h"));
            }
            if wanted.parent != entry.spec.parent {
                ensure_may_leave(session, tx, &entry)?;
            }
            let history = tx.history(entry.key)?;
            for field in given {
                let replaced: Vec<_> = history.edits_of(field).map(|(record, _)| record.id).collect();
                // Choosing the value that won a race is an edit too: it ends the race.
                if wanted.value(field) != entry.spec.value(field) || replaced.len() > 1 {
                    tx.put_replacing(entry.key, Edit::between(field, &entry.spec, &wanted), replaced)?;
                }
            }
            if wanted.parent.is_some() && wanted.parent != entry.spec.parent {
                rules::ensure_not_review(&entry)?;
                rules::ensure_no_loop(tx, entry.key)?;
            }
            Ok(ItemReply { item: ItemView::at(tx, entry.key)? })
        })
    }
}

/// An item that leaves its gate no longer holds it, and no longer waits for what the gate waits for.
fn ensure_may_leave(session: &Session, map: &Map, entry: &MapItem) -> Result<()> {
    let Some(gate) = map.entries(entry.spec.parent)?.pop() else { return Ok(()) };
    let action = format!("moving {} out of its gate", entry.id());
    let blockers = map.entries(rules::waits_for(map, &gate)?)?;
    blockers.iter().chain([entry]).try_for_each(|it| guard::ensure_decided(session, map, it, &action))
}
