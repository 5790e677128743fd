//! The promises, stated over raw records as docs/format.md describes them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::reader::Records;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Promise {
    Convergence,
    NothingLost,
    OneOwner,
    Gates,
    SecretsStayGone,
    NoInternalError,
}

#[derive(Debug)]
pub struct Broken(pub Promise, #[expect(dead_code, reason = "it is printed")] pub String);

pub type Checked = Result<(), Broken>;

pub fn require(holds: bool, promise: Promise, detail: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Broken(promise, detail())) }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The hash in a record's name, or that of the record whose stub it is.
fn identity<'a>(path: &'a str, fields: &'a Value) -> &'a str {
    fields["stands_for"].as_str().unwrap_or_else(|| path.rsplit(['-', '.']).nth(1).unwrap())
}

/// Each of `earlier` is still there, or was redacted and has a stub.
pub fn nothing_lost(earlier: &Records, later: &Records) -> Checked {
    earlier.iter().filter(|(path, _)| !later.contains_key(*path)).try_for_each(|(path, fields)| {
        let is_marked =
            later.values().any(|it| it["kind"] == "redaction" && strings(&it["paths"]).any(|it| it == path));
        let has_stub = later.values().any(|it| it["stands_for"] == identity(path, fields));
        require(is_marked && has_stub, Promise::NothingLost, || path.clone())
    })
}

/// The records of each item, with whether each is live: no other replaces it.
pub struct Items<'a>(BTreeMap<&'a str, Vec<(&'a Value, bool)>>);

#[derive(Debug, Clone, Copy, PartialEq)]
enum End {
    Open,
    Closed,
    Cancelled,
}

impl<'a> Items<'a> {
    pub fn of(records: &'a Records) -> Self {
        let key = |path: &'a str| path.strip_prefix("items/")?.split('/').nth(2);
        let replaced = records.iter().flat_map(|(path, it)| strings(&it["replaces"]).map(move |id| (key(path), id)));
        let (replaced, mut items) = (BTreeSet::from_iter(replaced), BTreeMap::<_, Vec<_>>::new());
        for (path, fields) in records {
            let is_live = !replaced.contains(&(key(path), identity(path, fields)));
            key(path).inspect(|key| items.entry(*key).or_default().push((&**fields, is_live)));
        }
        Self(items)
    }

    fn live(&self, key: &str, kind: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.get(key).into_iter().flatten().filter(move |(it, is_live)| *is_live && it["kind"] == kind).map(|it| it.0)
    }

    /// The items whose `field` names `key`.
    fn naming(&self, field: &'static str, key: &str) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied().filter(move |other| self.live(other, "item").any(|spec| spec[field] == key))
    }

    fn is_gated(&self, key: &str) -> bool {
        self.naming("parent", key).chain(self.naming("reviews", key)).any(|held| self.end(held) == End::Open)
            || self.live(key, "approval").any(|approval| approval["status"] != "approved")
    }

    fn end(&self, key: &str) -> End {
        let is_closing = self.has(key, "close") || self.has(key, "verdict");
        if self.has(key, "cancel") && !is_closing {
            End::Cancelled
        } else if (is_closing || self.naming("parent", key).next().is_some()) && !self.is_gated(key) {
            End::Closed
        } else {
            End::Open
        }
    }

    fn waits(&self, key: &str) -> bool {
        let spec = self.live(key, "item").next().unwrap();
        let original = strings(&spec["after"]).filter(|from| self.live(key, "unlink").all(|it| it["from"] != *from));
        let mut blockers = original.chain(self.live(key, "link").filter_map(|link| link["from"].as_str()));
        blockers.any(|blocker| self.end(blocker) != End::Closed)
            || spec["parent"].as_str().is_some_and(|it| self.waits(it))
    }

    pub fn confirmed_owners(&self, key: &str) -> BTreeSet<&'a str> {
        self.live(key, "pick").filter(|pick| pick["confirmed"] == true).filter_map(|pick| pick["by"].as_str()).collect()
    }

    pub fn has(&self, key: &str, kind: &'static str) -> bool {
        self.live(key, kind).next().is_some()
    }

    pub fn is_picked_by(&self, key: &str, worker: &str) -> bool {
        self.live(key, "pick").any(|pick| pick["by"] == worker)
    }

    pub fn has_held_close(&self) -> bool {
        self.0.keys().any(|key| self.has(key, "close") && self.is_gated(key))
    }

    pub fn one_owner_each(&self) -> Checked {
        self.0.keys().try_for_each(|key| {
            let owners = self.confirmed_owners(key);
            require(owners.len() <= 1, Promise::OneOwner, || format!("{key} belongs to {owners:?}"))
        })
    }

    pub fn may_be_picked(&self, key: &str) -> Checked {
        require(!self.waits(key) && self.end(key) == End::Open, Promise::Gates, || format!("{key} was picked"))
    }

    pub fn may_be_closed(&self, key: &str) -> Checked {
        require(!self.is_gated(key), Promise::Gates, || format!("{key} was closed past a gate"))
    }

    /// `shown` is the library's list of items.
    pub fn agree_with(&self, shown: &[Value]) -> Checked {
        require(shown.len() == self.0.len(), Promise::NothingLost, || format!("{} items are shown", shown.len()))?;
        shown.iter().try_for_each(|item| {
            let (key, status) = (key_of(item), item["status"].as_str().unwrap());
            let is_right = match (status, self.end(key)) {
                ("closed" | "closed_partial", end) => end == End::Closed,
                ("cancelled", end) => end == End::Cancelled,
                ("ready", end) => end == End::Open && !self.waits(key) && !self.has(key, "pick"),
                (_, end) => end == End::Open,
            };
            require(is_right, Promise::Gates, || format!("{key} is shown as {status}"))?;
            let is_rejected = |review: &&str| self.live(review, "verdict").any(|it| it["verdict"] != "complete");
            let (reviews, rejected) =
                (self.naming("reviews", key).count(), self.naming("reviews", key).filter(is_rejected));
            require(reviews == 0 || rejected.count() < reviews, Promise::Gates, || {
                format!("no review of {key} follows a rejection")
            })
        })
    }
}

pub fn key_of(item: &Value) -> &str {
    item["id"].as_str().unwrap().rsplit('-').next().unwrap()
}
