//! The conditions that the runner's promises rest on. The simulation switches each off, to show that it would notice.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Safeguard {
    OthersLeaseHasRunOut,
    OwnLeaseIsSafe,
    AgentsHaveRoom,
    ReporterHoldsTheChange,
    ReportIsNew,
    QueueIsOurs,
    ChangeIsStillWanted,
    ItemIsWritable,
    PrerequisitesAreFarEnough,
    PrerequisitesGoFirst,
}

#[cfg(test)]
thread_local! {
    pub(super) static SWITCHED_OFF: std::cell::Cell<Option<Safeguard>> = const { std::cell::Cell::new(None) };
}

impl Safeguard {
    pub(super) fn holds(self, condition: bool) -> bool {
        #[cfg(test)]
        if SWITCHED_OFF.get() == Some(self) {
            return true;
        }
        condition
    }
}
