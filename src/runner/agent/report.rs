//! How an agent's turn ended, and the reading of its JSON result.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Role;
use crate::model::outcome::Assessment;

/// No rate limit is believed to last longer than a week.
const LONGEST_WAIT_SECONDS: u64 = 7 * 24 * 3600;

#[derive(Clone, Debug, PartialEq)]
pub struct TurnReport {
    /// `None` unless the agent reported money.
    pub cost_usd: Option<f64>,
    /// Input, cached input and output together.
    pub tokens: Option<u64>,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// A planner's `{"issues": …}`, not yet validated.
    Proposal(Value),
    /// Why a planner wrote no plan.
    Refusal(String),
    /// What a planner needs to know before it can plan.
    Question(String),
    /// A maker finished. Only the checkout tells whether it changed anything.
    Made {
        summary: Option<String>,
        needs_you: Option<String>,
        follow_ups: Vec<FollowUp>,
    },
    Verdict {
        verdict: Verdict,
        findings: Vec<String>,
    },
    /// A verifier's word on each criterion, not yet matched with those of the plan.
    Assessed(Vec<Assessment>),
    RateLimited {
        seconds: u64,
    },
    Crashed {
        why: String,
    },
    TimedOut,
    Stopped,
    /// The agent finished, but its result is missing or breaks the contract.
    Nonsense {
        why: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Complete,
    NotComplete,
    Unclear,
}

/// Work that a maker found outside its task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUp {
    pub title: String,
    pub body: String,
}

/// An agent's JSON result.
#[derive(Clone, Debug, Default)]
pub(super) struct Answer(Map<String, Value>);

impl Answer {
    /// Blank text is an answer with nothing in it.
    pub fn parse(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Ok(Self::default()),
            text => {
                serde_json::from_str(text).map(Self).map_err(|error| format!("its result is no JSON object: {error}"))
            }
        }
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.field("cost_usd")?.as_f64().filter(|cost| *cost >= 0.0)
    }

    pub fn tokens(&self) -> Option<u64> {
        self.field("tokens")?.as_u64()
    }

    pub fn rate_limit(&self) -> Option<Ending> {
        self.field("retry_after_seconds")?.as_f64().map(Ending::rate_limited)
    }

    /// What this answer means from an agent in `role` that finished well.
    pub fn ending(&self, role: Role) -> Ending {
        let ending = match role {
            _ if self.field("retry_after_seconds").is_some() => {
                self.rate_limit().ok_or_else(|| "`retry_after_seconds` is not a number".to_owned())
            }
            Role::Planner => self.plan(),
            Role::Maker => self.change(),
            Role::Reviewer => self.verdict(),
            Role::Verifier => self.assessments(),
        };
        ending.unwrap_or_else(|why| Ending::Nonsense { why })
    }

    fn plan(&self) -> Result<Ending, String> {
        if let Some(question) = self.text("needs_you")? {
            return Ok(Ending::Question(question));
        }
        match (self.text("error")?, self.field("issues")) {
            (Some(why), _) => Ok(Ending::Refusal(why)),
            (None, Some(issues)) => {
                let mut proposal = serde_json::json!({ "issues": issues });
                if let Some(acceptance) = self.field("acceptance") {
                    proposal["acceptance"] = acceptance.clone();
                }
                Ok(Ending::Proposal(proposal))
            }
            (None, None) => Err("it gave neither `issues` nor `error`".into()),
        }
    }

    fn change(&self) -> Result<Ending, String> {
        let follow_up = |value: &Value| {
            let fields = Self(value.as_object().cloned().unwrap_or_default());
            let title = fields.text("title")?.ok_or("a follow-up has no `title`")?;
            Ok(FollowUp { title, body: fields.text("body")?.unwrap_or_default() })
        };
        let needs_you = match self.field("needs_you") {
            Some(Value::Bool(needed)) => needed.then(|| "The agent asked for a person and gave no reason.".into()),
            _ => self.text("needs_you")?,
        };
        let follow_ups = self.list("follow_ups").iter().map(follow_up).collect::<Result<_, String>>()?;
        Ok(Ending::Made { summary: self.text("summary")?, needs_you, follow_ups })
    }

    fn verdict(&self) -> Result<Ending, String> {
        let word = self.text("verdict")?.ok_or("it gave no verdict")?;
        let verdict = serde_json::from_value(word.to_lowercase().replace(['_', ' '], "-").into())
            .map_err(|_| format!("its verdict {word:?} is none of complete, not-complete and unclear"))?;
        // A finding in another shape still tells the maker something.
        let words = |finding: &Value| finding.as_str().map_or_else(|| finding.to_string(), str::to_owned);
        let findings = self.list("findings").iter().map(words).filter(|text| !text.trim().is_empty()).collect();
        Ok(Ending::Verdict { verdict, findings })
    }

    fn assessments(&self) -> Result<Ending, String> {
        let assessment = |value: &Value| {
            let fields = Self(value.as_object().cloned().unwrap_or_default());
            let met = fields.field("met").and_then(Value::as_bool).ok_or("a criterion's `met` is not true or false")?;
            let statement = fields.text("statement")?.unwrap_or_default();
            Ok(Assessment { statement, met, run: fields.text("run")?, note: fields.text("note")? })
        };
        self.field("criteria").ok_or("it gave no `criteria`")?;
        self.list("criteria").iter().map(assessment).collect::<Result<_, String>>().map(Ending::Assessed)
    }

    fn field(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    fn text(&self, name: &str) -> Result<Option<String>, String> {
        let Some(value) = self.field(name) else { return Ok(None) };
        let text = value.as_str().ok_or_else(|| format!("`{name}` is not a string"))?.trim();
        Ok((!text.is_empty()).then(|| text.to_owned()))
    }

    /// A lone value counts as a list of one.
    fn list(&self, name: &str) -> &[Value] {
        match self.field(name) {
            Some(Value::Array(values)) => values,
            Some(value) => std::slice::from_ref(value),
            None => &[],
        }
    }
}

impl Ending {
    pub(super) fn rate_limited(seconds: f64) -> Self {
        Self::RateLimited { seconds: (seconds.ceil() as u64).clamp(1, LONGEST_WAIT_SECONDS) }
    }
}
