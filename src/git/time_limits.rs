//! Reading what git prints, and giving up on it once its time is over or its remote has gone silent.

use std::io::Read;
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::error::{Code, Error, Result};

/// How often the copy of an arriving pack is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The end of a pack that git has sent may still be in the buffers of ssh, curl or the kernel, which hold this much.
const BUFFERED_KIB: f64 = 4096.0;
/// Those buffers are given one more limit of silence for each this much in them.
const KIB_PER_LIMIT: f64 = 128.0;

#[derive(Default)]
pub(super) struct TimeLimits {
    pub total: Option<Duration>,
    pub silence: Option<Duration>,
    /// Where git copies a pack as it arrives. Its progress meter would not show a pack of few objects.
    pub pack_copy: Option<NamedTempFile>,
}

#[derive(Clone, Copy)]
enum Stream {
    Out,
    Err,
}

impl TimeLimits {
    /// Git's standard output and standard error.
    pub fn read_output(&self, git: &mut Child) -> Result<(Vec<u8>, Vec<u8>)> {
        let (sender, pieces) = mpsc::channel();
        forward(git.stdout.take(), Stream::Out, sender.clone());
        forward(git.stderr.take(), Stream::Err, sender);
        let (mut stdout, mut stderr, began) = (Vec::new(), Vec::new(), Instant::now());
        let (mut heard, mut silence) = (began, self.silence);
        loop {
            let limits = [(self.total, began), (silence, heard)];
            let limits = limits.into_iter().filter_map(|(limit, since)| Some((limit?, since.elapsed())));
            let (limit, used) =
                limits.min_by_key(|(it, used)| it.saturating_sub(*used)).unwrap_or((POLL_INTERVAL, Duration::ZERO));
            match pieces.recv_timeout(limit.saturating_sub(used).min(POLL_INTERVAL)) {
                Ok((Stream::Out, None)) | Err(RecvTimeoutError::Disconnected) => break,
                Ok((Stream::Out, Some(piece))) => stdout.extend(piece),
                Ok((Stream::Err, Some(piece))) => {
                    stderr.extend(piece);
                    silence = self.silence.map(|it| it.saturating_mul(1 + limits_to_drain(&stderr)));
                }
                Err(RecvTimeoutError::Timeout) if self.has_pack_grown() => {}
                Err(RecvTimeoutError::Timeout) if used >= limit => return Err(no_answer(limit)),
                _ => continue,
            }
            heard = Instant::now();
            if let Some(total) = self.total.filter(|total| began.elapsed() > *total) {
                return Err(no_answer(total));
            }
        }
        // An ssh that stays behind to share its connection keeps this pipe open.
        let end = Instant::now() + Duration::from_millis(500);
        while let Ok((_, Some(piece))) = pieces.recv_timeout(end.saturating_duration_since(Instant::now())) {
            stderr.extend(piece);
        }
        Ok((stdout, stderr))
    }

    /// Whether any bytes came since the last look. They are dropped, so that no pack is on the disk twice.
    fn has_pack_grown(&self) -> bool {
        let grown = self.pack_copy.iter().find(|copy| copy.path().metadata().is_ok_and(|it| it.len() > 0));
        grown.is_some_and(|copy| std::fs::write(copy, "").is_ok())
    }
}

fn no_answer(limit: Duration) -> Error {
    Error::new(Code::Unreachable, format!("git got no answer in {:.0} s", limit.as_secs_f32()))
}

/// Sends each piece that is read, and then `None`.
fn forward(pipe: Option<impl Read + Send + 'static>, stream: Stream, to: mpsc::Sender<(Stream, Option<Vec<u8>>)>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return to.send((stream, None)),
                Ok(length) => to.send((stream, Some(buffer[..length].to_vec())))?,
            }
        }
    });
}

/// How many more idle timeouts a push gets for what may still be in buffers. It goes by the last progress meter,
/// such as `Writing objects: 100% (9/9), 2.67 MiB | 1.20 MiB/s, done.`
fn limits_to_drain(stderr: &[u8]) -> u32 {
    let recent = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(1024)..]);
    let sent_kib = || {
        let meter = recent.rsplit_once("Writing objects:")?.1;
        let (number, unit) = meter.split_once(", ")?.1.split_once(" |")?.0.split_once(' ')?;
        let power = ["KiB", "MiB", "GiB"].iter().position(|it| *it == unit)?;
        Some(number.parse::<f64>().ok()? * f64::from(1 << (10 * power)))
    };
    (sent_kib().unwrap_or(0.0).min(BUFFERED_KIB) / KIB_PER_LIMIT) as u32
}

/// Whether a line of git's standard error only tells how far a transfer has come.
pub(super) fn is_progress(line: &str) -> bool {
    let line = line.trim_start_matches("remote: ");
    let meters = ["Enumerating", "Counting", "Compressing", "Writing", "Receiving", "Unpacking"];
    line.split_once(" objects:").is_some_and(|(verb, _)| meters.contains(&verb))
        || ["Resolving deltas:", "Checking connectivity", "Delta compression using"]
            .iter()
            .any(|start| line.starts_with(start))
        || (line.starts_with("Total ") && line.contains("(delta "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_push_is_given_time_to_leave_the_buffers() {
        for (sent, limits) in [("215 bytes", 0), ("99.50 KiB", 0), ("1.00 MiB", 8), ("2.50 GiB", 32)] {
            let said =
                format!("Writing objects:  50% (1/2)\rWriting objects: 100% (2/2), {sent} | 9.00 MiB/s, done.\n");
            assert_eq!(limits_to_drain(said.as_bytes()), limits, "{sent}");
        }
        assert_eq!(limits_to_drain(b"Receiving objects: 100% (2/2), 9.00 MiB | 9.00 MiB/s, done.\n"), 0);
    }
}
