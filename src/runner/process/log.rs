use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// How many bytes one command may add to its log before only the tail is kept.
pub const LOG_LIMIT: usize = 8 << 20;
const TAIL_LIMIT: usize = 8 << 10;

/// A command's output: the start of it in a file, the end of it in memory.
pub struct Log {
    file: Option<File>,
    /// Marks where this command carries on after another that writes to the file at the same time.
    title: Option<String>,
    /// The file's length after our last write.
    end: Option<u64>,
    seen: usize,
    tail: VecDeque<u8>,
}

impl Log {
    pub fn open(path: Option<&Path>, title: Option<String>) -> Result<Self> {
        let open = |path: &Path| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().create(true).read(true).append(true).open(path)
        };
        let file = path.map(|path| open(path).with_context(|| format!("cannot open the log {}", path.display())));
        Ok(Self { file: file.transpose()?, title, end: None, seen: 0, tail: VecDeque::new() })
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
        // A log that cannot be written is no reason to end an agent's work.
        let _ = self.try_append(bytes);
    }

    fn try_append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(file) = self.file.as_mut().filter(|_| !bytes.is_empty()) else { return Ok(()) };
        let length = file.metadata()?.len();
        if let Some(title) = self.title.as_ref().filter(|_| length > 0 && self.end != Some(length)) {
            let mut before = Vec::new();
            file.seek(SeekFrom::Start(length.saturating_sub(200))).and_then(|_| file.read_to_end(&mut before))?;
            let before = String::from_utf8_lossy(&before);
            if !before.lines().next_back().is_some_and(|line| line.starts_with(&format!("== {title}"))) {
                let line_end = if before.ends_with('\n') { "" } else { "\n" };
                file.write_all(format!("{line_end}== {title}, continued\n").as_bytes())?;
            }
        }
        file.write_all(bytes)?;
        self.end = Some(file.stream_position()?);
        Ok(())
    }
}
