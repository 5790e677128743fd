//! Noticing that something else has written to the cache, which SQLite cannot: it has no checksums for its pages.
//!
//! Our own writes go to the WAL, which has checksums. The main file changes only when it is made and at a
//! checkpoint, both under the write lock, and its size and mtime are saved then.

use std::fs;
use std::path::Path;

const EXTENSION: &str = "fingerprint";

fn current(cache: &Path) -> Option<String> {
    let file = cache.metadata().ok()?;
    Some(format!("{} {:?}", file.len(), file.modified().ok()?))
}

/// A fingerprint that cannot be saved costs a rebuild, and nothing else.
pub fn save(cache: &Path) {
    let _ = fs::write(cache.with_extension(EXTENSION), current(cache).unwrap_or_default());
}

pub fn matches(cache: &Path) -> bool {
    current(cache)
        .is_some_and(|now| fs::read_to_string(cache.with_extension(EXTENSION)).is_ok_and(|saved| saved == now))
}
