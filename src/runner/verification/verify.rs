//! A verifier says how to show each criterion, and the runner then sees for itself.

use super::{Finding, Job, Setback};
use crate::git::Oid;
use crate::model::outcome::{Assessment, Criterion, Observation, Verification, Verified};
use crate::runner::agent::{Ending, Task};
use crate::runner::process::Exit;
use crate::workspace::{Purpose, commit};

impl Job<'_> {
    pub(super) fn verify(&mut self) -> Result<Finding, Setback> {
        let (outcome, result, start) = (self.outcome, self.combined_result()?, self.start());
        // A diff needs a common ancestor, which a rewritten target may no longer have.
        let related = start.filter(|start| self.repo.merge_base(*start, result).is_ok_and(|base| base.is_some()));
        let (base, acceptance) = (related.unwrap_or(self.target.tip), &outcome.standing.acceptance);
        self.repo.bring_files(base, result)?;
        let task = Task::verify(&outcome.planning.brief, acceptance.clone(), base.to_string());
        let Ending::Assessed(given) = self.turn(task, result, self.target.rules.agent_timeout_seconds)? else {
            return Err(Setback::Crashed("The verifier gave no `criteria`.".into()));
        };
        let assessments = Assessment::of_each(acceptance, &given)
            .map_err(|why| Setback::Crashed(format!("The verifier broke the contract: {why}")))?;

        let lines: Vec<_> = assessments.iter().filter_map(|assessment| assessment.run.as_deref()).collect();
        let mut on_result = self.observe("the combined result", result, &lines)?.into_iter();
        let mut at_start = match start.map(|start| self.observe("the start", start, &lines)) {
            Some(Ok(seen)) => seen.into_iter(),
            // The outcome may be what mends the setup.
            None | Some(Err(Setback::Halted(..))) => Vec::new().into_iter(),
            Some(Err(setback)) => return Err(setback),
        };
        let criterion = |assessment: Assessment| {
            let (now, then) = if assessment.run.is_some() { (on_result.next(), at_start.next()) } else { (None, None) };
            let mut criterion = Criterion::new(assessment, now, then);
            criterion.quotations().for_each(|text| *text = (self.quote)(text));
            criterion
        };
        let (basis, criteria) = (outcome.standing.basis(), assessments.into_iter().map(criterion).collect());
        Ok(Finding::Step(Verification::Verified(Verified { basis, tip: commit(self.target.tip), criteria })))
    }

    /// Runs each line on `commit`. They share a checkout, for its builds, until one changes what git would see.
    fn observe(&self, what: &str, commit: Oid, lines: &[&str]) -> Result<Vec<Observation>, Setback> {
        let mut seen = Vec::new();
        while seen.len() < lines.len() {
            self.commands.heading(&format!("{what}, as {}", commit.to_hex_with_len(8)));
            self.in_checkout(Purpose::Proving, commit, |pooled| {
                let before = pooled.tree(&self.target.rules.copy)?;
                for line in &lines[seen.len()..] {
                    let finished = self.commands.prove(line, pooled.dir(), &self.spec.lock)?;
                    let exit_status = match finished.exit {
                        Exit::Status(status) => status.code(),
                        Exit::TimedOut => None,
                        Exit::Stopped => return Err(Setback::Stopped),
                    };
                    let mut output = finished.tail.trim_end().to_owned();
                    if !finished.passed() {
                        output = self.commands.confinement.with_advice_on(&finished.tail, output);
                    }
                    seen.push(Observation { exit_status, output });
                    if seen.len() < lines.len() && pooled.tree(&self.target.rules.copy).ok() != Some(before) {
                        break;
                    }
                }
                Ok(())
            })?;
        }
        Ok(seen)
    }
}
