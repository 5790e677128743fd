//! Commits, trees and indexes of code, as the runner needs them.

mod branches;
mod commits;
mod diff;
mod entries;
mod folder;
mod lfs;
mod making;
mod own_commit;
mod rewrite;

pub use commits::is_branch_name;
pub use diff::{DiffLayout, Sides, Uncommitted};
pub use entries::{Delta, IndexEntry, Mode, config_value, nul_separated, paths};
pub use folder::{Folder, Untracked, UntrustedRepo};
pub use making::{OLDEST_FOR_LANDING, Replay};
