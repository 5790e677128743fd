//! Races between clones. The fold has already chosen a winner; these keep the other side in view.

use super::record::*;
use super::{History, Hold, words};

words! {
    ConflictKind {
        Pick = "pick",
        Edit = "edit",
        CloseAndCancel = "close_and_cancel",
        /// A worker that had lost its pick closed the item, or handed it in, while another held it.
        LateClose = "late_close",
        Approval = "approval",
        Verdict = "verdict",
        /// A gate that the closer never saw holds the close.
        HeldClose = "held_close",
        /// A gate is open on an item that has landed.
        LateGate = "late_gate",
        /// A picked item has come to wait for another.
        NewBlocker = "new_blocker",
        Cycle = "cycle",
        PlanFile = "plan_file",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Race {
    /// The same on every clone, so that one dismissal holds for all.
    pub id: RecordId,
    pub kind: ConflictKind,
    /// The worker whose record lost.
    pub loser: String,
    pub message: String,
}

impl History {
    pub fn has_dismissed(&self, conflict: RecordId) -> bool {
        self.all::<Dismiss>().any(|(_, dismiss)| dismiss.conflicts.contains(&conflict))
    }

    /// The close or hand-in of an earlier worker who did not know that `hold` had taken its place.
    pub fn late_close(&self, hold: &Hold) -> Option<&Record> {
        let has_picked = |worker: &str| self.all::<Pick>().any(|(pick, _)| pick.by() == worker);
        // Anyone may close work that its holder has handed in.
        let follows_hand_in = |record: &Record| {
            let mut hand_ins = self.all::<Submit>().map(|(it, _)| it).filter(|it| it.by() == hold.worker);
            hand_ins.any(|it| it.header.seq < record.header.seq)
        };
        let closes = self.live::<Close>().filter(|(_, close)| !close.imported).map(|(it, _)| it);
        let mut endings = self.live::<Submit>().map(|(it, _)| it).chain(closes);
        endings.find(|it| it.by() != hold.worker && has_picked(it.by()) && !follows_hand_in(it))
    }
}

/// The races within one item's records that nobody has dismissed.
pub fn races(history: &History) -> Vec<Race> {
    let mut races = Vec::new();
    let hold = Hold::of(history);
    if let Some((hold, record)) = hold.as_ref().and_then(|hold| Some((hold, history.late_close(hold)?))) {
        let deed = if record.get::<Close>().is_some() { "closed it" } else { "handed it in" };
        let (other, holder) = told_apart(record, hold);
        let message = format!("{other} {deed} while {holder} held it");
        races.push(Race { id: record.id, kind: ConflictKind::LateClose, loser: hold.worker.clone(), message });
    }
    let mut lost = |kind, record: &Record, message| {
        races.push(Race { id: record.id, kind, loser: record.by().to_owned(), message });
    };
    if let Some(hold) = hold {
        for (record, _) in history.live::<Pick>().filter(|(record, _)| record.by() != hold.worker) {
            let (other, holder) = told_apart(record, &hold);
            lost(ConflictKind::Pick, record, format!("{other} picked it too; {holder} has it"));
        }
    }
    for field in Field::ALL {
        // A change of single labels overrides nothing.
        let Some((_, winner)) = history.edits_of(*field).last().filter(|(_, it)| it.labels.is_none()) else { continue };
        for (record, edit) in history.edits_of(*field).filter(|(_, edit)| edit.value != winner.value) {
            let (by, theirs, kept) = (record.writer_name(), shown(edit), shown(winner));
            lost(ConflictKind::Edit, record, format!("{by} set its {field} to {theirs}; it is {kept}"));
        }
    }
    if history.has::<Close>() || history.has::<Land>() {
        for (record, _) in history.live::<Cancel>().filter(|(_, cancel)| !cancel.imported) {
            lost(
                ConflictKind::CloseAndCancel,
                record,
                format!("{} cancelled it, but it was closed", record.writer_name()),
            );
        }
    }
    if history.live::<Approval>().any(|(_, approval)| approval.status == Decision::Denied) {
        for (record, _) in history.live::<Approval>().filter(|(_, it)| it.status == Decision::Approved) {
            lost(
                ConflictKind::Approval,
                record,
                format!("{} approved it, but it was also denied", record.writer_name()),
            );
        }
    }
    if let Some(strictest) = history.live::<Verdict>().map(|(_, it)| it.verdict).max() {
        for (record, milder) in history.live::<Verdict>().filter(|(_, it)| it.verdict != strictest) {
            let message =
                format!("{} found it {}; the verdict {strictest} stands", record.writer_name(), milder.verdict);
            lost(ConflictKind::Verdict, record, message);
        }
    }
    races.retain(|race| !history.has_dismissed(race.id));
    races
}

/// The names of a record's writer and of the holder, or their ids if they are two workers of one person.
fn told_apart<'a>(record: &'a Record, hold: &'a Hold) -> (&'a str, &'a str) {
    if record.writer_name() == hold.name { (record.by(), &hold.worker) } else { (record.writer_name(), &hold.name) }
}

fn shown(edit: &Edit) -> String {
    edit.value.as_ref().map_or("nothing".to_owned(), ToString::to_string)
}
