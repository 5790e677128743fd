use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::Event;

/// A flag that, once raised from any thread, ends every command that runs with a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    raised: AtomicBool,
    sleepers: Mutex<Vec<Weak<SyncSender<Event>>>>,
    followers: Mutex<Vec<Weak<Shared>>>,
}

impl Stop {
    pub fn new() -> Self {
        Self::default()
    }

    /// A flag that can be raised alone, and is raised along with this one.
    pub fn child(&self) -> Self {
        let child = Self::new();
        self.also_raise(&child);
        child
    }

    pub fn also_raise(&self, follower: &Self) {
        let mut followers = self.0.followers.lock().unwrap_or_else(PoisonError::into_inner);
        followers.retain(|follower| follower.strong_count() > 0);
        followers.push(Arc::downgrade(&follower.0));
        if self.is_raised() {
            follower.raise();
        }
    }

    pub fn raise(&self) {
        self.0.raised.store(true, Ordering::SeqCst);
        let followers = self.0.followers.lock().unwrap_or_else(PoisonError::into_inner).clone();
        followers.iter().filter_map(Weak::upgrade).for_each(|follower| Self(follower).raise());
        for sleeper in self.sleepers().iter().filter_map(Weak::upgrade) {
            // A full channel wakes its reader anyway.
            let _ = sleeper.try_send(Event::Wake);
        }
    }

    pub fn is_raised(&self) -> bool {
        self.0.raised.load(Ordering::SeqCst)
    }

    pub(super) fn wake_through(&self, sender: &Arc<SyncSender<Event>>) {
        let mut sleepers = self.sleepers();
        sleepers.retain(|sleeper| sleeper.strong_count() > 0);
        sleepers.push(Arc::downgrade(sender));
    }

    fn sleepers(&self) -> MutexGuard<'_, Vec<Weak<SyncSender<Event>>>> {
        self.0.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
