//! The items that runners are asked to see through.

use super::Map;
use super::columns::status_list;
use crate::error::Result;
use crate::model::outcome::Assign;
use crate::model::record::Kind;
use crate::model::{Key, Status};

impl Map<'_> {
    /// The unsettled ones, in the order of picking: all of them, or those of one user or plan.
    pub fn assigned(&self, user: Option<&str>, plan: Option<Key>) -> Result<Vec<(Key, Status)>> {
        let unsettled = status_list(Status::ALL.iter().copied().filter(|status| !status.is_settled()));
        let sql = format!(
            "SELECT key, status FROM items
             WHERE key IN (SELECT key FROM records WHERE kind = ?1 AND (?2 IS NULL OR tag = ?2))
             AND +status IN ({unsettled}) AND (?3 IS NULL OR plan = ?3) ORDER BY rank, created, position, key"
        );
        self.every(&sql, rusqlite::params![Assign::NAME, user, plan], |row| row.try_into())
    }

    /// The items that were opened as follow-ups, and that anyone could pick.
    pub fn ready_follow_ups(&self) -> Result<Vec<Key>> {
        let sql = format!(
            "SELECT key FROM items
             WHERE key IN (SELECT key FROM records INDEXED BY records_of_follow_ups WHERE kind = 'item' AND tag IS NOT NULL)
             AND +status = {} ORDER BY rank, created, position, key",
            status_list([Status::Ready])
        );
        self.values(&sql, [])
    }
}
