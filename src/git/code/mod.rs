//! Commits and trees of code, as the runner needs them.

mod commits;

pub use commits::is_branch_name;
