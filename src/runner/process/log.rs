use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// How many bytes one command may add to its log before only the tail is kept.
pub const LOG_LIMIT: usize = 8 << 20;
const TAIL_LIMIT: usize = 8 << 10;

/// A command's output: the start of it in a file, the end of it in memory.
pub struct Log {
    file: Option<File>,
    seen: usize,
    tail: VecDeque<u8>,
}

impl Log {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().create(true).append(true).open(path)
        };
        let file = path.map(|path| open(path).with_context(|| format!("cannot open the log {}", path.display())));
        Ok(Self { file: file.transpose()?, seen: 0, tail: VecDeque::new() })
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let room = LOG_LIMIT.saturating_sub(self.seen);
        self.append(&bytes[..room.min(bytes.len())]);
        self.seen = self.seen.saturating_add(bytes.len());
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL_LIMIT)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_LIMIT));
    }

    /// Completes the file and returns the tail as plain text.
    pub fn finish(mut self) -> String {
        let tail = Vec::from(std::mem::take(&mut self.tail));
        let unwritten = self.seen.saturating_sub(LOG_LIMIT);
        if unwritten > tail.len() {
            self.append(format!("\n[{} bytes of output left out]\n", unwritten - tail.len()).as_bytes());
        }
        self.append(&tail[tail.len().saturating_sub(unwritten)..]);
        if tail.last().is_some_and(|last| *last != b'\n') {
            self.append(b"\n");
        }
        anstream::adapter::strip_str(&String::from_utf8_lossy(&tail)).to_string()
    }

    fn append(&mut self, bytes: &[u8]) {
        if let Some(file) = &mut self.file {
            // A log that cannot be written is no reason to end an agent's work.
            let _ = file.write_all(bytes);
        }
    }
}
