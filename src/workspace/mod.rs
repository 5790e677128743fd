//! Checkouts, the target, a change's commits, state folders and their locks. It knows nothing of the map.

mod link;
mod lock_file;
mod origin;
mod places;
mod program;
mod target;

pub use link::made_from;
pub use lock_file::LockFile;
pub use origin::{MIRROR_REFS, Origin, Swap};
pub use places::Places;
pub use program::this_program;
pub use target::{Compass, Reach, Target, remember_first_branch, rules_file};
