//! Which assigned items a runner takes.

use crate::error::Result;
use crate::model::{Key, Status};
use crate::store::Map;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A runner spends its user's money, so by default it takes only what that user assigned.
    User(String),
    Plan(Key),
    Items(Vec<Key>),
    Any,
}

impl Scope {
    /// Those that have not ended, in the order of picking.
    pub fn assigned(&self, map: &Map) -> Result<Vec<(Key, Status)>> {
        match self {
            Self::User(user) => map.assigned(Some(user), None),
            Self::Plan(plan) => map.assigned(None, Some(*plan)),
            Self::Items(keys) => Ok(map.assigned(None, None)?.into_iter().filter(|it| keys.contains(&it.0)).collect()),
            Self::Any => map.assigned(None, None),
        }
    }
}
