//! Links between items.

use std::collections::BTreeSet;

use super::prelude::*;
use super::view::{ItemView, LinkView, Unlocked};
use super::{guard, rules};
use crate::model::record::{Link, Relation, Unlink};

#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct Ends {
    /// The item that comes first
    pub from: String,
    /// The item that waits for it
    pub to: String,
    /// `blocks`, or `related` for a pointer that holds nothing up
    #[arg(long = "type", value_name = "TYPE", default_value = "blocks")]
    #[serde(rename = "type", default)]
    pub relation: Relation,
}

/// Make one item wait for another
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddLink {
    #[command(flatten)]
    #[serde(flatten)]
    pub ends: Ends,
}

/// Remove a link
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveLink {
    #[command(flatten)]
    #[serde(flatten)]
    pub ends: Ends,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Linked {
    pub link: LinkView,
    pub removed: bool,
    /// The item that the link points to.
    pub item: ItemView,
    #[serde(flatten)]
    pub unlocked: Unlocked,
}

impl Ends {
    fn change(&self, session: &Session, removed: bool) -> Result<Linked> {
        session.write(|tx| {
            let to = session.find(tx, &self.to)?;
            // A blocker that cannot be read has only its key.
            let unreadable = Key::of_id(&self.from).filter(|key| removed && to.spec.after.contains(key));
            let from = tx.find(&self.from).map(|from| from.key).or_else(|error| unreadable.ok_or(error))?;
            if removed && self.relation == Relation::Blocks && to.spec.after.contains(&from) {
                match tx.entry(from)? {
                    Some(from) => guard::ensure_decided(session, tx, &from, "removing this link")?,
                    None => session.require_person("removing this link")?,
                }
            }
            if !removed {
                add(tx, from, self.relation, to.key)?;
            } else if !remove(tx, from, self.relation, to.key)? {
                let cause = format!("there is no {} link from {} to {}", self.relation, tx.id(from)?, to.id());
                return Err(Error::not_found(cause).hint(format!("item show {}", to.id())));
            }
            if removed && self.relation == Relation::Blocks {
                for earlier in open_behind_cancelled(tx, from)?.into_iter().filter(|it| !to.spec.after.contains(it)) {
                    add(tx, earlier, Relation::Blocks, to.key)?;
                }
            }
            let link = LinkView::new(tx, from, self.relation.word(), to.key)?;
            Ok(Linked { link, removed, item: ItemView::at(tx, to.key)?, unlocked: Unlocked::by(tx)? })
        })
    }
}

impl Operation for AddLink {
    type Reply = Linked;

    fn run(self, session: &Session) -> Result<Linked> {
        self.ends.change(session, false)
    }
}

impl Operation for RemoveLink {
    type Reply = Linked;

    fn run(self, session: &Session) -> Result<Linked> {
        self.ends.change(session, true)
    }
}

/// What an item that was cancelled still waited for. Whoever goes on without it stays after those.
fn open_behind_cancelled(map: &Map, key: Key) -> Result<Vec<Key>> {
    let (mut open, mut seen, mut next) = (Vec::new(), BTreeSet::new(), vec![key]);
    while let Some(one) = next.pop() {
        match map.status(one)?.filter(|_| seen.insert(one)) {
            Some(Status::Cancelled) => next.extend(map.unmet_blockers(one)?),
            Some(_) if one != key => open.push(one),
            _ => {}
        }
    }
    Ok(open)
}

fn exists(map: &Map, from: Key, relation: Relation, to: Key) -> Result<bool> {
    let spec = map.get(to)?.item.spec;
    Ok(if relation == Relation::Blocks { spec.after } else { spec.related }.contains(&from))
}

/// Adding a link that is there records it again, so that it outlives a removal made elsewhere meanwhile.
pub fn add(tx: &mut Tx, from: Key, relation: Relation, to: Key) -> Result<()> {
    tx.put(to, Link { from, relation })?;
    if relation == Relation::Blocks { rules::ensure_no_loop(tx, to) } else { Ok(()) }
}

/// Tells whether there was such a link.
pub fn remove(tx: &mut Tx, from: Key, relation: Relation, to: Key) -> Result<bool> {
    let existed = exists(tx, from, relation, to)?;
    if existed {
        let history = tx.history(to)?;
        let seen = history.live::<Link>().filter(|(_, link)| **link == Link { from, relation });
        tx.put_replacing(to, Unlink { from, relation }, seen.map(|(record, _)| record.id).collect())?;
    }
    Ok(existed)
}
