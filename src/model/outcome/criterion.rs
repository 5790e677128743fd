//! An acceptance criterion: what the verifier says of it, and what the runner saw for itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many demands of the brief a verifier may add to the criteria.
const MOST_ADDED: usize = 5;

/// A verifier's word on one criterion.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assessment {
    pub statement: String,
    pub met: bool,
    pub run: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    pub statement: String,
    /// Null until it has been verified. The runner's own run of the command decides, where there is one.
    pub met: Option<bool>,
    /// What the verifier said. It is no evidence.
    pub claimed: Option<bool>,
    pub note: Option<String>,
    /// A quotation of the verifier's command. Null if it gave only a judgement.
    pub run: Option<String>,
    /// What the runner saw when it ran the command on the combined result.
    pub evidence: Option<Observation>,
    /// What it saw on the tree that the outcome started from, if it could try.
    pub at_start: Option<Observation>,
}

/// One run of a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    /// Null if a signal or the time limit ended it.
    pub exit_status: Option<i32>,
    /// The end of what it printed.
    pub output: String,
}

impl Observation {
    pub fn passed(&self) -> bool {
        self.exit_status == Some(0)
    }

    pub fn ending(&self) -> String {
        self.exit_status.map_or("did not finish".to_owned(), |status| format!("exited with {status}"))
    }
}

impl Assessment {
    /// One for each of `statements`, in their order, and then those that the verifier added. One that reworded some
    /// is understood by position.
    pub fn of_each(statements: &[String], given: &[Self]) -> Result<Vec<Self>, String> {
        let is_about = |it: &Self, statement: &str| it.statement.split_whitespace().eq(statement.split_whitespace());
        let is_new = |it: &&Self| !statements.iter().any(|statement| is_about(it, statement));
        let is_reworded = |it: &&Self| given.len() >= statements.len() && is_new(it);
        let of_one = |(at, statement): (usize, &String)| {
            let found = given.iter().find(|it| is_about(it, statement)).or(given.get(at).filter(is_reworded));
            let found = found.ok_or_else(|| format!("it says nothing of the criterion {statement:?}"))?;
            Ok(Self { statement: statement.clone(), ..found.clone() })
        };
        let added = given.iter().skip(statements.len()).filter(is_new).take(MOST_ADDED).cloned();
        statements.iter().enumerate().map(of_one).chain(added.map(Ok)).collect()
    }
}

impl Criterion {
    pub fn unverified(statement: &str) -> Self {
        Self { statement: statement.to_owned(), ..Self::default() }
    }

    /// A pass decides nothing against the verifier if the command passed before the outcome too.
    pub fn new(assessment: Assessment, evidence: Option<Observation>, at_start: Option<Observation>) -> Self {
        let Assessment { statement, met: claimed, run, note } = assessment;
        let shows_a_change = at_start.as_ref().is_some_and(|seen| !seen.passed());
        let met = evidence.as_ref().map_or(claimed, |seen| seen.passed() && (claimed || shows_a_change));
        Self { statement, met: Some(met), claimed: Some(claimed), note, run, evidence, at_start }
    }

    pub fn is_met(&self) -> bool {
        self.met == Some(true)
    }

    pub fn held_at_start(&self) -> bool {
        self.at_start.as_ref().is_some_and(Observation::passed)
    }

    /// Whether the runner saw its command fail at the start and pass on the result.
    pub fn is_shown_to_be_new(&self) -> bool {
        self.is_met() && self.at_start.is_some() && !self.held_at_start()
    }

    /// A word or two for where it stands.
    pub fn label(&self) -> &'static str {
        match (self.met, &self.evidence) {
            (None, _) => "Not verified",
            (Some(true), None) => "Judged met",
            (Some(false), None) => "Judged unmet",
            (Some(true), Some(_)) if self.held_at_start() => "Already held",
            (Some(true), Some(_)) => "Met",
            (Some(false), Some(_)) => "Unmet",
        }
    }

    /// What its label rests on, once it has been verified.
    pub fn grounds(&self) -> Option<String> {
        let met = self.met?;
        let Some(seen) = &self.evidence else {
            return Some("This is the verifier's judgement. No command shows it.".into());
        };
        let saw = match (seen.passed(), self.at_start.as_ref().map(Observation::passed)) {
            (true, Some(false)) => "The command passes now, and failed at the start.".to_owned(),
            (true, Some(true)) => "The command passes, but did so at the start too, so it shows no change.".to_owned(),
            (true, None) => "The command passes. It could not be tried at the start.".to_owned(),
            (false, Some(true)) => format!("The command {}, though it passed at the start.", seen.ending()),
            (false, _) => format!("The command {}.", seen.ending()),
        };
        Some(match self.claimed {
            Some(true) if !met => format!("{saw} The verifier had called it met."),
            Some(false) if met => format!("{saw} The verifier had called it unmet."),
            Some(false) if seen.passed() => format!("{saw} The verifier judges it unmet."),
            _ => saw,
        })
    }

    /// All that an agent or a command wrote, which has to be made fit to share.
    pub fn quotations(&mut self) -> impl Iterator<Item = &mut String> {
        let outputs = self.evidence.iter_mut().chain(&mut self.at_start).map(|seen| &mut seen.output);
        [&mut self.statement].into_iter().chain(&mut self.note).chain(&mut self.run).chain(outputs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_runner_saw_outweighs_the_claim() {
        let seen = |status: Option<i32>| status.map(|it| Observation { exit_status: Some(it), output: String::new() });
        for (claim, now, start, label) in [
            (true, Some(0), Some(1), "Met"),
            (false, Some(0), Some(1), "Met"),
            (true, Some(0), None, "Met"),
            (true, Some(1), Some(0), "Unmet"),
            (true, Some(0), Some(0), "Already held"),
            (false, Some(0), Some(0), "Unmet"),
            (true, None, None, "Judged met"),
            (false, None, None, "Judged unmet"),
        ] {
            let criterion = Criterion::new(Assessment { met: claim, ..Assessment::default() }, seen(now), seen(start));
            assert_eq!(criterion.label(), label, "{criterion:?}");
        }
    }

    #[test]
    fn every_criterion_needs_an_assessment_of_its_own() {
        let statements = ["a b".to_owned(), "c".to_owned()];
        let met = |given: &[(&str, bool)]| {
            let assessment = |&(statement, met): &(&str, bool)| Assessment {
                statement: statement.into(),
                met,
                ..Assessment::default()
            };
            let each = Assessment::of_each(&statements, &Vec::from_iter(given.iter().map(assessment)));
            each.map(|each| Vec::from_iter(each.iter().map(|it| it.met))).ok()
        };
        assert_eq!(met(&[("c", false), ("a\n b", true)]), Some(vec![true, false]));
        assert_eq!(met(&[("a b", true), ("C, reworded", false)]), Some(vec![true, false]));
        assert_eq!(met(&[("a b", true), ("c", true), ("d", false), ("c", false)]), Some(vec![true, true, false]));
        assert_eq!(met(&[("a b", true)]), None);
        assert_eq!(met(&[("a b", true), ("a b", true)]), None);
    }
}
