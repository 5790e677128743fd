//! Finding the part of an Actions job's log that says why it failed.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// Far more than a maker is given, so that a secret of many lines is still whole when it is masked.
const KEPT_BYTES: usize = 64 << 10;
const LINE_BYTES: u64 = 2000;

/// The last lines up to the last error, as plain text. What follows that is the job's cleaning up.
pub fn end(mut log: impl BufRead) -> io::Result<String> {
    let (mut to_error, mut since) = (Tail::default(), Tail::default());
    while let Some(line) = next_line(&mut log)? {
        let is_error = line.starts_with("##[error]");
        since.push(line);
        if is_error {
            std::mem::take(&mut since).lines.into_iter().for_each(|line| to_error.push(line));
        }
    }
    let tail = if to_error.lines.is_empty() { since } else { to_error };
    Ok(Vec::from(tail.lines).join("\n").trim().to_owned())
}

fn next_line(log: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if log.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if !bytes.ends_with(b"\n") && log.skip_until(b'\n')? > 0 {
        // The cut falls between words, since half of a secret would not be recognized.
        bytes.truncate(bytes.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
        bytes.extend(" …".bytes());
    }
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}').trim_end();
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    let text = if OffsetDateTime::parse(first, &Rfc3339).is_ok() { rest } else { text };
    Ok(Some(anstream::adapter::strip_str(text).to_string()))
}

#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    bytes: usize,
}

impl Tail {
    fn push(&mut self, line: String) {
        self.bytes += line.len() + 1;
        self.lines.push_back(line);
        while self.bytes > KEPT_BYTES {
            self.bytes -= self.lines.pop_front().map_or(self.bytes, |line| line.len() + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn times_colours_and_the_cleaning_up_are_left_out() {
        let at = "2026-03-10T08:00:00.1234567Z";
        let log = format!(
            "\u{feff}{at} \u{1b}[31mFAILED\u{1b}[0m greets\r\n{at}\n{at}   left: {}\n{at} ##[error]Exit 1.\n{at} Post job.",
            "x".repeat(5000)
        );
        assert_eq!(end(log.as_bytes()).unwrap(), "FAILED greets\n\n  left: …\n##[error]Exit 1.");
        assert_eq!(end(&b"no error, and \xff no end"[..]).unwrap(), "no error, and \u{fffd} no end");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_log_ends_with_its_last_error_and_is_bounded(before in 0..3000usize, after in 0..3000usize, width in 0..90usize) {
            let noise = |lines| format!("{}\n", "é".repeat(width)).repeat(lines);
            let log = format!("##[error]First\n{}Cause\n##[error]Last\n{}", noise(before), noise(after));
            let end = end(log.as_bytes()).unwrap();
            prop_assert!(end.ends_with("Cause\n##[error]Last") && end.len() <= KEPT_BYTES);
        }
    }
}
