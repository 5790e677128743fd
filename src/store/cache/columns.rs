//! How the model's types are kept in columns, and conditions put together from them.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};

use crate::model::{Item, Key, Status, Timestamp};

macro_rules! stored_as_integer {
    ($type:ty, $to:expr, $from:expr) => {
        impl ToSql for $type {
            fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                assign.assign_int($to(*self))
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                $from(value.as_i64()?).ok_or(FromSqlError::InvalidType)
            }
        }
    };
}

stored_as_integer!(Key, |key: Key| key.bits() as i64, |bits| Some(Key::from_bits(bits as u64)));
stored_as_integer!(Timestamp, Timestamp::millis, |millis| Some(Timestamp::from_millis(millis)));
stored_as_integer!(Status, |status| status as i64, |place| Status::ALL.get(place as usize).copied());

impl FromSql for Item {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}

/// Statuses as an SQL list. As literals, they let SQLite choose a partial index.
pub fn status_list(statuses: impl IntoIterator<Item = Status>) -> String {
    statuses.into_iter().map(|status| (status as u8).to_string()).collect::<Vec<_>>().join(", ")
}

pub fn unsettled() -> String {
    status_list(Status::ALL.iter().copied().filter(|status| !status.is_settled()))
}

/// SQLite's `LIMIT`, where -1 is none.
pub fn limit(limit: Option<usize>) -> i64 {
    limit.map_or(-1, |limit| i64::try_from(limit).unwrap_or(i64::MAX))
}

/// A `WHERE` clause with its values.
#[derive(Default)]
pub struct Conditions {
    clauses: Vec<String>,
    values: Vec<Box<dyn ToSql>>,
}

impl Conditions {
    pub fn require(&mut self, clause: impl Into<String>) {
        self.clauses.push(clause.into());
    }

    /// Requires `clause`, which has one `?`, if there is a value for it.
    pub fn given(&mut self, clause: &str, value: Option<impl ToSql + 'static>) {
        if let Some(value) = value {
            self.require(clause);
            self.values.push(Box::new(value));
        }
    }

    pub fn sql(&self) -> String {
        if self.clauses.is_empty() { "1".to_owned() } else { self.clauses.join(" AND ") }
    }

    pub fn values(&self) -> impl rusqlite::Params {
        rusqlite::params_from_iter(&self.values)
    }
}
