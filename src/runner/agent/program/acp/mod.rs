//! Any program that speaks the Agent Client Protocol, as `acp <command>`.

mod client;
mod updates;

use std::process::ExitStatus;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;
use std::{io, thread};

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::StopReason;
use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedSender};

use super::launch::Launch;
use super::transcript::Transcript;
use crate::runner::agent::prompt::{self, Reply};
use crate::runner::agent::turn::last_words;
use crate::runner::agent::{PROBE_TIMEOUT, Role, Turn, TurnReport};
use crate::runner::process::{Confinement, Exit, Finished, Listener, Process, Stop, Stream};
use client::Request;
use updates::Updates;

/// How long a program gets to exit by itself after the conversation has failed.
const EXITING: Duration = Duration::from_secs(3);

/// The shell text that starts the program, if `setting` asks for the protocol.
pub fn command(setting: &str) -> Option<&str> {
    let (word, line) = setting.split_once(char::is_whitespace).unwrap_or((setting, ""));
    (word == "acp").then(|| line.trim())
}

/// An agent refuses to open a conversation while it is signed out.
pub fn preflight(line: &str, confinement: &Confinement) -> Result<()> {
    ensure!(!line.is_empty(), "`acp` needs the command that starts the agent, as in `acp qwen --acp`");
    let (folder, stop) = (tempfile::tempdir()?, Stop::new());
    let process = Process::shell(line, folder.path()).confined(confinement).timeout(PROBE_TIMEOUT);
    let request = Request { folder: folder.path().to_owned(), ..Request::default() };
    match converse(process, &stop, request, None)? {
        (_, Some(Ok(_))) => Ok(()),
        (_, Some(Err(error))) if error.code == Error::auth_required().code => {
            bail!("`{line}` is signed out; start the program yourself and sign in. It says: {}", words(&error))
        }
        (_, Some(Err(error))) => bail!("`{line}` opens no conversation: {}", words(&error)),
        (finished, None) => bail!(
            "`{line}` does not speak the Agent Client Protocol, for which most programs need an option such as --acp; it {}{}",
            finished.exit,
            last_words(&finished.tail)
        ),
    }
}

pub fn run(line: &str, turn: &Turn) -> Result<TurnReport> {
    let mut launch = Launch::new(turn, prompt::write(turn, Reply::LastMessage)?)?;
    let may_act = matches!(turn.task.role, Role::Maker | Role::Verifier);
    if !may_act {
        launch.prompt += &format!("\n{}\n", client::ONLY_READ);
    }
    let process = turn.supervise(Process::shell(line, &launch.folder))?;
    let request = Request {
        further_folders: launch.further_folders()?.into_iter().map(Into::into).collect(),
        folder: launch.folder,
        server: Some(launch.server),
        prompt: Some(launch.prompt),
        may_act,
    };
    let mut transcript = Transcript::new(None, turn);
    let (mut finished, answer) = converse(process, turn.stop, request, Some(&mut transcript))?;
    // The program would wait for another prompt, so it was stopped once it had answered.
    if answer.is_some() {
        finished.exit = Exit::Status(ExitStatus::default());
    }
    match answer {
        Some(Ok(StopReason::EndTurn)) => {}
        Some(Ok(reason)) => {
            transcript.gives_up(&format!("it ended its turn with {}", serde_json::to_string(&reason)?), None)
        }
        Some(Err(error)) => transcript.gives_up(&words(&error), None),
        None if finished.passed() => transcript.gives_up("it exited before the end of its turn", None),
        None => {}
    }
    Ok(transcript.report(&finished))
}

/// Runs the program for as long as `request` takes. There is no answer if it ended or was stopped first.
fn converse(
    process: Process,
    stop: &Stop,
    request: Request,
    transcript: Option<&mut Transcript>,
) -> Result<(Finished, Option<Result<StopReason, Error>>)> {
    let ((input, to_input), (to_client, heard), answered) = (io::pipe()?, mpsc::unbounded_channel(), stop.child());
    let process = process.input(input).stop(&answered);
    let mut tap = Tap { to_client, transcript, updates: Updates::default(), has_refused: false };
    let (running, ended) = std::sync::mpsc::channel::<()>();
    thread::scope(|scope| {
        let answered = &answered;
        let client = scope.spawn(move || {
            let answer = client::converse(request, to_input, heard);
            // An error may mean that the program is exiting, and then its exit tells why.
            let has_stayed = answer.is_ok() || ended.recv_timeout(EXITING) == Err(RecvTimeoutError::Timeout);
            answered.raise();
            (answer, has_stayed)
        });
        let finished = process.run_with(&mut tap);
        let has_refused = tap.has_refused;
        drop((tap, running));
        let (answer, has_stayed) = client.join().map_err(|_| anyhow!("the conversation broke off"))?;
        let finished = finished?;
        let was_cut_short = stop.is_raised() || finished.exit == Exit::TimedOut;
        let counts = matches!(answer, Ok(StopReason::EndTurn)) || !was_cut_short && (has_stayed || has_refused);
        Ok((finished, counts.then_some(answer)))
    })
}

/// An error's message, with the details that programs put beside it.
fn words(error: &Error) -> String {
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    let details = [data, &data["details"], &data["message"], &data["error"]].into_iter().find_map(Value::as_str);
    details.map_or_else(|| error.message.clone(), |details| format!("{}: {details}", error.message))
}

/// Hands the program's messages to the client, and to the transcript on their way.
struct Tap<'a> {
    to_client: UnboundedSender<String>,
    transcript: Option<&'a mut Transcript>,
    updates: Updates,
    /// The program has answered one of our requests with an error, or in another version of the protocol.
    has_refused: bool,
}

impl Listener for Tap<'_> {
    fn line(&mut self, stream: Stream, line: &str) -> Option<String> {
        let message =
            serde_json::from_str::<Value>(line).ok().filter(|it| stream == Stream::Out && it["jsonrpc"].is_string());
        let Some(message) = message else { return Some(crate::model::clip(line, 300)) };
        let version = &message["result"]["protocolVersion"];
        self.has_refused |= message["error"].is_object() || !version.is_null() && version != 1;
        let _ = self.to_client.send(line.to_owned());
        let transcript = self.transcript.as_deref_mut()?;
        self.updates.read(&message, transcript);
        if message["result"]["stopReason"].is_string() {
            transcript.end_line();
        }
        transcript.take_log()
    }

    fn has_heard_enough(&self) -> bool {
        self.transcript.as_ref().is_some_and(|transcript| transcript.has_heard_enough())
    }
}
