//! A log of bounded size that several processes append to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

/// Once `name.log` is full it replaces `name.old.log`, and a new one begins.
pub struct LogFile {
    pub path: PathBuf,
    pub max_bytes: u64,
}

impl LogFile {
    /// The file is opened for each line, since another process may have rotated it.
    pub fn append(&self, line: &str) -> io::Result<()> {
        let open = || File::options().read(true).create(true).append(true).open(&self.path);
        let mut file =
            open().or_else(|_| self.path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| open()))?;
        file.write_all(line.as_bytes())?;
        let is_full = |metadata: io::Result<fs::Metadata>| metadata.is_ok_and(|it| it.len() >= self.max_bytes);
        // The second look is under the lock, or two writers could both rotate and lose the full file.
        if is_full(file.metadata()) && file.try_lock().is_ok() && is_full(self.path.metadata()) {
            fs::rename(&self.path, self.path.with_extension("old.log"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_lines_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile { path: folder.path().join("logs/runner.log"), max_bytes: 9 };
        (10..21).for_each(|number| log.append(&format!("{number}\n")).unwrap());
        let read = |name: &str| fs::read_to_string(folder.path().join("logs").join(name)).unwrap();
        assert_eq!([read("runner.old.log"), read("runner.log")], ["16\n17\n18\n", "19\n20\n"]);
        assert_eq!(folder.path().join("logs").read_dir().unwrap().count(), 2);
    }
}
