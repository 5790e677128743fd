use std::io::{ErrorKind, PipeReader, Read};
use std::sync::mpsc::SyncSender;
use std::thread;

use super::Event;
use super::log::Log;

/// A listener gets no more of one line than this.
const LINE_LIMIT: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// Reads a command's output as it comes.
pub trait Listener {
    /// What to log for this line, if anything.
    fn line(&mut self, stream: Stream, line: &str) -> Option<String>;

    /// Whether to end the command now.
    fn has_heard_enough(&self) -> bool {
        false
    }
}

/// Sends what arrives on `pipe` to `events`, from a thread of its own.
pub(super) fn forward(stream: Stream, mut pipe: PipeReader, events: SyncSender<Event>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return events.send(Event::Closed(stream)),
                Ok(length) => events.send(Event::Output(stream, buffer[..length].to_vec()))?,
            }
        }
    });
}

/// Takes a command's output to its log, through the listener if there is one.
pub(super) struct Output<'a> {
    log: Log,
    listener: Option<&'a mut dyn Listener>,
    unfinished_lines: [Vec<u8>; 2],
    open_pipes: usize,
}

impl<'a> Output<'a> {
    pub fn new(log: Log, listener: Option<&'a mut dyn Listener>, open_pipes: usize) -> Self {
        Self { log, listener, unfinished_lines: Default::default(), open_pipes }
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Output(_, bytes) if self.listener.is_none() => self.log.write(&bytes),
            Event::Output(stream, bytes) => {
                for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                    let line = &mut self.unfinished_lines[stream as usize];
                    line.extend(piece.iter().take(LINE_LIMIT - line.len()));
                    if piece.ends_with(b"\n") {
                        self.end_line(stream);
                    }
                }
            }
            Event::Closed(stream) => {
                self.end_line(stream);
                self.open_pipes -= 1;
            }
            Event::Exited(_) | Event::Wake => {}
        }
    }

    fn end_line(&mut self, stream: Stream) {
        let line = std::mem::take(&mut self.unfinished_lines[stream as usize]);
        if !line.is_empty()
            && let Some(listener) = &mut self.listener
            && let Some(shown) = listener.line(stream, String::from_utf8_lossy(&line).trim_end())
        {
            self.log.write(format!("{shown}\n").as_bytes());
        }
    }

    pub fn is_open(&self) -> bool {
        self.open_pipes > 0
    }

    pub fn has_heard_enough(&self) -> bool {
        self.listener.as_ref().is_some_and(|listener| listener.has_heard_enough())
    }

    pub fn finish(self) -> String {
        self.log.finish()
    }
}
