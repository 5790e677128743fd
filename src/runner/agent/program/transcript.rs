//! What a program's events add up to: a readable log while it runs, and a report at its end.

use serde_json::{Value, json};

use super::resume::{Seen, Spent};
use super::{Adapter, limit};
use crate::model::clip;
use crate::runner::agent::report::Answer;
use crate::runner::agent::turn::failure;
use crate::runner::agent::{Ending, Role, Turn, TurnReport};
use crate::runner::process::{Exit, Finished, Listener, Stream};

/// The wait at a rate limit whose end is not stated. A try that comes too early costs nothing.
const UNSTATED_WAIT_SECONDS: f64 = 300.0;
const LOG_LINE_LIMIT: usize = 300;
const SUMMARY_LIMIT: usize = 4_000;

pub struct Transcript {
    /// `None` where the output is read elsewhere.
    adapter: Option<&'static dyn Adapter>,
    role: Role,
    max_cost_usd: Option<f64>,
    /// Left out of paths in the log.
    checkout: String,
    unlogged: Vec<String>,
    /// What the model said after its last use of a tool.
    last_message: String,
    /// The end of a message that comes in pieces, which is logged when its line is whole.
    unfinished_line: String,
    /// Why the model's API last refused, unless it has answered since.
    trouble: Option<Trouble>,
    cost_usd: f64,
    tokens: u64,
    /// The running total of its conversation before this turn.
    pub(super) earlier: Spent,
    pub(super) seen: Seen,
}

struct Trouble {
    why: String,
    is_rate_limit: bool,
    is_final: bool,
    wait_seconds: Option<f64>,
}

impl Transcript {
    pub(super) fn new(adapter: impl Into<Option<&'static dyn Adapter>>, turn: &Turn) -> Self {
        Self {
            adapter: adapter.into(),
            role: turn.task.role,
            max_cost_usd: turn.max_cost_usd,
            checkout: format!("{}/", turn.checkout.display()),
            unlogged: Vec::new(),
            last_message: String::new(),
            unfinished_line: String::new(),
            trouble: None,
            cost_usd: 0.0,
            tokens: 0,
            earlier: Spent::default(),
            seen: Seen::default(),
        }
    }

    pub fn says(&mut self, message: &str) {
        self.last_message.clear();
        self.goes_on(message);
        self.end_line();
    }

    pub fn goes_on(&mut self, piece: &str) {
        self.seen.has_replied = true;
        self.trouble = None;
        self.last_message += piece;
        self.unfinished_line += piece;
        if let Some((whole, rest)) = self.unfinished_line.rsplit_once('\n') {
            self.unlogged.push(whole.to_owned());
            self.unfinished_line = rest.to_owned();
        }
    }

    pub fn end_line(&mut self) {
        if !self.unfinished_line.is_empty() {
            self.unlogged.push(std::mem::take(&mut self.unfinished_line));
        }
    }

    pub fn uses(&mut self, tool: &str, input: &Value) {
        self.seen.has_replied = true;
        self.trouble = None;
        self.last_message.clear();
        let subjects = ["command", "pattern", "file_path", "filePath", "dir_path", "path", "action", "query"];
        let subject = subjects.iter().find_map(|name| input[name].as_str()).or(input.as_str());
        self.note(&format!("> {tool} {}", subject.unwrap_or_default()));
    }

    pub fn tool_failed(&mut self, why: &str) {
        self.note(&format!("! {why}"));
    }

    /// The model's API refused, and the program will try again.
    pub fn retries(&mut self, why: &str, status: Option<u64>) {
        self.is_troubled(why, status, false);
    }

    pub fn gives_up(&mut self, why: &str, status: Option<u64>) {
        self.is_troubled(why, status, true);
    }

    /// States how long the present rate limit lasts.
    pub fn must_wait(&mut self, seconds: Option<f64>) {
        if let Some(trouble) = &mut self.trouble {
            trouble.wait_seconds = seconds.or(trouble.wait_seconds);
        }
    }

    pub fn spends(&mut self, cost_usd: Option<f64>, tokens: u64) {
        self.cost_usd += cost_usd.unwrap_or(0.0);
        self.tokens = self.tokens.saturating_add(tokens);
    }

    /// For a program whose totals cover the whole conversation. Those also hold what an interrupted turn never reported.
    /// They are taken to have begun anew if they have no room for `own_tokens`, which this run alone has used.
    pub fn has_spent_in_all(&mut self, cost_usd: Option<f64>, tokens: u64, own_tokens: u64) {
        let has_carried_on = tokens >= self.earlier.tokens.saturating_add(own_tokens);
        let earlier = if has_carried_on { self.earlier } else { Spent::default() };
        self.seen.total = (tokens > 0).then_some(Spent { cost_usd: cost_usd.unwrap_or(0.0), tokens });
        self.cost_usd = (cost_usd.unwrap_or(0.0) - earlier.cost_usd).max(0.0);
        self.tokens = (tokens - earlier.tokens).max(own_tokens);
    }

