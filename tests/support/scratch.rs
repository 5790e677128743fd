//! Where tests keep their repositories.

use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

const MEMORY: &str = "/dev/shm";
const ROOM: u64 = 4 << 30;

/// In memory if there is room and scripts can run there, since flushing to a disk takes much of a test's time.
/// `TMPDIR` overrides that.
pub fn folder() -> TempDir {
    let fits = statvfs(MEMORY)
        .is_ok_and(|it| it.f_bavail * it.f_frsize >= ROOM && !it.f_flag.contains(StatVfsMountFlags::NOEXEC));
    if fits && std::env::var_os("TMPDIR").is_none() { TempDir::new_in(MEMORY) } else { TempDir::new() }.unwrap()
}
