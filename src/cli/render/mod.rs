//! Each reply's form for people.

mod everyday;
mod items;
mod map;
mod memory;
pub mod parts;
mod plans;
mod project;
mod review;
mod transfer;
mod work;
