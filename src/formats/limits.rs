//! Past these, a file is refused.

/// Of one file after unpacking, or of all the files of a folder.
pub const BYTES: usize = 256 << 20;
pub const TASKS: usize = 200_000;
pub const LINKS: usize = 2_000_000;
/// Levels of tasks within tasks.
pub const DEPTH: usize = 64;
/// A longer title is cut, and kept whole in the description.
pub const TITLE_CHARS: usize = 300;
