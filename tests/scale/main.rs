//! What keeps commands quick on large maps and with many workers must change no answer.

#[path = "../support/mod.rs"]
mod support;

mod graph_summary;
#[cfg(target_os = "linux")]
mod lists;
mod objects;
mod pushes;
mod search;
