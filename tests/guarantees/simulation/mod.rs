//! Seeded histories of three clones, run through the library on real repositories and judged by a checker that
//! shares no code with it.

mod checker;
mod history;
mod moves;
mod reader;
mod wire;

use self::checker::Promise;
use self::history::{History, Network, Plant, Tally};
use crate::rig::seeds;

fn run_one(seed: u64, network: Network) -> Tally {
    let mut history = History::new(seed, network, None);
    if let Err(broken) = history.run() {
        panic!("seed {seed}: {broken:?}\n{}", history.diary.join("\n"));
    }
    history.tally
}

fn run_all(name: &str, network: Network, seeds: std::ops::Range<u64>) {
    let (threads, mut total) = (std::thread::available_parallelism().unwrap().get(), Tally::new());
    std::thread::scope(|scope| {
        let share = |first| seeds.clone().skip(first).step_by(threads).map(move |seed| run_one(seed, network));
        let running = Vec::from_iter((0..threads).map(share).map(|runs| scope.spawn(|| Vec::from_iter(runs))));
        let counts = running.into_iter().flat_map(|thread| thread.join().unwrap()).flatten();
        counts.for_each(|(event, count)| *total.entry(event).or_default() += count);
    });
    println!("{name}: seeds {seeds:?}: {total:?}");
}

#[test]
fn with_pushes_in_this_process() {
    run_all("in-process histories", Network::InProcess, seeds("PLANR_HISTORIES", 30));
}

#[test]
fn with_pushes_by_git() {
    run_all("histories through git", Network::Git, seeds("PLANR_GIT_HISTORIES", 2));
}

#[test]
fn the_checker_catches_planted_faults() {
    for (plant, promise) in [
        (Plant::RemoteIgnoresLease, Promise::OneOwner),
        (Plant::RemoteDropsPushes, Promise::OneOwner),
        (Plant::MergeDropsRecord, Promise::NothingLost),
        (Plant::CloneStaysBehind, Promise::Convergence),
        (Plant::SecretComesBack, Promise::SecretsStayGone),
        (Plant::StatusIgnoresGates, Promise::Gates),
    ] {
        let breaks =
            |seed: &u64| History::new(*seed, Network::InProcess, Some(plant)).run().is_err_and(|it| it.0 == promise);
        let seed = (0..300).find(breaks).unwrap_or_else(|| panic!("{plant:?} went unnoticed"));
        println!("{plant:?} breaks {promise:?} in history {}", seed + 1);
    }
}
