//! Whether a runner started the caller, and for what.

use crate::model::Key;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    /// A person, or an agent that no runner started.
    #[default]
    Independent,
    /// A runner's agent that makes this item.
    Maker(Key),
    /// A runner's agent in any other role.
    OtherAgent,
}

impl Caller {
    /// From the agent contract's `PLANR_ROLE` and `PLANR_ITEM`. Either is empty where it is not set.
    pub fn from_contract(role: &str, item: &str) -> Self {
        match (role, Key::of_id(item)) {
            ("", _) => Self::Independent,
            ("maker", Some(item)) => Self::Maker(item),
            _ => Self::OtherAgent,
        }
    }

    pub fn is_runners_agent(self) -> bool {
        self != Self::Independent
    }

    /// The item that it makes.
    pub fn own_item(self) -> Option<Key> {
        if let Self::Maker(item) = self { Some(item) } else { None }
    }
}
