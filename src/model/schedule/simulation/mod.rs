//! Three runners on two machines and a simulated clock, with seeded crashes, partitions and a person's commands.
//!
//! The scheduler, the leases and the fold are the real ones. Git, the network and the agents are stand-ins.

mod job;
mod map;
mod runner;
mod world;

use fastrand::Rng;

use self::runner::Runner;
use self::world::{Violation, World};
use super::safeguard::{SWITCHED_OFF, Safeguard};

const SEEDS: u64 = 30;
const TROUBLED_SECONDS: u64 = 400;
/// Everything must have landed this long after the troubles end.
const CALM_SECONDS: u64 = 2000;

/// Gives the number of changes that landed.
fn simulate(seed: u64) -> Result<usize, Violation> {
    let mut world = World::new(Rng::with_seed(seed));
    let mut runners = [0, 0, 1].map(|machine| Runner::start(&mut world, machine));
    for second in 0..TROUBLED_SECONDS + CALM_SECONDS {
        world.now = world.now.plus_seconds(1);
        if second < TROUBLED_SECONDS {
            world.cause_trouble();
            world.let_a_person_act();
            runners.iter_mut().for_each(|runner| runner.meet_trouble(&mut world));
        } else {
            world.calm_down();
            if world.unfinished().is_empty() {
                return Ok(world.target.len());
            }
        }
        runners.iter_mut().try_for_each(|runner| runner.watch_leases(&mut world))?;
        world.rng.shuffle(&mut runners);
        runners.iter_mut().try_for_each(|runner| runner.step(&mut world))?;
    }
    Err(format!("these never landed: {:?}", world.unfinished()))
}

#[test]
fn every_promise_holds_through_crashes_partitions_and_commands() {
    let seeds = std::env::var("PLANR_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let landed: usize = (0..seeds).map(|seed| simulate(seed).unwrap_or_else(|why| panic!("seed {seed}: {why}"))).sum();
    assert!(landed as u64 > seeds * 4, "only {landed} changes landed");
}

#[test]
fn a_fault_planted_in_the_scheduler_is_caught() {
    for (safeguard, symptom) in [
        (Safeguard::OthersLeaseHasRunOut, "agents"),
        (Safeguard::OwnLeaseIsSafe, "began a job without its claim"),
        (Safeguard::AgentsHaveRoom, "more agents than max_agents"),
        (Safeguard::ReporterHoldsTheChange, "recorded work without its claim"),
        (Safeguard::ReportIsNew, "counted twice"),
        (Safeguard::QueueIsOurs, "without the queue"),
        (Safeguard::ChangeIsStillWanted, "although it was held back"),
        (Safeguard::ItemIsWritable, "a newer version"),
        (Safeguard::PrerequisitesAreFarEnough, "too early"),
        (Safeguard::PrerequisitesGoFirst, "landed before its blocker"),
    ] {
        SWITCHED_OFF.set(Some(safeguard));
        let is_caught = (0..300).any(|seed| simulate(seed).is_err_and(|why| why.contains(symptom)));
        assert!(is_caught, "nothing showed that {safeguard:?} was switched off");
    }
}
