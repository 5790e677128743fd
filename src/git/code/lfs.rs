//! Uploading the content of Git LFS files, which LFS itself does only from the user's pre-push hook.

use std::path::PathBuf;

use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};

/// By the specification of LFS, a pointer is shorter.
const POINTER_BYTES: u64 = 1024;

impl Repo {
    pub fn lfs_objects(&self) -> PathBuf {
        self.common_dir().join(self.config("lfs.storage").as_deref().unwrap_or("lfs")).join("objects")
    }

    /// Uploads what the pointers that `commit` adds to `base` stand for, as far as this clone has it.
    pub fn push_lfs(&self, remote: &str, base: Oid, commit: Oid) -> Result<()> {
        let objects = self.lfs_objects();
        if !objects.exists() {
            return Ok(());
        }
        let files = self.deltas(base, commit)?.into_iter().filter(|it| it.new.0.is_file()).map(|it| it.new.1);
        let small = files.filter(|id| self.object_size(*id).is_ok_and(|size| size < POINTER_BYTES));
        let is_here = |id: &String| objects.join(&id[..2]).join(&id[2..4]).join(id).exists();
        let ids: Vec<_> = small.filter_map(|id| pointed_to(&self.blob(id).ok()?)).filter(is_here).collect();
        for some in ids.chunks(500) {
            // It gets no time limit, since LFS gives up on a silent server by itself.
            let git = self.git().without_prompts().args(self.unattended());
            let output = git.args(["lfs", "push", "--object-id", remote]).args(some).output()?;
            if !output.succeeded() {
                let cause = format!("cannot upload its Git LFS files to {remote}: {}", output.cause());
                return Err(Error::new(Code::Forbidden, cause));
            }
        }
        Ok(())
    }
}

fn pointed_to(pointer: &[u8]) -> Option<String> {
    let pointer = str::from_utf8(pointer).ok()?.strip_prefix("version https://git-lfs")?;
    let id = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}
