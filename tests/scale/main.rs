//! What keeps commands quick on large maps and with many workers must change no answer.

#[path = "../support/mod.rs"]
mod support;

mod objects;
mod outlook;
mod pushes;
mod search;