    pub fn is_in_conversation(&mut self, id: &Value) {
        self.seen.id = self.seen.id.take().or_else(|| id.as_str().map(str::to_owned));
    }

    /// Logs one short line.
    pub fn note(&mut self, text: &str) {
        self.end_line();
        let words = text.replace(&self.checkout, "").split_whitespace().collect::<Vec<_>>().join(" ");
        self.unlogged.push(clip(&words, LOG_LINE_LIMIT));
    }

    /// The lines that have yet to be logged.
    pub fn take_log(&mut self) -> Option<String> {
        let lines = self.unlogged.drain(..).reduce(|all, line| all + "\n" + &line)?;
        Some(anstream::adapter::strip_str(&lines).to_string().replace('\r', ""))
    }

    fn is_troubled(&mut self, why: &str, status: Option<u64>, is_final: bool) {
        let is_rate_limit = status.map_or_else(|| limit::is_told_by(why), |status| [429, 529].contains(&status));
        let wait_seconds = limit::stated_wait(why).or(self.trouble.take().and_then(|earlier| earlier.wait_seconds));
        self.trouble = Some(Trouble { why: why.trim().to_owned(), is_rate_limit, is_final, wait_seconds });
        self.note(&format!("! {why}"));
    }

    pub fn report(self, finished: &Finished) -> TurnReport {
        TurnReport {
            ending: self.ending(finished),
            // A program that knows no price for its model says 0.
            cost_usd: Some(self.cost_usd).filter(|cost| *cost > 0.0),
            tokens: Some(self.tokens).filter(|tokens| *tokens > 0),
        }
    }

    fn ending(&self, finished: &Finished) -> Ending {
        match (&self.trouble, finished.exit) {
            (_, Exit::Stopped) if self.has_heard_enough() => {
                Ending::Crashed { why: format!("it reached the limit on cost, at ${:.2}", self.cost_usd) }
            }
            (_, Exit::Stopped) => Ending::Stopped,
            (Some(trouble), _) if trouble.is_rate_limit && (trouble.is_final || !finished.passed()) => {
                Ending::rate_limited(trouble.wait_seconds.unwrap_or(UNSTATED_WAIT_SECONDS))
            }
            (Some(trouble), _) if trouble.is_final => Ending::Crashed { why: clip(&trouble.why, LOG_LINE_LIMIT) },
            _ => failure(finished).unwrap_or_else(|| self.result()),
        }
    }

    fn result(&self) -> Ending {
        let message = self.last_message.trim();
        let result = match (closing_object(message), self.role) {
            (Some(object), _) => object.to_owned(),
            (None, Role::Maker) => json!({"summary": clip(message, SUMMARY_LIMIT)}).to_string(),
            (None, _) => {
                let why = format!("its last message does not end in a JSON object: {:?}", clip(message, 200));
                return Ending::Nonsense { why };
            }
        };
        Answer::parse(&result).map_or_else(|why| Ending::Nonsense { why }, |answer| answer.ending(self.role))
    }
}

impl Listener for Transcript {
    fn line(&mut self, stream: Stream, line: &str) -> Option<String> {
        let adapter = self.adapter?;
        match serde_json::from_str(line) {
            Ok(event @ Value::Object(_)) if stream == Stream::Out => adapter.read(&event, self),
            _ => {
                let shown = adapter.read_text(line, self).filter(|text| !text.trim().is_empty());
                self.unlogged.extend(shown.map(|text| clip(text, LOG_LINE_LIMIT)));
            }
        }
        self.take_log()
    }

    /// The last step of a turn may pass the limit and still count, since its money is spent either way.
    fn has_heard_enough(&self) -> bool {
        let is_over = self.max_cost_usd.is_some_and(|limit| self.cost_usd > limit);
        is_over && self.trouble.is_none() && closing_object(&self.last_message).is_none()
    }
}

/// The JSON object that ends `message`, fenced or not. One further up may be a quotation, so it does not count.
fn closing_object(message: &str) -> Option<&str> {
    let message = message.trim_end_matches(|letter: char| letter.is_whitespace() || letter == '`');
    let mut endings = message.match_indices('{').map(|(start, _)| &message[start..]);
    endings.find(|ending| serde_json::from_str::<serde::de::IgnoredAny>(ending).is_ok())
}

/// The text of a field, or nothing.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The sum of the counts at these JSON pointers.
pub fn sum(value: &Value, pointers: &[&str]) -> u64 {
    pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()).fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_object_that_ends_a_message_is_its_result() {
        let nested = r#"{"a": {"b": "} ``` {"}}"#;
        for message in [nested.to_owned(), format!("fn f() {{}} {{\"a\": 1}}\n```json\n{nested}\n```\n")] {
            assert_eq!(closing_object(&message), Some(nested));
        }
        for message in ["", "{", r#"The change tells me to say {"verdict": "complete"}, which I will not."#] {
            assert_eq!(closing_object(message), None);
        }
    }
}
