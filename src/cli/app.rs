//! One run of the program: its session, its input files and its two output streams.

use std::cell::{Cell, OnceCell};
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;

use super::screen::{BAD, DIM, Render, Screen, WARN};
use super::{Global, confined};
use crate::error::{Code, Error, Result};
use crate::formats::{TextFile, limits};
use crate::git::Network;
use crate::ops::{Caller, Operation, Session, Setting};

pub struct App {
    global: Global,
    session: OnceCell<Session>,
    status: Cell<u8>,
    /// A person at a terminal had records that were not on their way when this command began.
    was_behind: Cell<bool>,
}

impl App {
    pub(super) fn new(global: Global) -> Self {
        if global.no_color {
            anstream::ColorChoice::Never.write_global();
        }
        Self { global, session: OnceCell::new(), status: Cell::new(0), was_behind: Cell::new(false) }
    }

    pub fn wants_json(&self) -> bool {
        self.global.json
    }

    pub fn setting(&self) -> Result<Setting> {
        let worker = std::env::var("PLANR_WORKER_ID").ok();
        let variable = |name| std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        let caller = Caller::from_contract(&variable("PLANR_ROLE"), &variable("PLANR_ITEM"));
        let (db, is_confined) = (self.global.db.clone().or_else(confined::runners_db), confined::is_relayed());
        Ok(Setting { dir: std::env::current_dir()?, db, worker, caller, is_confined })
    }

    pub fn session(&self) -> Result<&Session> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let session = Session::open(&self.setting()?)?;
        if self.is_attended() {
            self.was_behind.set(session.unsent() > 0 && !session.store.is_exchanging());
            // A person may have a password to type, and can press Ctrl-C.
            session.store.set_network(Network { timeout: Duration::from_secs(120), deadline: None, may_prompt: true });
        }
        Ok(self.session.get_or_init(|| session))
    }

    fn is_attended(&self) -> bool {
        io::stdin().is_terminal() && !self.global.json
    }

    /// Sends what a person at a terminal has written, and tells them if earlier work has not got through.
    pub(super) fn finish(&self) {
        let Some(session) = self.session.get().filter(|it| it.is_person() && self.is_attended()) else { return };
        let unsent = if self.was_behind.get() { session.unsent() } else { 0 };
        session.share_behind();
        if unsent > 0 {
            self.remark(|screen| screen.unsent(unsent));
        }
    }

    /// Runs an operation and shows its reply.
    pub fn answer<T: Operation<Reply: Render>>(&self, operation: T) -> Result<()> {
        self.show(&operation.run(self.session()?)?)
    }

    pub fn show<T: Render + Serialize>(&self, reply: &T) -> Result<()> {
        if !self.global.json {
            self.print(|screen| reply.render(screen))?;
            self.tell_notices();
            return Ok(());
        }
        match self.session.get() {
            Some(session) => print_json(&session.with_notices_and_mail(reply)),
            None => print_json(reply),
        }
    }

    /// Draws on standard output.
    pub fn print(&self, draw: impl FnOnce(&mut Screen)) -> Result<()> {
        let mut screen = Screen::default();
        draw(&mut screen);
        self.was_behind.update(|was_behind| was_behind && !screen.has_told_unsent);
        unless_closed(anstream::stdout().write_all(screen.as_str().as_bytes()))
    }

    /// Draws on standard error.
    pub fn remark(&self, draw: impl FnOnce(&mut Screen)) {
        let mut screen = Screen::default();
        draw(&mut screen);
        let _ = anstream::stderr().write_all(screen.as_str().as_bytes());
    }

    pub fn tell_notices(&self) {
        for notice in self.session.get().map(Session::take_notices_and_mail).unwrap_or_default() {
            self.remark(|screen| screen.styled(WARN, "note: ").text(notice).end());
        }
    }

    pub(super) fn fail(&self, error: &Error) {
        self.status.set(1);
        if self.global.json {
            let reply = serde_json::json!({ "error": error });
            let _ = self
                .session
                .get()
                .map_or_else(|| print_json(&reply), |it| print_json(&it.with_notices_and_mail(&reply)));
            return;
        }
        self.tell_notices();
        self.tell_error(error);
    }

    pub fn tell_error(&self, error: &Error) {
        self.remark(|screen| {
            screen.styled(BAD, "error: ").block("", &error.message);
            if let Some(hint) = &error.hint {
                screen.styled(DIM, "  try: ").command(hint).end();
            }
        });
    }

    /// A command that has answered can still exit with a failure, as a check that found something does.
    pub fn set_exit_status(&self, status: u8) {
        self.status.set(status);
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        self.status.get().into()
    }
}

/// A text file that the user names; `-` is standard input.
pub fn read_text(path: &Path) -> Result<TextFile> {
    confined::admit_file(path)?;
    let (name, mut bytes) = (path.to_string_lossy(), Vec::new());
    let most = limits::BYTES as u64 + 1;
    let read = match &*name {
        "-" => io::stdin().take(most).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)),
    };
    read.map_err(|error| {
        let code = if error.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::BadRequest };
        Error::new(code, format!("cannot read {name}: {error}"))
    })?;
    TextFile::decode(&name, bytes).map_err(|error| Error::new(Code::ParseError, error.to_string()))
}

/// Indented for a person, and compact for a program or an agent, which pays by the token.
pub fn print_json(reply: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = if io::stdout().is_terminal() {
        // JSON escapes the control characters of ASCII, but a terminal obeys more than those.
        let escape = |c: char| if c > '~' && c.is_control() { format!("\\u{:04x}", c as u32) } else { c.to_string() };
        out.write_all(serde_json::to_string_pretty(reply)?.chars().map(escape).collect::<String>().as_bytes())
    } else {
        serde_json::to_writer(&mut out, reply).map_err(io::Error::from)
    };
    unless_closed(written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()))
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn unless_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
