//! Noticing that something else has written to the cache, which SQLite cannot: it has no checksums for its pages.
//!
//! Our own writes go to the log, which has checksums. The main file changes only when it is made and at a
//! checkpoint, both under the write lock, and its size and time are noted then.

use std::path::Path;

fn state(cache: &Path) -> Option<String> {
    let file = cache.metadata().ok()?;
    Some(format!("{} {:?}", file.len(), file.modified().ok()?))
}

/// A seal that cannot be written costs a rebuild, and nothing else.
pub fn renew(cache: &Path) {
    let _ = std::fs::write(cache.with_extension("seal"), state(cache).unwrap_or_default());
}

pub fn is_intact(cache: &Path) -> bool {
    state(cache).is_some_and(|state| std::fs::read_to_string(cache.with_extension("seal")).is_ok_and(|it| it == state))
}
